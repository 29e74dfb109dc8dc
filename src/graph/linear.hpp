// i64 expressions as a constant plus multiples of atoms.
#pragma once

#include <optional>

#include "graph/expr.hpp"

namespace ricci::graph {

struct Linear {
  struct Term {
    Expr atom;  ///< anything but a literal, a sum, or a multiple by a literal
    i64 factor = 0;
  };
  std::vector<Term> terms;  ///< sorted by atom
  i64 offset = 0;

  static Linear of(Expr expr);
  void add(Expr expr, i64 factor);
  i64 factor_of(Expr atom) const;
  /// The canonical expression.
  Expr build(Graph& graph) const;
};

/// The canonical form of `op` on i64 operands that are not all literals; null if it has no rule for `op`.
Expr simplify_index(Op op, Expr a, Expr b);

/// The greatest (or least) value that an expression takes over the boxes of its variables, as a function of
/// sizes. It is attained if no box is empty. None unless each atom is a size expression or a variable with an
/// extent.
std::optional<Expr> extreme(Expr expr, bool greatest);

}  // namespace ricci::graph
