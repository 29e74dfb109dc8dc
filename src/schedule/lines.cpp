// The GPU style in which a thread holds a line of an element, along the axis on which a sum reuses its data.
#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"
#include "schedule/neighbours.hpp"

namespace ricci::schedule {
namespace {

using passes::most_components;

constexpr i64 usual_threads = 256;
constexpr i64 most_threads = 512;
constexpr i64 most_elements_per_thread = 4;
constexpr i64 most_sums_at_once = 24;

/// Whether it is a sum for each point of a packed axis, whose rows share data that no lane can use twice.
bool sums_through_list(Tensor tensor, const AxisRoles& roles) {
  return roles.reused.empty() &&
         std::ranges::any_of(operands_of(tensor), [](Tensor operand) { return !operand->listed.empty(); });
}

/// The lanes of one element that the kernel's reductions can keep busy; 0 if it has none.
i64 lanes_for_reductions(const passes::Kernel& kernel, const std::vector<Axes>& lanes) {
  if (std::ranges::none_of(kernel.tensors, mixes_lines)) return 0;
  const auto is_listed = [&](Tensor tensor) {
    return sums_through_list(tensor, AxisRoles::of(tensor, kernel));
  };
  i64 most = 0, most_of_any = 0;
  for (std::size_t t = 0; t < lanes.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    const i64 count = count_of(tensor, lanes[t]);
    if ((tensor->body->reduces || is_transform(tensor)) && !is_listed(tensor))
      most = std::max(most, mixes_lines(tensor) ? count : std::min(count, usual_threads));
    most_of_any = std::max(most_of_any, std::min(count, usual_threads));
  }
  return most > 1 || std::ranges::none_of(kernel.tensors, is_listed) ? most : most_of_any;
}

/// As many of the last axes as there are lanes for, if they make at least `fewest` and are not scattered in
/// memory. Otherwise all the axes, to be covered in rounds.
Axes trailing_axes(Tensor tensor, const Axes& points, i64 fewest, i64 most) {
  constexpr i64 sector_bytes = 32;
  std::span<const int> trailing = points;
  while (count_of(tensor, trailing) > most) trailing = trailing.subspan(1);
  const i64 count = count_of(tensor, trailing);
  return count >= fewest && count * size_of(tensor->type) >= sector_bytes
             ? Axes(trailing.begin(), trailing.end())
             : points;
}

/// Whether the tensor reads or writes global memory at places that follow its last axis.
bool runs_along_memory(Tensor tensor, const passes::Kernel& kernel) {
  const Expr last = tensor->graph->axes(tensor->domain).back();
  return kernel.destinations.contains(tensor) || std::ranges::any_of(reads_of(tensor), [&](Expr read) {
           return kernel.sources.contains(read->tensor) && depends_on(read, last);
         });
}

/// The lanes of a tensor that is no reduction, from those of the contractions around it. Each that lies
/// otherwise costs a trip through local memory.
Axes lanes_among_contractions(std::size_t number, const passes::Kernel& kernel,
                              const std::vector<Axes>& lanes, const std::vector<AxisRoles>& roles,
                              i64 per_element) {
  const Tensor tensor = kernel.tensors[number];
  const Axes& points = lanes[number];
  // Or one lane would work through them all, while the others wait.
  constexpr i64 many = 32;
  if (points.empty() && std::min(count_of(tensor, roles[number].components), per_element) >= many)
    return roles[number].components;
  Axes usual = trailing_axes(tensor, points, ceil_div(per_element, 3), per_element);
  if (points.size() < 3) return usual;
  const Axes along_slowest = without(points, Axes{points[points.size() - 3]});
  std::set<Axes> neighbours;
  for (std::size_t t = 0; t < lanes.size(); ++t) {
    const Tensor other = kernel.tensors[t];
    if (roles[t].reused.size() != 1 || roles[t].points != points) continue;
    if (!has(operands_of(tensor), other) && !has(operands_of(other), tensor)) continue;
    neighbours.insert(lanes[t]);
  }
  // Where whole elements are gathered into a patch, each keeps to its own lanes.
  const auto is_mixed = [&](const AxisRoles& other) { return has(other.reused, points.front()); };
  if (points.size() > 3 && gathers_points(kernel) && std::ranges::none_of(roles, is_mixed) &&
      count_of(tensor, along_slowest) <= per_element)
    usual = along_slowest;
  const bool follows = neighbours.size() == 1 && !runs_along_memory(tensor, kernel) &&
                       count_of(tensor, *neighbours.begin()) <= per_element;
  return follows ? *neighbours.begin() : usual;
}

/// Weighs idle lanes against large blocks, in which more threads wait at each barrier.
int elements_per_block(i64 lanes_per_element, bool has_barriers, int most_elements, const Target& target) {
  const i64 fewest_threads = has_barriers ? 2 * i64{target.warp_lanes} : usual_threads;
  const double price_of_thread = has_barriers ? 1.0 / 600 : 0;
  int best = 1;
  double best_score = -1;
  for (int elements = 1; elements <= most_elements && elements * lanes_per_element <= usual_threads;
       ++elements) {
    const i64 busy = elements * lanes_per_element;
    const auto threads = static_cast<double>(std::max(round_up(busy, target.warp_lanes), fewest_threads));
    const double score = static_cast<double>(busy) / threads - threads * price_of_thread;
    if (score > best_score) std::tie(best, best_score) = std::pair(elements, score);
  }
  return best;
}

/// Whether a contraction takes its coefficients from memory, a load for each multiplication, and not from a
/// table.
bool loads_coefficients(Tensor tensor, const AxisRoles& roles) {
  return is_reduction(tensor) && !roles.reused.empty() &&
         std::ranges::none_of(operands_of(tensor), passes::is_table);
}

/// Whether the stage waits for several arrays in global memory at each point, and has the registers to spare
/// for keeping many loads in flight.
bool streams(const Stage& stage, const passes::Kernel& kernel) {
  constexpr i64 fewest_streams = 4, most_values_held = 40;
  const auto is_stream = [&](Expr read) {
    return kernel.sources.contains(read->tensor) && read->variables.size() == stage.tensor->domain.size();
  };
  const auto is_local = [&](Tensor operand) { return kernel.computes(operand); };
  const i64 held = stage.layout.count(Place::Register) *
                   std::max<i64>(std::ranges::count_if(operands_of(stage.tensor), is_local), 1);
  return !stage.tensor->body->reduces && !is_transform(stage.tensor) && held <= most_values_held &&
         std::ranges::count_if(reads_of(stage.tensor), is_stream) >= fewest_streams;
}

/// Whether a thread slides a stencil along a long line of its own, through global memory.
bool slides_stencil(Tensor tensor, const Axes& unrolled, const passes::Kernel& kernel) {
  constexpr i64 shortest_line = 16, fewest_points = 3;
  if (unrolled.size() != 1 || extent_of(tensor, unrolled[0]) < shortest_line) return false;
  const Expr axis = tensor->graph->axis(unrolled[0], tensor->domain[unrolled[0]]);
  std::map<Tensor, i64> points;
  return std::ranges::any_of(reads_of(tensor), [&](Expr read) {
    return kernel.sources.contains(read->tensor) && depends_on(read, axis) &&
           ++points[read->tensor] >= fewest_points;
  });
}

}  // namespace

Schedule in_lines(const passes::Kernel& kernel, const Target& target, const Recipe& recipe,
                  int most_elements) {
  std::vector<AxisRoles> roles;
  std::vector<Axes> lanes;
  bool shares_coefficients = false;
  i64 elements_per_thread = 1;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles& own = roles.emplace_back(AxisRoles::of(tensor, kernel));
    lanes.push_back(without(own.points, own.reused));
    // A loop of varying length waits for memory at each turn, so a thread takes several points through it.
    if (is_reduction(tensor) && !tensor->body->operands[0]->extent)
      lanes.back() = trailing_axes(tensor, lanes.back(), target.warp_lanes, usual_threads);
    shares_coefficients |= loads_coefficients(tensor, own);
    if (lanes.back().empty() && !own.points.empty() && !is_transform(tensor) &&
        extent_of(tensor, own.points.back()) > most_components) {
      // One matrix times a whole element has no lines to share out. So lanes take its rows, and each load of
      // a coefficient serves several elements.
      lanes.back() = {own.points.back()};
      elements_per_thread = std::clamp<i64>(
          most_sums_at_once * extent_of(tensor, own.points.back()) / count_of(tensor, own.reused), 1,
          most_elements_per_thread);
    }
  }
  i64 per_element = lanes_for_reductions(kernel, lanes);
  const bool reduces = per_element > 0;
  bool slides = false;
  for (std::size_t t = 0; t < lanes.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    if (mixes_lines(tensor)) continue;
    lanes[t] = reduces ? lanes_among_contractions(t, kernel, lanes, roles, per_element)
                       : trailing_axes(tensor, lanes[t], target.warp_lanes, usual_threads);
    if (!reduces) per_element = std::max(per_element, std::min(count_of(tensor, lanes[t]), usual_threads));
    slides |= !reduces && slides_stencil(tensor, without(roles[t].points, lanes[t]), kernel);
  }

