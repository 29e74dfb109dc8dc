// What an Equation's expressions say about it.
#pragma once

#include "ricci/fem/problem.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

/// The source, the exact solution and the values on boundaries, as far as they are given.
inline std::vector<Expression> data_of(const Equation& equation) {
  std::vector<Expression> data;
  for (const auto& given : {equation.source, equation.exact})
    if (given) data.push_back(*given);
  for (const auto* conditions : {&equation.dirichlet, &equation.neumann})
    for (const Condition& condition : *conditions)
      if (condition.value) data.push_back(*condition.value);
  return data;
}

/// Throws unless the expressions agree.
inline int components_of(const Equation& equation) {
  constexpr int most = 16;
  for (const Expression& coefficient : {equation.h1, equation.h2})
    if (coefficient.components() > 1)
      fail("{} must be one number at each point, not a list", coefficient.name());
  int components = equation.components;
  for (const Expression& given : data_of(equation)) {
    if (given.components() == 1) continue;
    if (components != 0 && components != given.components())
      fail("{} has {} components, but the problem has {}", given.name(), given.components(), components);
    components = given.components();
  }
  if (components < 0 || components > most) fail("a problem has 1 to {} components, not {}", most, components);
  return std::max(components, 1);
}

}  // namespace ricci::fem
