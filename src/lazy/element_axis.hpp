// The compiler takes a short axis for a part of one element. So where a function has only few elements, their
// count must be a run-time size. A large count stays a literal, whose addresses take less code.
#pragma once

#include <set>

#include "lazy/node.hpp"

namespace ricci::lazy {

/// Equal extents are spelt alike, so a wrong guess at the axis can only cost time.
class ElementAxis {
 public:
  ElementAxis() = default;
  /// Of a function with these nodes, of which its inputs come first.
  ElementAxis(const Nodes& nodes, std::size_t inputs);

  /// Whether the extent counts the elements, or several entries of each.
  bool spans(std::int64_t extent) const;
  /// Such as "E", "20 * E" or "20".
  std::string spell(std::int64_t extent) const;

 private:
  std::int64_t count_ = 0;        ///< 0 if all extents are literals
  std::set<std::int64_t> local_;  ///< the other extents of the arrays that have the axis
};

}  // namespace ricci::lazy
