// Which axes stay inside a block, and which tensors never reach a kernel.
#pragma once

#include <vector>

#include "graph/expr.hpp"

namespace ricci::passes {

using graph::Expr;
using graph::Exprs;
using graph::Tensor;
using graph::TensorNode;

/// An axis no longer than this may hold the components of a vector, as opposed to points.
inline constexpr i64 most_components = 4;
inline constexpr i64 longest_local_axis = 256;

/// Whether an axis holds components, by the extent of the fastest one and how many axes follow it. Among the
/// last three, one that is nearly as long as that holds points: those of a transform between two grids.
inline bool holds_components(i64 extent, i64 fastest, i64 later_axes) {
  return extent <= most_components && extent < fastest && (later_axes > 2 || 5 * extent < 4 * fastest);
}

/// Whether an extent is known, and short enough for one block to hold the whole axis.
bool is_short(Expr extent);
inline bool is_short_variable(Expr variable) { return variable->extent && is_short(variable->extent); }

/// Whether two extents are equal, whatever their reach.
inline bool is_as_long(Expr a, Expr b) {
  return a == b || (a->op == Op::Literal && b->op == Op::Literal && a->value == b->value);
}

/// A variable's extent, or a nominal one if that is known only at run time.
double extent_of(Expr variable);
/// The product of the extents of those variables that are short.
double local_points(const Exprs& variables);
/// Orders the operands of a product: data outweighs tables, and then the more values the heavier.
std::pair<bool, double> weight_of(Expr operand);

/// For each axis of the tensor's domain, whether it is a batch axis. One point of the batch axes is an
/// *element*; the other axes are *local* to it.
std::vector<bool> batch_axes(Tensor tensor);
std::vector<bool> batch_axes(const Exprs& domain);
/// The entries of `values`, one for each axis of the domain, that belong to batch axes.
Exprs batch_part(Tensor tensor, std::span<const Expr> values);
Exprs batch_part(const Exprs& extents, std::span<const Expr> values);
/// Whether its shape has a batch axis. That of a scatter need not be like its domain.
bool has_elements(Tensor array);
/// Whether `read`, in the body of `reader`, stays in the reader's element of an array laid out like `array`.
bool stays_in_element(Expr read, Tensor reader, Tensor array);

inline bool is_reduction(Tensor tensor) { return tensor->body->op == Op::Reduce; }

/// Whether the tensor is computed on the host when the `const` parameters are bound.
bool is_table(Tensor tensor);

/// Whether `read` takes the entry at the very point that `reader` computes.
bool is_pointwise(Expr read, Tensor reader);
/// A Map with the same entries.
Tensor copy_of(Tensor tensor);

}  // namespace ricci::passes
