#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/passes.hpp"

namespace ricci::passes {
namespace {

// The key of an update is its entry's place times the number of updates, plus its own place in the domain.
Tensor sorted_keys(Tensor scatter, Expr updates, Expr entries) {
  graph::Graph& graph = *scatter->graph;
  const Expr update = graph.axis(0, updates);
  const Expr entry = select(scatter->guard, flatten(graph, scatter->targets, scatter->shape), entries);
  const Expr key =
      substitute(entry, graph.axes(scatter->domain), unflatten(update, scatter->domain)) * updates + update;
  return graph.sort(graph.map({updates}, key, "keys"));
}

Tensor as_gather(Tensor scatter, Tensor values) {
  graph::Graph& graph = *scatter->graph;
  const Expr updates = volume(graph, scatter->domain), entries = volume(graph, scatter->shape);
  const Tensor keys = sorted_keys(scatter, updates, entries);
  const Expr boundary = graph.axis(0, entries + 1);
  const Tensor starts =
      graph.map({entries + 1}, search(keys, graph.integer(0), updates, boundary * updates), "starts");

  const Exprs point = graph.axes(scatter->shape);
  const Expr entry = flatten(graph, point, scatter->shape), first = read(starts, {entry});
  const Expr turn = graph.index_within({0, updates->range.high});
  const Expr update = read(keys, {first + turn}) - entry * updates;
  const Expr total = reduce(*scatter->combine, turn, read(starts, {entry + 1}) - first,
                            read(values, unflatten(update, scatter->domain)));
  return graph.map(scatter->shape, make(*scatter->combine, read(scatter->base, point), total), scatter->name);
}

}  // namespace

void order_scatters(graph::Program& program, const Target& target) {
  graph::Graph& graph = *program.graph;
  transform(program, [&](Tensor tensor, Tensor /*original*/) {
    if (tensor->kind != TensorNode::Kind::Scatter) return tensor;
    if (is_false(volume(graph, tensor->domain)) || is_false(tensor->guard)) return tensor->base;
    if (!tensor->collides) return tensor;
    TensorNode scatter = *tensor.get();
    scatter.atomic = scatter.atomic && target.adds_atomically && scatter.combine == Op::Add;
    scatter.collides = !scatter.atomic;
    if (scatter.atomic) return graph.scatter(std::move(scatter));
    const Tensor values = graph.map(tensor->domain, tensor->body, "updates");
    if (target.is_gpu()) return as_gather(tensor, values);
    scatter.body = read(values, graph.axes(tensor->domain));
    return graph.scatter(std::move(scatter));
  });
}

}  // namespace ricci::passes
