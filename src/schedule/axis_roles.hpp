#pragma once

#include <vector>

#include "passes/memory.hpp"
#include "passes/transforms.hpp"
#include "schedule/layout.hpp"

namespace ricci::schedule {

/// What a tensor's local axes are for, judged from their extents and their use. Axes of extent 1 are left
/// out, and so is one that goes to different blocks.
struct AxisRoles {
  /// Short leading axes, and all that come before a batch axis.
  std::vector<int> components;
  /// The others, which lie together in memory.
  std::vector<int> points;
  /// Those along which a contraction uses the same data again, with other coefficients. A transform has one.
  std::vector<int> reused;

  static AxisRoles of(Tensor tensor, const passes::Kernel& kernel);
};

using passes::is_reduction;
using passes::is_transform;

/// Whether a lane gains from having a whole line of the operand.
inline bool mixes_lines(Tensor tensor) { return is_reduction(tensor) || is_transform(tensor); }

/// Whether it is a reduction of constant length.
inline bool can_unroll(Expr expr) {
  return expr->op == Op::Reduce && expr->operands[0]->extent && expr->operands[1]->op == Op::Literal;
}

inline i64 extent_of(Tensor tensor, int axis) { return tensor->domain[axis]->value.bits; }
i64 count_of(Tensor tensor, std::span<const int> axes);

/// Roughly the operations at one point, with or without the reductions of constant length written out.
double size_of_point(Tensor tensor, bool unrolled);

/// The operations at one point for all its components together, if those are written out. They often share
/// most.
double size_of_components(Tensor tensor, const AxisRoles& roles);

/// How many of the last point axes every read takes either not at all or as its own last axes. Along these,
/// points that are consecutive in the result are consecutive in each operand.
std::size_t contiguous_axes(Tensor tensor, const AxisRoles& roles);

}  // namespace ricci::schedule
