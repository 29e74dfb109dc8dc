#include "passes/locality.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/polyhedral.hpp"

namespace ricci::passes {
namespace {
constexpr double most_local_points = 32768;
constexpr i64 most_table_entries = 65536;
}  // namespace

bool is_short(Expr extent) {
  if (extent->reach != graph::Reach::Usual) return extent->reach != graph::Reach::Batch;
  // A packed axis stands for several, so it may be longer.
  return extent->op == Op::Literal && extent->value.bits <= longest_local_axis * (extent->is_packed ? 4 : 1);
}

double extent_of(Expr variable) {
  constexpr i64 nominal_extent = 1000;
  return static_cast<double>(variable->extent ? constant(variable->extent).value_or(nominal_extent)
                                              : nominal_extent);
}

double local_points(const Exprs& variables) {
  double points = 1;
  for (const Expr variable : variables)
    if (is_short_variable(variable)) points *= extent_of(variable);
  return points;
}

std::pair<bool, double> weight_of(Expr operand) {
  double values = 1;
  for (const Expr variable : operand->variables) values *= extent_of(variable);
  return {operand->variability > graph::Variability::Const, values};
}

std::vector<bool> batch_axes(Tensor tensor) { return batch_axes(tensor->domain); }

std::vector<bool> batch_axes(const Exprs& domain) {
  std::vector<bool> batch(domain.size());
  double points = 1;
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    const Expr extent = domain[axis];
    if (is_short(extent)) points *= static_cast<double>(extent->value.bits);
    batch[axis] = !is_short(extent) || points > most_local_points;
  }
  return batch;
}

Exprs batch_part(Tensor tensor, std::span<const Expr> values) { return batch_part(tensor->domain, values); }

Exprs batch_part(const Exprs& extents, std::span<const Expr> values) {
  const std::vector<bool> batch = batch_axes(extents);
  Exprs part;
  for (std::size_t axis = 0; axis < batch.size(); ++axis)
    if (batch[axis]) part.push_back(values[axis]);
  return part;
}

bool has_elements(Tensor array) { return !batch_part(array->shape, array->shape).empty(); }

bool stays_in_element(Expr read, Tensor reader, Tensor array) {
  if (read->op != Op::Read || batch_part(array->shape, array->shape) != batch_part(reader, reader->domain))
    return false;
  const auto agree = [&](Expr subscript, Expr own) {
    if (subscript == own) return true;
    const Expr strays = both(read->guard(), negation(equal(subscript, own)));
    return !subscript->reads && !graph::may_hold(strays);
  };
  return std::ranges::equal(batch_part(array->shape, read->subscripts()),
                            batch_part(reader, reader->graph->axes(reader->domain)), agree);
}

bool is_table(Tensor tensor) {
  if (tensor->variability > graph::Variability::Const) return false;
  return tensor->kind == TensorNode::Kind::Input ||
         volume(*tensor->graph, tensor->shape)->range.high <= most_table_entries;
}

bool is_pointwise(Expr read, Tensor reader) {
  return read->op == Op::Read && read->tensor->shape == reader->domain &&
         std::ranges::equal(read->subscripts(), reader->graph->axes(reader->domain));
}

Tensor copy_of(Tensor tensor) {
  graph::Graph& graph = *tensor->graph;
  return graph.map(tensor->shape, read(tensor, graph.axes(tensor->shape)), tensor->name);
}

}  // namespace ricci::passes
