#include "passes/hoister.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "support/lists.hpp"

namespace ricci::passes {

namespace {

/// Lanes must follow a long row of the data, even if the result has that axis before those of its elements.
Exprs with_row_last(Exprs axes, const Exprs& data) {
  constexpr double shortest_row = 32;
  const auto row = data.empty() ? axes.end() : std::ranges::find(axes, data.back());
  if (row != axes.end() && is_short_variable(*row) && extent_of(*row) >= shortest_row &&
      !is_short_variable(axes.back()) &&
      std::ranges::all_of(axes, [&](Expr axis) { return has(data, axis); }))
    std::rotate(row, row + 1, axes.end());
  return axes;
}

}  // namespace

Expr Hoister::hoist(Expr expr, const Exprs& variables, Purpose purpose) {
  graph::Graph& graph = *expr->graph;
  Exprs shape;
  for (const Expr variable : variables) shape.push_back(variable->extent);
  const Expr body = with_standard_indices(substitute(expr, variables, graph.axes(shape)), 0);
  const Tensor tensor = graph.map(shape, body, name);
  purposes.emplace(tensor, purpose);
  return read(tensor, variables);
}

// Sums that differ only in the names of their indices become one tensor.
Expr Hoister::with_standard_indices(Expr expr, int depth) {
  if (expr->op != Op::Reduce || !expr->operands[0]->extent) return expr;
  const Expr index = expr->operands[0];
  Expr& standard = standard_indices_[{depth, index->extent}];
  if (!standard) standard = expr->graph->index(index->extent);
  const Expr body = with_standard_indices(substitute(expr->operands[2], {index}, {standard}), depth + 1);
  return reduce(expr->combine, standard, index->extent, body);
}

Exprs Hoister::order_in_memory(Expr expr) {
  Expr largest;

  graph::walk({expr}, [&](Expr node) {
    if (node->op == Op::Read && (!largest || weight_of(node) > weight_of(largest))) largest = node;
  });
  Exprs order;
  for (const Expr subscript : largest ? largest->subscripts() : std::span<const Expr>{})
    for (const Expr variable : subscript->variables)
      if (std::ranges::count(order, variable) == 0) order.push_back(variable);
  return order;
}

Exprs Hoister::storage_order(Expr expr) {
  Exprs missing = expr->variables;
  const auto position = [](Expr variable) { return std::pair(variable->op, variable->value.bits); };
  std::ranges::sort(missing, {}, position);
  if (missing.empty()) return missing;
  if (missing.back()->op == Op::Axis)
    return expr->op == Op::Reduce ? with_row_last(missing, order_in_memory(expr)) : missing;

  // Components go before points.
  std::ranges::stable_sort(missing, {},
                           [](Expr variable) { return variable->range.high >= most_components; });
  Exprs order = order_in_memory(expr);
  std::erase_if(missing, [&](Expr variable) { return std::ranges::count(order, variable) > 0; });
  const auto is_summed = [&](Expr variable) { return !depends_on(expr, variable); };
  const auto vacancy = std::ranges::find_if(order, is_summed);
  order.insert(vacancy == order.end() ? order.begin() : vacancy, missing.begin(), missing.end());
  std::erase_if(order, is_summed);
  return order;
}

}  // namespace ricci::passes
