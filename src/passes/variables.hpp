// Ordered lists of variables.
#pragma once

#include "passes/locality.hpp"
#include "support/lists.hpp"

namespace ricci::passes {

/// The variables as `order` has them, after those that it lacks.
inline Exprs ordered_as(const Exprs& variables, const Exprs& order) {
  return joined(without(variables, order), only(order, variables));
}

/// Those that take more than one value.
inline Exprs varying(Exprs variables) {
  std::erase_if(variables, [](Expr variable) { return extent_of(variable) == 1; });
  return variables;
}

inline Exprs extents_of(Exprs variables) {
  for (Expr& variable : variables) variable = variable->extent;
  return variables;
}

/// How many points they span, with nominal extents for those that are known only at run time.
inline double points_of(const Exprs& variables) {
  double points = 1;
  for (const Expr variable : variables) points *= extent_of(variable);
  return points;
}

}  // namespace ricci::passes
