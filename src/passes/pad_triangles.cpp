#include <algorithm>

#include "graph/build.hpp"
#include "graph/polyhedral.hpp"
#include "graph/rewrite.hpp"
#include "passes/contraction.hpp"
#include "passes/passes.hpp"

namespace ricci::passes {
namespace {

constexpr i64 longest_padded = 32;

bool is_triangular(Expr expr) {
  return expr->op == Op::Reduce && expr->combine == Op::Add && is_float(expr->type) &&
         !expr->operands[0]->extent && folds(expr->operands[1]) &&
         expr->operands[1]->range.high <= longest_padded;
}

/// `expr` where the guard holds, and elsewhere 0. Each factor is cleared, as 0 would not hide another's
/// infinity.
Expr cleared_unless(Expr guard, Expr expr) {
  constexpr int deepest = 16;
  const bool distributes =
      expr->op == Op::Add || expr->op == Op::Sub || expr->op == Op::Mul || expr->op == Op::Neg;
  if (!distributes || expr->depth > deepest + guard->depth)
    return select(guard, expr, expr->graph->absorbing_zero(expr->type));
  Exprs operands;
  for (const Expr operand : expr->operands) operands.push_back(cleared_unless(guard, operand));
  return rebuild(expr, std::move(operands));
}

class Padder {
 public:
  /// Only where `context` holds does the value matter.
  explicit Padder(Expr context) : context_(context) {}

  Expr operator()(Expr expr) {
    if (!expr->reduces) return expr;
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    if (is_triangular(expr)) return done_[expr] = pad(expr);
    Exprs operands;
    for (const Expr operand : expr->operands) operands.push_back((*this)(operand));
    return done_[expr] = rebuild(expr, std::move(operands));
  }

 private:
  Expr pad(Expr sum) const {
    graph::Graph& graph = *sum->graph;
    const Expr count = sum->operands[1], index = graph.index(graph.integer(count->range.high));
    const Expr is_term = less(index, count);
    const Expr body =
        Padder(both(context_, is_term))(substitute(sum->operands[2], {sum->operands[0]}, {index}, is_term));
    Exprs factors, inside, outside;
    collect_factors(body, factors);
    for (const Expr factor : factors) (depends_on(factor, index) ? inside : outside).push_back(factor);
    if (inside.empty()) std::swap(inside, outside);
    for (Expr& factor : inside) factor = cleared_unless(is_term, factor);
    outside.push_back(reduce(Op::Add, index, index->extent, product_of(inside)));
    // An empty sum is 0, even if a factor that was taken out of it is infinite.
    const Expr has_terms = less(graph.integer(0), count);
    const bool needs_test = outside.size() > 1 && graph::may_hold(both(context_, negation(has_terms)));
    return needs_test ? select(has_terms, product_of(outside), graph.number(0, sum->type))
                      : product_of(outside);
  }

  Expr context_;
  std::unordered_map<Expr, Expr> done_;
};

}  // namespace

void pad_triangles(graph::Program& program) {
  transform(program, [&](Tensor tensor, Tensor /*original*/) {
    return rebuild(tensor, Padder(program.graph->boolean(true)), tensor->base);
  });
}

}  // namespace ricci::passes
