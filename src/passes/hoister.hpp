#pragma once

#include <map>
#include <string>

#include "passes/passes.hpp"

namespace ricci::passes {

/// Moves parts of expressions into tensors of their own.
class Hoister {
 public:
  /// A read of a new tensor whose axes are `variables`, among which are all those of `expr`.
  Expr hoist(Expr expr, const Exprs& variables, Purpose purpose);
  Expr hoist(Expr expr, Purpose purpose) { return hoist(expr, storage_order(expr), purpose); }

  /// The free variables of `expr`, ordered as the largest array that it reads has them. Those that this array
  /// lacks take the place of the first index that `expr` sums over.
  static Exprs storage_order(Expr expr);
  /// The variables in the subscripts of the largest array that `expr` reads, slowest first.
  static Exprs order_in_memory(Expr expr);

  std::string name;  ///< for the new tensors
  Purposes purposes;

 private:
  Expr with_standard_indices(Expr expr, int depth);

  std::map<std::pair<int, Expr>, Expr> standard_indices_;
};

/// `combine` of `body` over one long index, as a tree whose shape depends on the extents alone. Adjacent
/// lanes take adjacent values of the index. With `across_blocks`, blocks share the work too.
Expr reduce_in_lanes(Hoister& hoister, Op combine, Expr index, Expr body, bool across_blocks,
                     const Target& target);

/// The same for results that lie side by side in memory, such as the sums of a matrix's columns. Stretches of
/// the index are reduced apart, so that there is enough work to share even if the results are few.
Expr reduce_in_stretches(Hoister& hoister, Op combine, Expr index, Expr body);

}  // namespace ricci::passes
