#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/passes.hpp"

namespace ricci::passes {
namespace {

/// The same entry of a copy in which `column` is the last axis, padded to whole vectors.
Expr from_padded_rows(Expr entry, Expr column, i64 lanes) {
  graph::Graph& graph = *entry->graph;
  Exprs variables, shape;
  for (const Expr subscript : entry->subscripts())
    for (const Expr variable : subscript->variables)
      if (variable != column && std::ranges::count(variables, variable) == 0) variables.push_back(variable);
  variables.push_back(column);
  for (const Expr variable : variables) shape.push_back(variable->extent);
  shape.back() = graph.integer(round_up(column->extent->value.bits, lanes));
  const Exprs axes = graph.axes(shape);
  const Expr inside = less(axes.back(), column->extent);
  const Expr body = select(inside, substitute(entry, variables, axes, inside), graph.number(0, entry->type));
  return read(graph.map(shape, body, entry->tensor->name + "_packed"), variables);
}

}  // namespace

void repack_coefficients(graph::Program& program, const Target& target) {
  constexpr double most_entries = 65536;
  if (target.is_gpu()) return;
  transform(program, [&](Tensor tensor, Tensor /*original*/) {
    if (tensor->kind != TensorNode::Kind::Map || !is_reduction(tensor) ||
        batch_part(tensor, tensor->domain).empty() || batch_axes(tensor).back())
      return tensor;
    const Exprs axes = program.graph->axes(tensor->domain);
    const Expr column = axes.back();
    const auto is_line = [&](Expr axis) {
      return axis != column && is_short_variable(axis) && extent_of(axis) > most_components;
    };
    const Exprs batch = batch_part(tensor, axes);
    graph::Rewriter repack([&](Expr expr) {
      if (expr->op != Op::Read || !depends_on(expr, column) || !is_true(expr->guard()) ||
          weight_of(expr).second > most_entries || !std::ranges::all_of(expr->variables, is_short_variable) ||
          std::ranges::find_first_of(expr->variables, batch) != expr->variables.end() ||
          std::ranges::any_of(expr->subscripts(), [](Expr subscript) { return subscript->reads; }))
        return expr;
      const i64 lanes = target.vector_bytes / size_of(expr->type);
      const bool is_packed =
          expr->subscripts().back() == column && expr->tensor->shape.back()->value.bits % lanes == 0;
      // Lines of an element share each load, and a table is transposed where it is used.
      const bool is_shared = is_table(expr->tensor) && std::ranges::any_of(axes, is_line) &&
                             extent_of(column) <= 2.0 * static_cast<double>(lanes);
      return is_packed || is_shared || extent_of(column) <= most_components
                 ? expr
                 : from_padded_rows(expr, column, lanes);
    });
    return rebuild(tensor, std::ref(repack), {});
  });
}

}  // namespace ricci::passes
