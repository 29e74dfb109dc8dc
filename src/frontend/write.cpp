#include "frontend/write.hpp"

#include <algorithm>
#include <unordered_set>

#include "frontend/types.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

using graph::Linear;

/// The expressions that have one value among all the points that name one entry.
std::unordered_set<Expr> decided_by_entry(const Region& region) {
  std::unordered_set<Expr> decided;
  for (Exprs pending = region.subscripts; !pending.empty();) {
    const Expr expr = pending.back();
    pending.pop_back();
    if (!decided.insert(expr).second) continue;
    if (expr->op == Op::Cast && is_integer(expr->operands[0]->type) && expr->type == Type::I64) {
      pending.push_back(expr->operands[0]);
    } else if (const Expr entry = without_index_base(expr); entry != expr) {
      pending.push_back(entry);
    } else if (expr->op == Op::Read && expr->tensor->unique && is_true(expr->guard())) {
      pending.insert(pending.end(), expr->subscripts().begin(), expr->subscripts().end());
    } else if (expr->type == Type::I64) {
      Linear sum = Linear::of(expr);
      std::erase_if(sum.terms,
                    [&](const auto& term) { return !depends_on_any(term.atom, region.variables); });
      if (sum.terms.size() == 1) pending.push_back(sum.terms.front().atom);
    }
  }
  return decided;
}

/// The region's variables on which the roots depend other than through the entry that is named.
Exprs undecided_variables(const Region& region, Exprs roots) {
  std::unordered_set<Expr> seen = decided_by_entry(region);
  Exprs found;
  while (!roots.empty()) {
    const Expr expr = roots.back();
    roots.pop_back();
    if (!depends_on_any(expr, region.variables) || !seen.insert(expr).second) continue;
    if (expr->is_variable()) found.push_back(expr);
    roots.insert(roots.end(), expr->operands.begin(), expr->operands.end());
  }
  return found;
}

}  // namespace

Expr Inverse::pull_back(Expr expr, const Region& region) const {
  return substitute(expr, region.variables, point, in_box);
}

std::optional<Inverse> invert(const Region& region, const Exprs& shape) {
  Graph& graph = *region.condition->graph;
  const Exprs axes = graph.axes(shape);
  // A variable stands for itself until it is solved.
  Inverse inverse{graph.boolean(true), region.variables, graph.boolean(true)};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    Expr subscript = region.subscripts[axis];
    if (subscript->reads && depends_on_any(subscript, region.variables)) return std::nullopt;
    subscript = inverse.pull_back(subscript, region);
    const auto unsolved = std::ranges::find_first_of(
        inverse.point, subscript->variables,
        [&](Expr a, Expr b) { return a == b && std::ranges::count(region.variables, a) > 0; });
    if (unsolved == inverse.point.end()) {
      inverse.written = both(inverse.written, equal(axes[axis], subscript));
      continue;
    }
    const Expr variable = *unsolved;
    const i64 factor = Linear::of(subscript).factor_of(variable);
    const Expr offset = subscript - variable * factor;
    if ((factor != 1 && factor != -1) || depends_on_any(offset, region.variables)) return std::nullopt;
    *unsolved = (axes[axis] - offset) * factor;
    inverse.in_box = both(inverse.in_box, in_range(*unsolved, variable->extent));
  }
  for (std::size_t i = 0; i < inverse.point.size(); ++i) {
    if (inverse.point[i] != region.variables[i]) continue;
    if (constant(region.variables[i]->extent) != 1) return std::nullopt;
    inverse.point[i] = graph.integer(0);
  }
  inverse.written = both(both(inverse.in_box, inverse.written), inverse.pull_back(region.condition, region));
  return inverse;
}

bool may_conflict(const Region& region, Expr value) {
  return may_collide(region, region, undecided_variables(region, {value}));
}

bool is_injective(const Region& region) {
  return !may_collide(region, region, undecided_variables(region, region.variables));
}

}  // namespace ricci::frontend
