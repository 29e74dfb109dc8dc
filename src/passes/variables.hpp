// Ordered lists of variables.
#pragma once

#include <algorithm>

#include "passes/locality.hpp"

namespace ricci::passes {

inline bool has(const Exprs& variables, Expr variable) { return std::ranges::count(variables, variable) > 0; }

inline Exprs joined(Exprs first, const Exprs& second) {
  for (const Expr variable : second)
    if (!has(first, variable)) first.push_back(variable);
  return first;
}

inline Exprs only(Exprs variables, const Exprs& wanted) {
  std::erase_if(variables, [&](Expr variable) { return !has(wanted, variable); });
  return variables;
}

inline Exprs without(Exprs variables, const Exprs& unwanted) {
  std::erase_if(variables, [&](Expr variable) { return has(unwanted, variable); });
  return variables;
}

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
