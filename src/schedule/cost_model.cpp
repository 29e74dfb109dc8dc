#include "schedule/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/axis_roles.hpp"
#include "schedule/parts.hpp"

namespace ricci::schedule {
namespace {

// Hopper's, for one instruction of a whole warp on doubles. Other GPUs differ too little to change a ranking.
constexpr double cycles_of_operation = 0.25;
constexpr double cycles_of_tile = 2;
constexpr double cycles_of_access = 2;
constexpr double cycles_of_scattered_access = 8;
constexpr double memory_bytes_a_cycle = 14;
/// With so many resident warps, half of the time is spent waiting.
constexpr double warps_for_half_speed = 6;

/// The busy cycles of each unit, for one block.
struct Load {
  double arithmetic = 0;
  double accesses = 0;
  double bytes = 0;
  double most_values = 0;  ///< that a thread holds of one tensor
};

void add(const Task& task, const Schedule& schedule, const Arrangement& arrangement, const Target& target,
         Load& load) {
  const Layout& layout = task.layout;
  const auto copies = static_cast<double>(layout.count(Place::Register));
  const double points = static_cast<double>(ceil_div(layout.lanes_for(schedule.elements), target.warp_lanes) *
                                            layout.count(Place::Serial)) *
                        copies;
  const AxisRoles roles = AxisRoles::of(task.tensor, schedule.kernel);
  const bool is_coalesced = !task.layout.digits.empty() && !TileDigits::find(layout, target) &&
                            (roles.points.empty() || !layout.is_in_registers(roles.points.back()));
  const double global_access = is_coalesced ? cycles_of_access : cycles_of_scattered_access;

  const auto parts = static_cast<double>(count_parts(schedule.kernel));
  double terms = 1;
  for (Expr sum = task.tensor->body; sum->op == Op::Reduce; sum = sum->operands[2])
    terms *= passes::extent_of(sum->operands[0]);
  load.arithmetic += task.uses_mma ? points * terms / target.atoms[0].columns * cycles_of_tile
                                   : points * size_of_point(task.tensor, true) * cycles_of_operation;

  for (const Expr read : reads_of(task.tensor)) {
    const bool is_table = passes::is_table(read->tensor),
               is_local = arrangement.arrays.contains(read->tensor);
    const bool is_global = schedule.kernel.sources.contains(read->tensor);
    // Copies that differ only along axes on which the read does not depend share it, and so do a tile's
    // lanes.
    double loads = points * terms / (task.uses_mma ? target.atoms[0].depth : 1);
    bool varies_with_lane = false;
    for (const Digit& digit : layout.digits) {
      const bool varies =
          digit.axis == element_axis
              ? !is_table
              : depends_on(read, read->graph->axis(digit.axis, task.tensor->domain[digit.axis]));
      if (digit.place == Place::Register && !varies) loads /= static_cast<double>(digit.extent);
      varies_with_lane |= digit.place == Place::Lane && varies;
    }
    const bool is_held =
        is_table && (!varies_with_lane ||
                     (schedule.buffers > 0 && schedule.parked_entries == 0 && !schedule.depth_first));
    if (is_global || is_local || (is_table && !is_held))
      load.accesses += loads * (is_global ? global_access : cycles_of_access);
    if (is_global && passes::has_elements(read->tensor))
      load.bytes += schedule.elements * passes::local_points(read->variables) * size_of(read->type) / parts;
  }
  if (arrangement.arrays.contains(task.tensor)) load.accesses += points * cycles_of_access;
  if (schedule.kernel.destinations.contains(task.tensor)) {
    load.accesses += points * global_access;
    load.bytes += static_cast<double>(schedule.elements * count_of(task.tensor, roles.points) *
                                      count_of(task.tensor, roles.components) * size_of(task.tensor->type));
  }
  if (!task.fetches_ahead) load.most_values = std::max(load.most_values, copies);
}

}  // namespace

double estimated_cycles(const Schedule& schedule, const Arrangement& arrangement, const Target& target) {
  Load load;
  for (const Step& step : arrangement.steps)
    for (const auto& wave : step.waves)
      for (const Task& task : wave) add(task, schedule, arrangement, target, load);

  constexpr double registers_of_overhead = 32;
  const double most_blocks = target.multiprocessor_blocks, most_registers = target.thread_registers;
  const auto threads = static_cast<double>(round_up(schedule.lanes, target.warp_lanes));
  const double wanted_registers = registers_of_overhead + 4 * load.most_values;
  const double registers =
      std::min({wanted_registers, most_registers,
                target.multiprocessor_registers / threads / std::max(schedule.resident_blocks, 1)});
  const double blocks = std::min(
      {most_blocks, std::floor(target.multiprocessor_registers / threads / registers),
       std::floor(target.local_bytes / std::max(static_cast<double>(arrangement.local_bytes), 1.0))});
  const bool hides_memory = schedule.buffers > 1;
  const double waiting =
      warps_for_half_speed / (hides_memory ? 2 : 1) / (blocks * threads / target.warp_lanes);
  const double spilling = wanted_registers / registers;
  const double busy = std::max(load.arithmetic, load.accesses) * (1 + waiting) * spilling;
  return std::hypot(busy, load.bytes / memory_bytes_a_cycle) / schedule.elements *
         static_cast<double>(count_parts(schedule.kernel));
}

}  // namespace ricci::schedule
