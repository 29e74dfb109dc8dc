#include <algorithm>

#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"
#include "schedule/members.hpp"
#include "schedule/parts.hpp"
#include "schedule/staging.hpp"
#include "schedule/untuned.hpp"

namespace ricci::schedule {
namespace {

/// The style in which a thread holds a whole element. Only copies spread one over lanes.
Schedule by_elements(const passes::Kernel& kernel, const Target& target, const Recipe& recipe,
                     int most_elements) {
  const int elements = std::min({recipe.elements > 0 ? recipe.elements : 4 * target.warp_lanes, most_elements,
                                 target.max_block_threads});
  Schedule schedule{kernel, elements, elements};
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    const bool is_spread = is_spread_copy(tensor, kernel, recipe);
    schedule.stages.push_back(is_spread
                                  ? in_memory_order(tensor, schedule)
                                  : make_stage(tensor, roles, {},
                                               joined(joined(roles.reused, roles.components), roles.points),
                                               1, code_budget(kernel, 1)));
  }
  return schedule;
}

bool reads_what_is_overwritten(Tensor tensor, const passes::Kernel& kernel) {
  return std::ranges::any_of(operands_of(tensor), [&](Tensor operand) {
    return kernel.sources.contains(operand) && kernel.overwrites(kernel.sources.at(operand));
  });
}

/// Whether a compiler that saves registers would load each old value just before its new one is stored.
bool waits_for_each_update(const Schedule& schedule) {
  constexpr i64 most_values_held = 24;
  const auto updates = [&](Tensor tensor) { return reads_what_is_overwritten(tensor, schedule.kernel); };
  const auto holds_few = [](const Stage& stage) {
    return stage.layout.count(Place::Register) <= most_values_held;
  };
  return schedule.buffers == 0 && std::ranges::any_of(schedule.kernel.tensors, is_reduction) &&
         std::ranges::any_of(schedule.kernel.tensors, updates) &&
         std::ranges::all_of(schedule.stages, holds_few);
}

}  // namespace

int blocks_with_registers(int registers, int lanes, const Target& target) {
  constexpr int fewest_registers = 32;
  const i64 threads = std::min(target.multiprocessor_registers / std::max(registers, fewest_registers),
                               target.multiprocessor_warps * target.warp_lanes);
  return static_cast<int>(
      std::clamp<i64>(threads / round_up(lanes, target.warp_lanes), 1, target.multiprocessor_blocks));
}

int blocks_with_many_registers(int lanes, const Target& target) {
  return blocks_with_registers((target.thread_registers + 1) * target.ample_register_share / 32, lanes,
                               target);
}

Schedule choose_for_gpu(const passes::Kernel& original, const Target& target, const Recipe& wishes,
                        int most_elements) {
  const bool has_elements = !original.batch().empty();
  const auto with_parts = [&](passes::Kernel kernel) {
    if (wishes.parts != Recipe::Together && has_elements) kernel.part_axes = find_parts(kernel);
    if (wishes.parts == 0 && !kernel.part_axes.empty() && !parts_share_little(kernel))
      kernel.part_axes.clear();
    return kernel;
  };
  std::map<Tensor, int> members = find_members(original);
  if (!members.empty())
    most_elements =
        std::min(most_elements, static_cast<int>(extent_of(members.begin()->first, members.begin()->second)));
  const Recipe recipe = members.empty() ? completed(wishes, with_parts(original), target, most_elements)
                                        : completed_for_members(wishes, work_of_members(original, members),
                                                                target, most_elements);
  passes::Kernel kernel = original;
  if (members.empty()) {
    if (recipe.copies_inputs()) kernel = with_input_copies(kernel, recipe.pipeline >= Recipe::Double);
    if (recipe.copies_outputs()) kernel = with_output_copies(kernel);
  } else {
    // A group's outputs need no copy, but the indices that lead to them do.
    if (recipe.copies_inputs()) kernel = with_gather_copies(kernel);
    if (recipe.copies_outputs()) kernel = with_input_copies(kernel, recipe.pipeline >= Recipe::Double);
  }
  members = find_members(kernel);
  if (members.empty()) kernel = with_parts(kernel);
  const auto style = recipe.style == Recipe::Tiles                      ? in_tiles
                     : recipe.style == Recipe::Elements && has_elements ? by_elements
                                                                        : in_lines;
  Schedule schedule =
      members.empty()
          ? style(kernel, target, recipe, most_elements)
          : for_whole_groups(kernel, style(work_of_members(kernel, members), target, recipe, most_elements));

  if (recipe.pipeline > Recipe::Off && has_elements) schedule.buffers = recipe.pipeline - Recipe::Off;
  if (!recipe.copies_inputs()) schedule.buffers = std::min(schedule.buffers, 1);
  for (Stage& stage : schedule.stages)
    if (schedule.buffers > 1 && why_not_ahead(stage.tensor, kernel, target).empty()) {
      stage = in_memory_order(stage.tensor, schedule);
      stage.fetches_ahead = true;
    }
  // No compiler moves a load above a store to the same array, so each would wait for memory by itself.
  constexpr i64 most_deferred = 32;
  for (Stage& stage : schedule.stages)
    stage.defers_stores |= stage.layout.count(Place::Register) <= most_deferred &&
                           reads_what_is_overwritten(stage.tensor, kernel);
  if (recipe.style != Recipe::Elements && waits_for_each_update(schedule))
    schedule.resident_blocks = blocks_with_many_registers(schedule.lanes, target);
  if (recipe.registers > 0)
    schedule.resident_blocks = blocks_with_registers(recipe.registers, schedule.lanes, target);
  return schedule;
}

}  // namespace ricci::schedule
