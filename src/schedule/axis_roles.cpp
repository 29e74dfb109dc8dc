#include "schedule/axis_roles.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/hoister.hpp"

namespace ricci::schedule {
namespace {

double size_of(const Exprs& roots, bool unrolled) {
  double size = 0;
  graph::walk(roots, [&](Expr expr) {
    size += expr->operands.empty() ? 0 : 1;
    if (unrolled && can_unroll(expr))
      size += static_cast<double>(expr->operands[1]->value.bits - 1) * size_of({expr->operands[2]}, true);
  });
  return size;
}

}  // namespace

AxisRoles AxisRoles::of(Tensor tensor, const passes::Kernel& kernel) {
  const auto part = kernel.part_axes.find(tensor);
  const std::vector<bool> batch = passes::batch_axes(tensor);
  const int rank = static_cast<int>(batch.size());
  const bool contracts = is_reduction(tensor) && tensor->body->operands[0]->extent;
  const Exprs data = contracts ? passes::Hoister::order_in_memory(tensor->body) : Exprs{};
  const std::optional<int> written_out = passes::transform_axis(tensor);
  AxisRoles roles;
  for (int axis = 0; axis < rank; ++axis) {
    const i64 extent = extent_of(tensor, axis);
    if (batch[axis] || extent == 1 || (part != kernel.part_axes.end() && part->second == axis)) continue;
    const bool precedes_batch = std::find(batch.begin() + axis, batch.end(), true) != batch.end();
    const bool is_component =
        precedes_batch || (roles.points.empty() &&
                           passes::holds_components(extent, extent_of(tensor, rank - 1), rank - 1 - axis));
    (is_component ? roles.components : roles.points).push_back(axis);
    if (axis == written_out ||
        (contracts && std::ranges::count(data, tensor->graph->axis(axis, tensor->domain[axis])) == 0))
      roles.reused.push_back(axis);
  }
  return roles;
}

i64 count_of(Tensor tensor, std::span<const int> axes) {
  i64 count = 1;
  for (const int axis : axes) count *= extent_of(tensor, axis);
  return count;
}

double size_of_point(Tensor tensor, bool unrolled) {
  const std::optional<int> shared = passes::transform_axis(tensor);
  return 1 + size_of(expressions_of(tensor), unrolled) /
                 static_cast<double>(shared ? extent_of(tensor, *shared) : 1);
}

double size_of_components(Tensor tensor, const AxisRoles& roles) {
  constexpr i64 most_counted = 32;
  const i64 count = count_of(tensor, roles.components);
  if (count > most_counted || count <= 1 || tensor->body->reduces)
    return static_cast<double>(count) * size_of_point(tensor, false);
  graph::Graph& graph = *tensor->graph;
  Exprs variables, extents, all;
  for (const int axis : roles.components)
    variables.push_back(graph.axis(axis, extents.emplace_back(tensor->domain[axis])));
  for (i64 component = 0; component < count; ++component) {
    graph::Substitution at_component(variables, unflatten(graph.integer(component), extents));
    for (const Expr expr : expressions_of(tensor)) all.push_back(at_component(expr));
  }
  return static_cast<double>(count) + size_of(all, false);
}

std::size_t contiguous_axes(Tensor tensor, const AxisRoles& roles) {
  const Exprs axes = tensor->graph->axes(tensor->domain), reads = reads_of(tensor);
  const auto is_contiguous = [&](std::span<const int> last) {
    const auto own = std::span(axes).subspan(last.front());
    const auto varies = [&](Expr expr) {
      return std::ranges::find_first_of(expr->variables, own) != expr->variables.end();
    };
    return !tensor->base && std::ranges::all_of(reads, [&](Expr read) {
      if (!varies(read)) return true;
      const auto subscripts = read->subscripts();
      return subscripts.size() >= own.size() && !varies(read->guard()) &&
             std::ranges::equal(subscripts.last(own.size()), own) &&
             std::ranges::equal(std::span(read->tensor->shape).last(own.size()),
                                std::span(tensor->domain).last(own.size())) &&
             std::ranges::none_of(subscripts.first(subscripts.size() - own.size()), varies);
    });
  };
  std::size_t count = 0;
  while (count < roles.points.size() && is_contiguous(std::span(roles.points).last(count + 1))) ++count;
  return count;
}

}  // namespace ricci::schedule
