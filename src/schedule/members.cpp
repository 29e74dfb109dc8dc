#include "schedule/members.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 fewest_members = 16;

/// The first axis that a read of the kernel's own tensor subscripts by data, if that is long enough.
std::optional<int> axis_gathered(Expr read) {
  const std::vector<bool> batch = passes::batch_axes(read->tensor);
  for (int axis = 0; axis < read->tensor->rank(); ++axis)
    if (!batch[axis] && read->operands[axis]->reads &&
        read->operands[axis]->variability > graph::Variability::Const)
      return extent_of(read->tensor, axis) >= fewest_members ? std::optional(axis) : std::nullopt;
  return std::nullopt;
}

}  // namespace

std::map<Tensor, int> find_members(const passes::Kernel& kernel) {
  std::map<Tensor, int> members;
  if (kernel.batch().empty() || !kernel.stored_last.empty()) return members;
  for (auto reader = kernel.tensors.rbegin(); reader != kernel.tensors.rend(); ++reader) {
    const auto own = members.find(*reader);
    const Expr member =
        own == members.end() ? Expr{} : (*reader)->graph->axis(own->second, (*reader)->domain[own->second]);
    if (member && has(AxisRoles::of(*reader, kernel).reused, own->second)) return {};
    for (const Expr read : reads_of(*reader)) {
      if (read->op != Op::Read || !kernel.computes(read->tensor)) continue;
      const auto place =
          static_cast<int>(std::ranges::find(read->subscripts(), member) - read->subscripts().begin());
      const std::optional<int> axis = member ? place : axis_gathered(read);
      if (!axis) continue;
      if (*axis == read->tensor->rank() || members.try_emplace(read->tensor, *axis).first->second != *axis)
        return {};
    }
  }
  const auto is_alike = [&](const auto& entry) {
    return entry.first->shape[entry.second] == members.begin()->first->shape[members.begin()->second] &&
           !passes::batch_axes(entry.first)[entry.second];
  };
  return std::ranges::all_of(members, is_alike) ? members : std::map<Tensor, int>{};
}

passes::Kernel work_of_members(const passes::Kernel& kernel, const std::map<Tensor, int>& members) {
  passes::Kernel work = kernel;
  std::erase_if(work.tensors, [&](Tensor tensor) { return !members.contains(tensor); });
  std::erase_if(work.destinations, [&](const auto& entry) { return !members.contains(entry.first); });
  work.part_axes = members;
  return work;
}

Schedule for_whole_groups(const passes::Kernel& kernel, const Schedule& of_members) {
  Schedule schedule = of_members;
  schedule.kernel = kernel;
  schedule.elements = 1;
  schedule.parked_entries = 0;
  schedule.stages.clear();
  for (const Tensor tensor : kernel.tensors) {
    const auto own = std::ranges::find(of_members.stages, tensor, &Stage::tensor);
    if (own == of_members.stages.end()) {
      schedule.stages.emplace_back(in_memory_order(tensor, schedule)).defers_stores = true;
      continue;
    }
    Layout& layout = schedule.stages.emplace_back(*own).layout;
    const int axis = of_members.kernel.part_axes.at(tensor);
    const i64 count = extent_of(tensor, axis), rest = ceil_div(count, layout.cover(element_axis));
    for (Digit& digit : layout.digits)
      if (digit.axis == element_axis) digit.axis = axis;
    if (rest > 1) layout.digits.insert(layout.digits.begin(), {axis, rest, Place::Lane});
    layout.loops_rounds |= count > of_members.elements && layout.count(Place::Lane) > schedule.lanes;
  }
  return schedule;
}

}  // namespace ricci::schedule
