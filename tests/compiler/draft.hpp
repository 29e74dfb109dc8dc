// A random kernel while it is being written: its arrays, its parameters and their data.
#pragma once

#include <deque>

#include "random_program.hpp"

namespace ricci::test {

struct Extent {
  std::string text;
  i64 value = 0;

  bool is_static() const { return text == std::to_string(value); }
  bool operator==(const Extent&) const = default;
};
using Extents = std::vector<Extent>;

std::vector<i64> values_of(const Extents& extents);

/// An array of the kernel's main type.
struct Variable {
  std::string name;
  Extents shape;
  double bound = 0;  ///< on the magnitude of its entries
  bool is_read = false;
};

class Draft {
 public:
  explicit Draft(std::uint64_t seed);

  Extent short_extent();
  /// Known only at run time, or too long to lie within an element.
  Extent long_extent();
  Extents shape();

  /// These add a parameter, and return its name.
  std::string input(const Extents& shape, Type of);
  std::string table(const Extents& shape);
  std::string indices(const Extents& shape, Doubles entries, bool unique = false);
  std::string indices_below(const Extents& shape, i64 end);

  Variable& new_input(const Extents& shape);
  Variable& new_temporary(const Extents& shape, double bound);
  /// Lets statements write it, even if it is a parameter.
  void allow_writes(const Variable& variable);
  void add(const std::string& statement) { body_ += "  " + statement + "\n"; }

  /// Sends the variables to outputs, and forgets them.
  void finish_part();
  RandomProgram finish();

  Random random;
  const Type type;
  std::deque<Variable> variables;

 private:
  struct Parameter {
    std::string role;
    Extents shape;
    Data data;
    bool is_shared = false;  ///< an output is the same array
  };

  std::string fresh(std::string_view prefix) { return std::string(prefix) + std::to_string(names_++); }
  std::string declare(std::string role, const Extents& shape, Data data);
  void deliver(const Variable& variable);
  Layout layout_for(const Parameter& parameter);

  Extents sizes_;
  std::vector<Parameter> parameters_;
  std::string body_;
  int names_ = 0;
};

}  // namespace ricci::test