  Schedule schedule{kernel};
  if (per_element == 1 && !reduces && (widest_entry(kernel) < 8 || !axes_of_far_neighbours(kernel).empty()))
    elements_per_thread = most_elements_per_thread;  // or too few bytes are in flight
  // In two rounds, each load of a coefficient serves two lines of the element.
  const bool has_many_lines = elements_per_thread == 1 && per_element >= 2 * i64{target.warp_lanes};
  const i64 work = recipe.work > 0                                                 ? recipe.work
                   : has_many_lines && shares_coefficients && per_element % 2 == 0 ? 2
                                                                                   : elements_per_thread;
  if (has_many_lines) per_element = ceil_div(per_element, work);
  elements_per_thread = has_many_lines || kernel.batch().empty() ? 1 : std::min<i64>(work, most_elements);
  const i64 most_groups =
      std::min<i64>(most_elements / elements_per_thread, std::max<i64>(most_threads / per_element, 1));
  if (recipe.elements > 0 && !kernel.batch().empty())
    schedule.elements =
        static_cast<int>(std::clamp<i64>(recipe.elements / elements_per_thread, 1, most_groups));
  else if (!kernel.batch().empty() && !(has_many_lines && work > 1))
    schedule.elements =
        elements_per_block(per_element, reduces || slides, static_cast<int>(most_groups), target);
  schedule.lanes =
      static_cast<int>(ceil_div(per_element, ceil_div(per_element, most_threads))) * schedule.elements;
  schedule.elements *= static_cast<int>(elements_per_thread);

