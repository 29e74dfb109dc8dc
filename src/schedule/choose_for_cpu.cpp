#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"
#include "schedule/staging.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 shortest_row = 4;

/// The axes that vectors would run along inside an element. Among contractions that is the last alone, so
/// that all stages agree; otherwise as many as lie one after another in memory.
Axes row_of(Tensor tensor, const AxisRoles& roles, bool among_contractions) {
  if (roles.points.empty()) return {};
  const bool flattens = !among_contractions || extent_of(tensor, roles.points.back()) < shortest_row;
  const auto row =
      std::span(roles.points).last(std::max<std::size_t>(flattens ? contiguous_axes(tensor, roles) : 1, 1));
  const bool is_uniform = std::ranges::all_of(row, [&](int axis) { return can_vectorise(tensor, axis); });
  return is_uniform ? Axes(row.begin(), row.end()) : Axes{};
}

bool can_vectorise_across_elements(Tensor tensor) {
  const std::vector<bool> batch = passes::batch_axes(tensor);
  for (int axis = 0; axis < std::ssize(batch); ++axis)
    if (batch[axis] && !can_vectorise(tensor, axis)) return false;
  return true;
}

/// Whether the copies along `unrolled` each load entries one by one, which takes code for every lane.
bool gathers(Tensor tensor, const Axes& lanes, const Axes& unrolled) {
  const Exprs axes = tensor->graph->axes(tensor->domain);
  return !lanes.empty() && std::ranges::any_of(reads_of(tensor), [&](Expr read) {
    const auto varies = [&](int axis) { return depends_on(read, axes[axis]); };
    return read->tensor->rank() > 0 && varies(lanes.back()) && std::ranges::any_of(unrolled, varies) &&
           !depends_on(read->subscripts().back(), axes[lanes.back()]);
  });
}

/// Whether a read stops short of a row's end. In rounds that are written out, only a few then need a mask.
bool reads_up_to_an_edge(Tensor tensor, const Axes& lanes) {
  return !lanes.empty() && std::ranges::any_of(reads_of(tensor), [&](Expr read) {
    return read->op == Op::Read && !read->guard()->reads &&
           read->guard()->variables == Exprs{tensor->graph->axis(lanes.back(), tensor->domain[lanes.back()])};
  });
}

/// Written out, a long minimum or maximum is a chain of selections, each of which takes GCC tens of
/// milliseconds.
bool has_long_extreme(Tensor tensor) {
  constexpr i64 longest_chain = 8;
  bool found = false;
  graph::walk(expressions_of(tensor), [&](Expr expr) {
    found |= can_unroll(expr) && (expr->combine == Op::Min || expr->combine == Op::Max) &&
             expr->operands[1]->value.bits > longest_chain;
  });
  return found;
}

Stage stage_for(Tensor tensor, const AxisRoles& roles, const Axes& lanes, int width, bool among_contractions,
                double budget) {
  Axes unrolled = without(roles.reused, lanes);
  const Axes others = without(roles.points, lanes);
  // Independent sums hide each other's latency, so a second axis goes in registers even where nothing is
  // reused.
  if (among_contractions && without(unrolled, roles.components).empty() && !others.empty())
    unrolled.push_back(others.back());
  // The few entries of a short row are components too. Written out, they share their loads, and each is
  // chosen from a list at compile time.
  const bool is_short_row =
      !among_contractions && lanes.empty() && !others.empty() && count_of(tensor, others) < shortest_row;
  if (is_short_row) unrolled = others;
  if (is_short_row || gathers(tensor, lanes, unrolled)) budget /= width;
  const i64 rounds = ceil_div(count_of(tensor, lanes), width);
  Stage stage = make_stage(tensor, roles, lanes, joined(unrolled, roles.components), rounds, budget);
  if (has_long_extreme(tensor)) stage.unrolls_sums = false;
  // Failing a second axis, the rounds are the independent sums.
  if (rounds > 1 && !(others.empty() && (tensor->body->reduces || reads_up_to_an_edge(tensor, lanes))))
    stage.layout.loops_rounds = true;
  return stage;
}

}  // namespace

Schedule choose_for_cpu(const passes::Kernel& original, const Target& target, const Recipe& recipe) {
  // Points that come lane by lane may as well go to different elements, whose rows then waste no lanes. What
  // else those read is transposed once, by a copy.
  const auto is_contraction = [&](Tensor tensor) { return !AxisRoles::of(tensor, original).reused.empty(); };
  const bool gathers_across = (recipe.style == 0 || recipe.style == Recipe::Elements) &&
                              gathers_points(original) && has_lines(original) &&
                              std::ranges::any_of(original.tensors, is_contraction) &&
                              std::ranges::all_of(original.tensors, can_vectorise_across_elements);
  const passes::Kernel kernel = gathers_across ? with_input_copies(original, false) : original;
  constexpr i64 fewest_points_prefetched = 16;
  constexpr int bytes_in_flight = 8192;  // a core's bandwidth times the latency of memory, with some to spare
  const bool contracts = std::ranges::any_of(kernel.tensors, is_reduction);
  std::vector<AxisRoles> roles;
  std::vector<Axes> rows;
  i64 longest_row = 1, most_points = 1;
  bool is_dense = false;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles& own = roles.emplace_back(AxisRoles::of(tensor, kernel));
    longest_row = std::max(longest_row, count_of(tensor, rows.emplace_back(row_of(tensor, own, contracts))));
    most_points = std::max(most_points, count_of(tensor, own.points));
    // With lines, an element shares each load of the matrix within itself.
    is_dense |= is_dense_product(tensor, own) && extent_of(tensor, own.points.back()) > shortest_row &&
                (own.points.size() == 1 || extent_of(tensor, own.points.back()) >
                                               2 * count_of(tensor, without(own.points, own.reused)));
  }

  const bool has_elements = !kernel.batch().empty() && !kernel.tensors[0]->collides && !kernel.sort_count;
  const int lead = recipe.pipeline == 0             ? bytes_in_flight
                   : recipe.pipeline == Recipe::Off ? 0
                                                    : bytes_in_flight << recipe.pipeline >> Recipe::Double;
  if (has_elements && (recipe.style == Recipe::Tiles || (recipe.style == 0 && is_dense && !gathers_across))) {
    Schedule schedule = in_register_blocks(kernel, target, recipe);
    schedule.prefetch_bytes = lead;
    return schedule;
  }
  Schedule schedule{.kernel = kernel, .lanes = target.vector_bytes / widest_entry(kernel)};
  if (!kernel.batch().empty()) {
    const bool goes_across =
        recipe.style == 0 ? gathers_across || longest_row < shortest_row : recipe.style == Recipe::Elements;
    if (goes_across && std::ranges::all_of(kernel.tensors, can_vectorise_across_elements))
      schedule.elements = schedule.lanes;
    // The processor's own prefetcher keeps up with a single row.
    const bool gains = schedule.elements > 1 ? kernel.batch().size() > 1 || gathers_across
                                             : most_points >= fewest_points_prefetched;
    if (gains || recipe.pipeline != 0) schedule.prefetch_bytes = lead;
  }
  for (std::size_t t = 0; t < rows.size(); ++t)
    schedule.stages.push_back(stage_for(kernel.tensors[t], roles[t], schedule.elements > 1 ? Axes{} : rows[t],
                                        schedule.lanes, contracts, code_budget(kernel, 2)));
  return schedule;
}

}  // namespace ricci::schedule
