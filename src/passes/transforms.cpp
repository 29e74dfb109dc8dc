#include "passes/transforms.hpp"

#include <algorithm>
#include <set>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/passes.hpp"

namespace ricci::passes {
namespace {

using graph::Reach;

/// Two arrays of so many doubles leave a multiprocessor room for several blocks.
constexpr i64 most_points = 4096;

std::set<Expr> data_of_arm(Expr choice, Expr axis, bool is_first) {
  while (choice->op == Op::Select && choice->operands[0]->variables == Exprs{axis})
    choice = choice->operands[is_first ? 1 : 2];
  std::set<Expr> data;
  graph::walk({choice}, [&](Expr expr) {
    if (expr->op == Op::Read && !is_table(expr->tensor)) data.insert(expr);
  });
  return data;
}

Expr with_reach(Expr extent, Reach reach) {
  return extent->graph->intern({.reach = reach, .value = extent->value});
}

/// The slowest axes give way, until an element fits.
Exprs shrunk_shape(Tensor transform) {
  Exprs shape = transform->shape;
  const int kept = transform_axis(transform).value();
  for (int axis = 0; axis < transform->rank(); ++axis)
    if (axis != kept && is_short(shape[axis]) && local_points(transform->graph->axes(shape)) > most_points)
      shape[axis] = with_reach(shape[axis], Reach::Batch);
  return shape;
}

/// A map takes the elements of what it reads, so that the two can fuse.
Exprs following_shape(Tensor map) {
  Exprs shape = map->shape;
  const auto follow = [&](Expr variable, Reach reach) {
    if (variable->op == Op::Axis) shape[variable->value.bits] = with_reach(variable->extent, reach);
  };
  for (const Expr read : reads_of(map)) {
    const bool reads_transform = is_transform(read->tensor);
    for (std::size_t axis = 0; read->op == Op::Read && axis < read->subscripts().size(); ++axis) {
      const Expr subscript = read->operands[axis], extent = read->tensor->shape[axis];
      if (extent->reach != Reach::Usual && subscript->extent &&
          constant(subscript->extent) == constant(extent))
        follow(subscript, extent->reach);
      if (!reads_transform || !is_short(extent)) continue;
      for (const Expr variable : subscript->variables)
        if (variable->extent && !is_short(variable->extent) &&
            constant(variable->extent).value_or(most_points + 1) <= most_points)
          follow(variable, Reach::Local);
    }
  }
  return shape;
}

}  // namespace

std::optional<int> transform_axis(Tensor tensor) {
  const Expr body = tensor->body;
  if (tensor->kind != TensorNode::Kind::Map || body->op != Op::Select || body->reduces) return std::nullopt;
  const Expr test = body->operands[0];
  if (test->reads || test->variables.size() != 1) return std::nullopt;
  const Expr axis = test->variables[0];
  if (!is_short_variable(axis) || axis->extent->value.bits <= most_components) return std::nullopt;
  const std::set<Expr> first = data_of_arm(body, axis, true), last = data_of_arm(body, axis, false);
  const auto follows_axis = [&](Expr read) { return depends_on(read, axis); };
  const i64 shared = std::ranges::count_if(first, [&](Expr read) { return last.contains(read); });
  if (2 * shared < axis->extent->value.bits || std::ranges::any_of(reads_of(tensor), follows_axis))
    return std::nullopt;
  return static_cast<int>(axis->value.bits);
}

void resize_elements(graph::Program& program) {
  if (std::ranges::none_of(topological_order(program.roots()), is_transform)) return;
  graph::Graph& graph = *program.graph;
  transform(program, [&](Tensor tensor, Tensor /*original*/) {
    if (tensor->kind != TensorNode::Kind::Map || is_table(tensor)) return tensor;
    const Exprs shape = is_transform(tensor) ? shrunk_shape(tensor) : following_shape(tensor);
    return graph.map(shape, substitute(tensor->body, graph.axes(tensor->shape), graph.axes(shape)),
                     tensor->name);
  });
}

}  // namespace ricci::passes
