#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/passes.hpp"
#include "support/lists.hpp"

namespace ricci::passes {
namespace {

constexpr i64 shortest_row = 6;
constexpr int fewest_gathers = 4;
constexpr std::size_t most_invariants = 32;

int gathers_in(const Exprs& roots) {
  const auto is_data = [](Expr subscript) {
    return subscript->reads && subscript->variability > graph::Variability::Const;
  };
  int count = 0;
  graph::walk(roots, [&](Expr expr) {
    count += expr->op == Op::Read && std::ranges::any_of(expr->subscripts(), is_data) ? 1 : 0;
  });
  return count;
}

/// The largest parts of the body that hold a gather, and have just these variables.
Exprs invariants_of(Expr body, const Exprs& variables) {
  const auto is_invariant = [&](Expr expr) { return without(expr->variables, variables).empty(); };
  Exprs found;
  graph::walk({body}, [&](Expr expr) {
    if (is_invariant(expr) || found.size() > most_invariants) return;
    for (const Expr operand : expr->operands)
      if (operand->type == body->type && operand->reads && !operand->reduces && is_invariant(operand) &&
          !has(found, operand) && gathers_in({operand}) > 0)
        found.push_back(operand);
  });
  return found;
}

Tensor with_invariants_hoisted(Tensor map) {
  graph::Graph& graph = *map->graph;
  const std::vector<bool> batch = batch_axes(map);
  Exprs variables = graph.axes(map->domain);
  if (variables.size() < 2 || batch.back() || variables.back()->extent->range.high < shortest_row ||
      !has_elements(map))
    return map;
  variables.pop_back();
  std::erase_if(variables, [](Expr variable) { return variable->extent->range.high <= most_components; });
  const Exprs invariants = invariants_of(map->body, variables);
  if (invariants.size() > most_invariants || gathers_in(invariants) < fewest_gathers) return map;

  // Listed along an axis before the elements', they are components, and so share their work.
  Exprs shape{graph.integer(std::ssize(invariants))}, listed;
  for (const Expr variable : variables) shape.push_back(variable->extent);
  const Exprs axes = graph.axes(shape);
  graph::Substitution renamed(variables, {axes.begin() + 1, axes.end()});
  for (const Expr invariant : invariants) listed.push_back(renamed(invariant));
  const Tensor stack = graph.map(shape, choose(axes[0], listed), map->name);

  std::unordered_map<Expr, Expr> done;
  for (const Expr invariant : invariants) {
    Exprs subscripts = variables;
    subscripts.insert(subscripts.begin(), graph.integer(std::ssize(done)));
    done.emplace(invariant, read(stack, subscripts));
  }
  graph::walk({map->body}, [&](Expr expr) {
    Exprs operands;
    for (const Expr operand : expr->operands) operands.push_back(done.at(operand));
    if (!done.contains(expr)) done.emplace(expr, rebuild(expr, std::move(operands)));
  });
  return graph.map(map->shape, done.at(map->body), map->name);
}

}  // namespace

void hoist_invariants(graph::Program& program, const Target& target) {
  if (!target.is_gpu()) return;
  transform(program, [](Tensor tensor, Tensor /*original*/) {
    const bool is_pointwise =
        tensor->kind == TensorNode::Kind::Map && is_float(tensor->type) && !tensor->body->reduces;
    return is_pointwise ? with_invariants_hoisted(tensor) : tensor;
  });
}

}  // namespace ricci::passes
