#include "schedule/choose.hpp"

#include <algorithm>

#include "graph/rewrite.hpp"
#include "schedule/even_odd.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 most_accumulators = 32;
constexpr i64 most_copies = 128;
// These bound the time that the target's compiler takes.
constexpr double most_operations_in_kernel = 48000;
constexpr double most_operations_in_stage = 6000;
constexpr double most_operations_in_sums = 128;
constexpr i64 shortest_even_odd = 5;

i64 largest_divisor(i64 number, i64 most) {
  i64 divisor = std::clamp<i64>(most, 1, number);
  while (number % divisor != 0) --divisor;
  return divisor;
}

}  // namespace

int widest_entry(const passes::Kernel& kernel) {
  int widest = 4;
  for (const Tensor tensor : kernel.tensors) {
    widest = std::max(widest, size_of(tensor->type));
    walk(expressions_of(tensor), [&](Expr expr) {
      if (is_float(expr->type)) widest = std::max(widest, size_of(expr->type));
    });
  }
  return widest;
}

bool gathers_points(const passes::Kernel& kernel) {
  const auto is_index_of_point = [](Expr subscript) {
    return subscript->reads && subscript->variability > graph::Variability::Const &&
           std::ranges::any_of(subscript->variables, passes::is_short_variable);
  };
  return std::ranges::any_of(kernel.tensors, [&](Tensor tensor) {
    return std::ranges::any_of(reads_of(tensor), [&](Expr read) {
      return kernel.sources.contains(read->tensor) &&
             std::ranges::any_of(read->subscripts(), is_index_of_point);
    });
  });
}

bool has_lines(const passes::Kernel& kernel) {
  const auto contracts_lines = [&](Tensor tensor) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    return roles.reused.empty() || !without(roles.points, roles.reused).empty();
  };
  return std::ranges::all_of(kernel.tensors, contracts_lines);
}

double code_budget(const passes::Kernel& kernel, int versions) {
  return std::min(most_operations_in_stage,
                  most_operations_in_kernel / static_cast<double>(kernel.tensors.size()) / versions);
}

Stage make_stage(Tensor tensor, const AxisRoles& roles, const Axes& lanes, const Axes& unrolled, i64 rounds,
                 double budget) {
  Stage stage{tensor};
  const double size_unrolled = size_of_point(tensor, true), size_rolled = size_of_point(tensor, false);
  const double whole = size_of_components(tensor, roles);
  const bool shares_work =
      !tensor->body->reduces && whole <= budget && without(roles.components, unrolled).empty();
  const double size_of_copy =
      shares_work ? whole / static_cast<double>(count_of(tensor, roles.components)) : size_rolled;
  // Rounds that share the coefficients of their rows go through the sum together, in one loop.
  const bool shares_rows = rounds > 1 && !lanes.empty() &&
                           std::ranges::count(roles.reused, lanes.back()) > 0 &&
                           without(roles.points, roles.reused).empty();
  stage.unrolls_sums =
      !shares_rows && size_unrolled > size_rolled && size_unrolled - size_rolled <= most_operations_in_sums &&
      size_unrolled * static_cast<double>(std::min(count_of(tensor, roles.reused), most_accumulators)) <=
          budget;
  i64 room = std::min(is_reduction(tensor) ? most_accumulators : most_copies,
                      static_cast<i64>(budget / (stage.unrolls_sums ? size_unrolled : size_of_copy)));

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
  stage.even_odd = gains_from_even_odd(stage);
  return stage;
}

Stage in_memory_order(Tensor tensor, const Schedule& schedule) {
  const AxisRoles roles = AxisRoles::of(tensor, schedule.kernel);
  const std::vector<bool> batch = passes::batch_axes(tensor);
  Axes leading, trailing;
  for (const int axis : joined(roles.components, roles.points))
    (std::find(batch.begin() + axis, batch.end(), true) != batch.end() ? leading : trailing).push_back(axis);
  const bool fills_lanes = count_of(tensor, trailing) * schedule.elements >= schedule.lanes;
  const i64 rounds = ceil_div(count_of(tensor, trailing) * schedule.elements, schedule.lanes);
  Stage stage =
      make_stage(tensor, roles, {}, fills_lanes ? leading : Axes{}, rounds, code_budget(schedule.kernel, 1));
  std::vector<Digit>& digits = stage.layout.digits;
  std::erase_if(digits, [&](const Digit& digit) {
    return !fills_lanes || std::ranges::count(trailing, digit.axis) > 0;
  });
  if (!fills_lanes && !leading.empty()) {
    for (const int axis : leading) digits.push_back({axis, extent_of(tensor, axis), Place::Lane});
    if (schedule.elements > 1) digits.push_back({element_axis, schedule.elements, Place::Lane});
    stage.layout.loops_rounds = count_of(tensor, leading) > most_accumulators;
  }
  for (const int axis : trailing) digits.push_back({axis, extent_of(tensor, axis), Place::Lane});
  stage.even_odd = false;
  return stage;
}

bool gains_from_even_odd(const Stage& stage) {
  const auto product = MirroredProduct::match(stage.tensor);
  return product && stage.unrolls_sums &&
         stage.layout.is_in_registers(static_cast<int>(product->row->value.bits)) &&
         product->column->extent->value.bits >= shortest_even_odd && product->density() > 0.6;
}

Schedule choose(const passes::Kernel& kernel, const Target& target, const Recipe& recipe, int most_elements) {
  return target.is_gpu() ? choose_for_gpu(kernel, target, recipe, most_elements)
                         : choose_for_cpu(kernel, target, recipe);
}

}  // namespace ricci::schedule
