// The untuned schedule. A contraction keeps in registers the axes along which it uses its data again, so that
// each coefficient is the same for all lanes. Everything else lies as memory does, with the last axes across
// lanes.
#include <algorithm>
#include <bit>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/axis_roles.hpp"
#include "schedule/even_odd.hpp"
#include "schedule/schedule.hpp"

namespace ricci::schedule {
namespace {

using Axes = std::vector<int>;

constexpr i64 most_accumulators = 32;
constexpr i64 most_copies = 128;
constexpr double most_operations = 6000;  // in the unrolled code of one stage
constexpr double most_operations_in_sums = 400;
constexpr i64 shortest_even_odd = 5;

Axes without(Axes axes, const Axes& unwanted) {
  std::erase_if(axes, [&](int axis) { return std::ranges::count(unwanted, axis) > 0; });
  return axes;
}

Axes joined(Axes first, const Axes& second) {
  for (const int axis : without(second, first)) first.push_back(axis);
  return first;
}

i64 largest_divisor(i64 number, i64 most) {
  i64 divisor = std::clamp<i64>(most, 1, number);
  while (number % divisor != 0) --divisor;
  return divisor;
}

/// Puts `lanes` across lanes, as much of `unrolled` in registers as the code's size allows, and the rest in
/// loops.
Stage make_stage(Tensor tensor, const AxisRoles& roles, const Axes& lanes, const Axes& unrolled, i64 rounds) {
  Stage stage{tensor};
  const double size_unrolled = size_of_point(tensor, true), size_rolled = size_of_point(tensor, false);
  stage.unrolls_sums = size_unrolled > size_rolled && size_unrolled - size_rolled <= most_operations_in_sums;
  i64 room = std::min(roles.reused.empty() ? most_copies : most_accumulators,
                      static_cast<i64>(most_operations / (stage.unrolls_sums ? size_unrolled : size_rolled)));

  std::vector<i64> copies(tensor->domain.size(), 1);
  for (const int axis : without(unrolled, lanes)) {
    copies[axis] = largest_divisor(extent_of(tensor, axis), room);
    room /= copies[axis];
  }
  stage.layout.loops_rounds = rounds > std::max<i64>(room, 1);
  // Components come last, so that the values that they share are done with before the next point's are
  // loaded.
  for (const int axis : joined(roles.points, roles.components)) {
    const i64 extent = extent_of(tensor, axis);
    const Place place = std::ranges::count(lanes, axis) > 0 ? Place::Lane : Place::Serial;
    if (extent > copies[axis]) stage.layout.digits.push_back({axis, extent / copies[axis], place});
    if (copies[axis] > 1) stage.layout.digits.push_back({axis, copies[axis], Place::Register});
  }
  if (const auto product = MirroredProduct::match(tensor); product && stage.unrolls_sums)
    stage.even_odd = stage.layout.is_in_registers(static_cast<int>(product->row->value.bits)) &&
                     product->column->extent->value.bits >= shortest_even_odd && product->density() > 0.6;
  return stage;
}

// The fewest elements that give a block two warps or more, and leave few of their lanes idle.
int elements_per_block(i64 lanes_per_element, i64 fewest_threads, int most_elements, const Target& target) {
  constexpr i64 most_threads = 256;
  int best = 1;
  double best_score = 0;
  for (int elements = 1; elements <= most_elements && elements * lanes_per_element <= most_threads;
       ++elements) {
    const auto threads = static_cast<double>(elements * lanes_per_element);
    const auto paid_for = static_cast<double>(
        std::max(round_up(elements * lanes_per_element, target.warp_lanes), fewest_threads));
    const double score = threads / paid_for - paid_for / 2000;
    if (score > best_score) std::tie(best, best_score) = std::pair(elements, score);
  }
  return best;
}

Schedule choose_for_gpu(const passes::Kernel& kernel, const Target& target, int most_elements) {
  constexpr i64 usual_threads = 256, most_threads = 512, sector_bytes = 32;
  std::vector<AxisRoles> roles;
  std::vector<Axes> lanes;
  i64 wanted = 0;
  for (const Tensor tensor : kernel.tensors) {
    roles.push_back(AxisRoles::of(tensor));
    lanes.push_back(without(roles.back().points, roles.back().reused));
    if (tensor->body->op == Op::Reduce) wanted = std::max(wanted, count_of(tensor, lanes.back()));
  }
  for (std::size_t t = 0; t < kernel.tensors.size(); ++t)
    if (kernel.tensors[t]->body->reduces && kernel.tensors[t]->body->op != Op::Reduce && wanted > 0)
      wanted = std::max(wanted, std::min(count_of(kernel.tensors[t], lanes[t]), usual_threads));

  const bool is_pointwise = wanted == 0;
  i64 per_element = wanted;
  for (std::size_t t = 0; t < kernel.tensors.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    if (tensor->body->op == Op::Reduce) continue;
    // As many trailing axes as there are lanes for; if that leaves them idle or scattered, all axes in
    // rounds.
    const i64 available = is_pointwise ? usual_threads : wanted;
    std::span<const int> trailing = lanes[t];
    while (count_of(tensor, trailing) > available) trailing = trailing.subspan(1);
    const i64 count = count_of(tensor, trailing);
    if (count * (is_pointwise ? 8 : 3) >= available && count * size_of(tensor->type) >= sector_bytes)
      lanes[t] = Axes(trailing.begin(), trailing.end());
    if (is_pointwise)
      per_element = std::max(per_element, std::min(count_of(tensor, lanes[t]), usual_threads));
  }

  Schedule schedule;
  if (!kernel.batch().empty())
    schedule.elements =
        elements_per_block(per_element, (is_pointwise ? 8 : 2) * target.warp_lanes, most_elements, target);
  schedule.lanes =
      static_cast<int>(ceil_div(per_element, ceil_div(per_element, most_threads))) * schedule.elements;
  for (std::size_t t = 0; t < kernel.tensors.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    const Axes unrolled = joined(joined(roles[t].reused, roles[t].components), roles[t].points);
    const i64 rounds = ceil_div(count_of(tensor, lanes[t]) * schedule.elements, schedule.lanes);
    schedule.stages.push_back(make_stage(tensor, roles[t], lanes[t], unrolled, rounds));
  }
  return schedule;
}

int vector_lanes(const passes::Kernel& kernel, const Target& target) {
  int widest = 4;
  for (const Tensor tensor : kernel.tensors) {
    widest = std::max(widest, size_of(tensor->type));
    walk(expressions_of(tensor), [&](Expr expr) {
      if (is_float(expr->type)) widest = std::max(widest, size_of(expr->type));
    });
  }
  return target.vector_bytes / widest;
}

Schedule choose_for_cpu(const passes::Kernel& kernel, const Target& target) {
  constexpr i64 shortest_vector = 4, prefetch_points = 256;
  Schedule schedule{.lanes = vector_lanes(kernel, target)};
  std::vector<AxisRoles> roles;
  bool across_elements = !kernel.batch().empty(), contracts = false;
  i64 most_points = 1;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles& own = roles.emplace_back(AxisRoles::of(tensor));
    const auto row =
        std::span(own.points)
            .last(std::min(std::max<std::size_t>(contiguous_axes(tensor, own), 1), own.points.size()));
    if (count_of(tensor, row) >= shortest_vector) across_elements = false;
    const std::vector<bool> batch = passes::batch_axes(tensor);
    for (int axis = 0; axis < static_cast<int>(batch.size()); ++axis)
      if (batch[axis] && !can_vectorise(tensor, axis)) across_elements = false;
    contracts |= tensor->body->op == Op::Reduce;
    most_points = std::max(most_points, count_of(tensor, own.points));
  }
  if (across_elements)
    schedule.elements = schedule.lanes;
  else if (!kernel.batch().empty() && most_points >= 16)
    schedule.prefetch_distance = static_cast<int>(ceil_div(prefetch_points, most_points));

