#include "schedule/parts.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/axis_roles.hpp"

namespace ricci::schedule {
namespace {

constexpr int no_axis = -1;

/// The axis along which a read takes the reader's own part; none if it takes others too.
std::optional<int> axis_read(Expr read, Expr part) {
  if (!part || !depends_on(read, part)) return no_axis;
  const auto subscripts = read->subscripts();
  const auto axis = std::ranges::find(subscripts, part) - subscripts.begin();
  const bool is_own = read->op == Op::Read && axis < std::ssize(subscripts) &&
                      read->tensor->shape[axis] == part->extent && !passes::batch_axes(read->tensor)[axis];
  return is_own ? std::optional(static_cast<int>(axis)) : std::nullopt;
}

}  // namespace

std::map<Tensor, int> find_parts(const passes::Kernel& kernel) {
  if (!kernel.stored_last.empty() || kernel.destinations.empty()) return {};
  const Expr extent = kernel.destinations.begin()->first->domain[0];
  std::map<Tensor, int> axes;
  for (const auto& [tensor, storages] : kernel.destinations) {
    if (tensor->domain[0] != extent || passes::batch_axes(tensor)[0] || tensor->collides ||
        extent_of(tensor, 0) < 2)
      return {};
    axes[tensor] = 0;
  }
  for (auto reader = kernel.tensors.rbegin(); reader != kernel.tensors.rend(); ++reader) {
    const int axis = axes.try_emplace(*reader, no_axis).first->second;
    const Expr part = axis == no_axis ? Expr{} : extent->graph->axis(axis, extent);
    // Every block would have to do the work that its parts share.
    if (is_reduction(*reader) &&
        (!part || std::ranges::count(AxisRoles::of(*reader, kernel).reused, axis) > 0))
      return {};
    for (const Expr read : reads_of(*reader)) {
      if (!kernel.computes(read->tensor)) continue;
      const auto theirs = axis_read(read, part);
      if (!theirs || axes.try_emplace(read->tensor, *theirs).first->second != *theirs) return {};
    }
  }
  if (std::ranges::none_of(kernel.tensors, is_reduction)) return {};
  std::erase_if(axes, [](const auto& entry) { return entry.second == no_axis; });
  return axes;
}

bool parts_share_little(const passes::Kernel& kernel) {
  const auto parts = static_cast<double>(count_parts(kernel));
  double own = 0, shared = 0;
  std::set<Expr> reads;
  for (const Tensor tensor : kernel.tensors) {
    const auto axis = kernel.part_axes.find(tensor);
    const Expr part = axis == kernel.part_axes.end()
                          ? Expr{}
                          : tensor->graph->axis(axis->second, tensor->domain[axis->second]);
    if (kernel.destinations.contains(tensor))
      own += passes::local_points(tensor->graph->axes(tensor->domain)) / parts;
    for (const Expr read : reads_of(tensor)) {
      if (!kernel.sources.contains(read->tensor) || !passes::has_elements(read->tensor) ||
          !reads.insert(read).second)
        continue;
      const bool is_own = part && depends_on(read, part);
      (is_own ? own : shared) += passes::local_points(read->variables) / (is_own ? parts : 1);
    }
  }
  return shared <= own;
}

i64 count_parts(const passes::Kernel& kernel) {
  return kernel.part_axes.empty()
             ? 1
             : extent_of(kernel.part_axes.begin()->first, kernel.part_axes.begin()->second);
}

}  // namespace ricci::schedule