  for (std::size_t t = 0; t < lanes.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    const Axes unrolled = joined(joined(roles[t].reused, roles[t].components), roles[t].points);
    const i64 rounds = ceil_div(count_of(tensor, lanes[t]) * schedule.elements, schedule.lanes);
    Stage& stage = schedule.stages.emplace_back(
        make_stage(tensor, roles[t], lanes[t], unrolled, rounds, code_budget(kernel, 1)));
    stage.defers_stores = is_reduction(tensor);
  }
  if (reduces &&
      std::ranges::any_of(schedule.stages, [&](const Stage& stage) { return streams(stage, kernel); })) {
    schedule.resident_blocks = blocks_with_many_registers(schedule.lanes, target);
    for (Stage& stage : schedule.stages) stage.defers_stores = true;
  }
  // Such a thread's loads are all that it has in flight, and a compiler that saves registers would keep them
  // few.
  const auto sums_alone = [](Tensor tensor) {
    return is_reduction(tensor) && tensor->body->operands[0]->extent &&
           !passes::is_short_variable(tensor->body->operands[0]);
  };
  if (per_element == 1 && std::ranges::any_of(kernel.tensors, sums_alone) && kernel.batch().size() > 1)
    schedule.resident_blocks = blocks_with_many_registers(schedule.lanes, target);
  if (slides)
    schedule.resident_blocks =
        blocks_with_registers((target.thread_registers + 1) * 21 / 32, schedule.lanes, target);
  return schedule;
}

}  // namespace ricci::schedule
