// Proofs about integer points, by isl. What is not quasi-affine counts as an unknown integer or truth value,
// and a question that takes too long gets the cautious answer.
#pragma once

#include "graph/expr.hpp"

namespace ricci::graph {

/// Whether some sizes, and variables in their ranges, might make the condition true.
bool may_hold(Expr condition);

/// Whether the condition is quasi-affine in sizes and variables, so that may_hold() is exact.
bool is_affine(Expr condition);

/// The entries of an array that a statement touches: `subscripts`, for each value of `variables` at which
/// `condition` holds. Other free variables are parameters, with one value for all regions compared.
struct Region {
  Exprs variables;
  Expr condition;
  Exprs subscripts;
};

/// Whether a point of `a` and a point of `b` might name one entry while differing in one of `distinguishing`.
/// The two regions have the same variables, of which `distinguishing` are some.
bool may_collide(const Region& a, const Region& b, const Exprs& distinguishing);

/// Whether each entry of `wanted` is certainly in one of `given`.
bool is_covered(const Region& wanted, const std::vector<Region>& given);

}  // namespace ricci::graph