  for (std::size_t t = 0; t < kernel.tensors.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    const AxisRoles& own = roles[t];
    Axes lanes;
    if (!across_elements && !own.points.empty()) {
      const bool flattens = !contracts || extent_of(tensor, own.points.back()) < shortest_vector;
      const auto last =
          std::span(own.points).last(std::max<std::size_t>(flattens ? contiguous_axes(tensor, own) : 1, 1));
      if (std::ranges::all_of(last, [&](int axis) { return can_vectorise(tensor, axis); }))
        lanes.assign(last.begin(), last.end());
    }
    // Independent sums hide each other's latency, so a second axis goes in registers even where nothing is
    // reused.
    Axes unrolled = without(own.reused, lanes);
    const Axes others = without(own.points, lanes);
    if (contracts && without(unrolled, own.components).empty() && !others.empty())
      unrolled.push_back(others.back());
    const i64 rounds = ceil_div(count_of(tensor, lanes), schedule.lanes);
    Stage stage = make_stage(tensor, own, lanes, joined(unrolled, own.components), rounds);
    const bool has_one_long_sum = others.empty() && tensor->body->reduces;
    if (rounds > 1 && !has_one_long_sum) stage.layout.loops_rounds = true;
    schedule.stages.push_back(std::move(stage));
  }
  return schedule;
}

}  // namespace

Schedule choose(const passes::Kernel& kernel, const Target& target, int most_elements) {
  return target.is_gpu() ? choose_for_gpu(kernel, target, most_elements) : choose_for_cpu(kernel, target);
}

}  // namespace ricci::schedule
