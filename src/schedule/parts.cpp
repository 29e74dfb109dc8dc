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

i64 count_parts(const passes::Kernel& kernel) {
  return kernel.part_axes.empty()
             ? 1
             : extent_of(kernel.part_axes.begin()->first, kernel.part_axes.begin()->second);
}

}  // namespace ricci::schedule
