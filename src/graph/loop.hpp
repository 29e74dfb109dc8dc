// Loops at a point, as the nodes State, While and Result.
#pragma once

#include "graph/expr.hpp"

namespace ricci::graph {

/// The parts of a While node. The states start at `initial`, and all become `next` at once for as long as the
/// condition holds, at most `limit` times. Without a limit it is a branch, which takes one turn or none.
///
/// `condition` and `next` are safe to evaluate for any states, so the lanes of a vector may go on together.
struct Loop {
  Expr limit;  ///< depends on sizes alone
  Expr condition;
  Exprs states;
  Exprs initial;
  Exprs next;

  static Loop of(Expr node);
  void add(Expr state, Expr first, Expr following);
  /// A bool: false if the limit was reached while the condition held. That of a branch is always true.
  Expr node() const;
};

/// Whether it depends on the states of a loop round it.
bool holds_state(Expr expr);

/// What state number `state` of a While node is at the end. `check` is evaluated with it.
Expr result_of(Expr loop, i64 state, Expr check);

}  // namespace ricci::graph
