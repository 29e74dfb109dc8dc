// Where the arrays lie that stages read and write.
#pragma once

#include <optional>

#include "lazy/cuts.hpp"

namespace ricci::lazy {

struct Place {
  enum class Kind { Input, Borrowed, Temporary };
  Kind kind = Kind::Input;
  std::size_t position = 0;
};

struct Places {
  struct Operands {
    std::vector<Place> reads;
    std::vector<Place> writes;  ///< none for the kernel that writes the results
  };
  struct Temporary {
    Type type;
    Shape shape;
    std::optional<std::size_t> whole;  ///< an earlier one, if this is only its front
  };

  std::vector<Operands> of_stages;
  std::vector<Temporary> temporaries;
  Nodes borrowed;  ///< by steps
};

/// Arrays of one type and shape share a temporary if their lives lie apart.
Places places_for(const std::vector<Lazy>& inputs, const std::vector<Stage>& stages);

}  // namespace ricci::lazy
