// Walking and rewriting expressions and tensors.
#pragma once

#include <functional>
#include <unordered_map>

#include "graph/expr.hpp"

namespace ricci::graph {

/// Replaces variables, all at once.
///
/// A replacement must lie in its variable's range wherever `guard` holds. Reads and checks take on the guard,
/// so the result is safe everywhere, and meaningless where the guard fails.
class Substitution {
 public:
  Substitution(Exprs variables, Exprs replacements, Expr guard = {});
  Expr operator()(Expr expr);

 private:
  bool touches(Expr expr) const;
  Expr under_binder(Expr reduction);

  Exprs variables_;
  Expr guard_;
  std::unordered_map<Expr, Expr> done_;
};

inline Expr substitute(Expr expr, Exprs variables, Exprs replacements, Expr guard = {}) {
  return Substitution(std::move(variables), std::move(replacements), guard)(expr);
}

/// `value`, to stand for a Read. It needs no guard, but a check in the read's guard still has to be made.
Expr in_place_of(Expr read, Expr value);

/// What a Read of a Map gives, in terms of the map's body; meaningless where the read's guard fails.
Expr inline_read(Expr read);

/// A reduction over an index with a positive, constant extent, written out term by term.
Expr unroll(Op combine, Expr index, Expr body);

/// Whether it becomes a literal when its variables do.
bool folds(Expr expr);
/// An i64 that reads lists and has one variable of constant extent, as one read of a list, or none if it is
/// affine after all. Any other comes back as it is.
Expr tabulated(Expr expr);
/// The i64 at `place` of these; meaningless beyond them.
Expr entry_of(const std::vector<i64>& entries, Expr place);

/// Rebuilds an expression from its leaves up. `rule` sees each distinct node once, with its operands
/// rewritten, unless that simplifies the node away.
class Rewriter {
 public:
  explicit Rewriter(std::function<Expr(Expr)> rule) : rule_(std::move(rule)) {}
  Expr operator()(Expr expr);

 private:
  std::function<Expr(Expr)> rule_;
  std::unordered_map<Expr, Expr> done_;
};

/// Visits each distinct node once, operands first.
void walk(const Exprs& roots, const std::function<void(Expr)>& visit);

/// A tensor's body, then a Scatter's guard and targets.
Exprs expressions_of(Tensor tensor);
/// The Read and Search nodes of a tensor's expressions.
Exprs reads_of(Tensor tensor);
/// The tensors that it reads or starts from, each once.
std::vector<Tensor> operands_of(Tensor tensor);
/// The roots and everything that they need, operands first.
std::vector<Tensor> topological_order(const std::vector<Tensor>& roots);

/// A tensor like `original`, with `change` applied to each expression, on the given base if it has one.
Tensor rebuild(Tensor original, const std::function<Expr(Expr)>& change, Tensor base);

}  // namespace ricci::graph
