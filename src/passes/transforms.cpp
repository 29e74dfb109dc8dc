#include "passes/transforms.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/passes.hpp"

namespace ricci::passes {
namespace {

using graph::Reach;

/// Two arrays of so many doubles leave a multiprocessor room for several blocks.
constexpr i64 most_points = 4096;

/// The slowest axes give way, until an element fits.
Exprs shrunk_shape(Tensor transform) {
  Exprs shape = transform->shape;
  const int kept = transform_axis(transform).value();
  for (int axis = 0; axis < transform->rank(); ++axis)
    if (axis != kept && is_short(shape[axis]) && local_points(transform->graph->axes(shape)) > most_points)
      shape[axis] = transform->graph->with_reach(shape[axis], Reach::Batch);
  return shape;
}

/// A map takes the elements of what it reads, so that the two can fuse.
Exprs following_shape(Tensor map) {
  Exprs shape = map->shape;
  const auto follow = [&](Expr variable, Reach reach) {
    if (variable->op == Op::Axis)
      shape[variable->value.bits] = map->graph->with_reach(variable->extent, reach);
  };
  for (const Expr read : reads_of(map)) {
    const bool reads_transform = is_transform(read->tensor);
    for (std::size_t axis = 0; read->op == Op::Read && axis < read->subscripts().size(); ++axis) {
      const Expr subscript = read->operands[axis], extent = read->tensor->shape[axis];
      if (extent->reach >= Reach::Local && subscript->extent &&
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
  if (tensor->kind != TensorNode::Kind::Map || tensor->body->op == Op::Read) return std::nullopt;
  const auto axis = std::ranges::find(tensor->shape, Reach::Lane, [](Expr extent) { return extent->reach; });
  return axis == tensor->shape.end() ? std::nullopt : std::optional<int>(axis - tensor->shape.begin());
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
