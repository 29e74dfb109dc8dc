// What the subscripts of an einsum mean, by NumPy's rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ricci/shape.hpp"

namespace ricci::api {

/// The letters of one operand, or of the output.
struct Term {
  std::string letters;
  std::optional<std::size_t> ellipsis;  ///< how many letters precede the "..."
};

struct Subscripts {
  std::vector<Term> operands;
  Term output;  ///< spelled out, even if the text left it implicit
};

/// Refuses whatever is wrong regardless of shapes.
Subscripts parse_subscripts(std::string_view text);

/// Subscripts applied to shapes. Indices are numbered as they first appear, so no letter remains.
struct Contraction {
  using Indices = std::vector<std::size_t>;

  std::vector<std::int64_t> extents;  ///< of each index; an axis of extent 1 broadcasts to it
  std::vector<Indices> operands;      ///< the index of each axis
  Indices output;

  Shape output_shape() const;
};

/// There must be a shape for each operand.
Contraction resolve(const Subscripts& subscripts, const std::vector<Shape>& shapes);

}  // namespace ricci::api
