#include <algorithm>
#include <set>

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
  if (is_transform(tensor)) {
    const Axes others = without(roles.points, roles.reused);
    return others.empty() ? others : Axes{others.back()};
  }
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

/// Whether the place along an axis decides which of two arms loads its data, as at the ends of a stencil.
bool chooses_loads(Tensor tensor, int axis) {
  const Exprs own{tensor->graph->axis(axis, tensor->domain[axis])};
  bool found = false;
  graph::walk({tensor->body}, [&](Expr expr) {
    const Exprs& parts = expr->operands;
    found |= expr->op == Op::Select && parts[0]->variables == own && !parts[0]->reads && parts[1]->reads &&
             parts[2]->reads;
  });
  return found;
}

bool is_constant(Expr expr) { return expr->variability <= graph::Variability::Const; }

template <class Test>
bool has_input_read(const passes::Kernel& kernel, Test test) {
  return std::ranges::any_of(kernel.tensors, [&](Tensor tensor) {
    return std::ranges::any_of(reads_of(tensor), [&](Expr read) {
      return kernel.sources.contains(read->tensor) && !is_constant(read) && test(read);
    });
  });
}

bool is_indirect(Expr read) {
  return std::ranges::any_of(read->subscripts(), [](Expr subscript) {
    return subscript->reads && !is_constant(subscript) && !subscript->variables.empty();
  });
}

/// Whether its points come lane by lane in any style, and its contractions would fill vectors poorly.
bool gathers_short_rows(const passes::Kernel& kernel, int width) {
  i64 longest = 0;
  for (const Tensor tensor : kernel.tensors)
    if (const AxisRoles roles = AxisRoles::of(tensor, kernel); !roles.reused.empty())
      for (const int axis : joined(roles.points, roles.reused))
        longest = std::max(longest, extent_of(tensor, axis));
  if (longest == 0) return false;
  // The fewest points are written out one by one, and so have no axis.
  if (!gathers_points(kernel))
    return longest <= shortest_row && has_input_read(kernel, is_indirect) &&
           std::ranges::any_of(kernel.tensors, [&](Tensor tensor) {
             // With shorter rows it goes across anyway, and is faster without copies and prefetches.
             return count_of(tensor, AxisRoles::of(tensor, kernel).points) >= shortest_row;
           });
  const bool transposes_rows = has_input_read(kernel, [](Expr read) {
    return is_float(read->type) && !is_indirect(read) &&
           passes::local_points(read->variables) >= shortest_row;
  });
  return has_lines(kernel) || longest <= (transposes_rows ? 2 * width : 5 * width / 2);
}

/// Vectors along a packed axis load their operands lane by lane, and vectors across elements do so with what
/// the kernel reads and writes. Whether the first is the greater loss.
bool has_costly_lists(const passes::Kernel& kernel) {
  bool has_lists = false;
  double along_rows = 0, across = 0;
  std::set<Tensor> streams;
  for (const Tensor tensor : kernel.tensors) {
    const Axes points = AxisRoles::of(tensor, kernel).points;
    if (kernel.destinations.contains(tensor)) streams.insert(tensor);
    for (const Expr read : reads_of(tensor)) {
      if (is_constant(read) || points.empty() || read->tensor->rank() == 0) continue;
      if (kernel.sources.contains(read->tensor)) streams.insert(read->tensor);
      const Expr row = tensor->graph->axis(points.back(), tensor->domain[points.back()]);
      const bool is_listed = std::ranges::any_of(read->subscripts(), [&](Expr subscript) {
        return subscript->reads && is_constant(subscript) && depends_on(subscript, row);
      });
      has_lists |= is_listed && kernel.computes(read->tensor);
      if (is_listed || (depends_on(read, row) && !depends_on(read->subscripts().back(), row)))
        along_rows += passes::local_points(read->variables);
    }
  }
  for (const Tensor stream : streams) across += passes::local_points(stream->graph->axes(stream->shape));
  return has_lists && along_rows >= across;
}

/// Whether a long formula costs far less for all the components together than for each alone.
bool shares_work(Tensor tensor, const AxisRoles& roles) {
  constexpr double shortest_formula = 64;
  const double size = size_of_point(tensor, false);
  return !tensor->body->reduces && size >= shortest_formula &&
         2 * size_of_components(tensor, roles) <
             size * static_cast<double>(count_of(tensor, roles.components));
}

/// A few points that share their work are components too.
AxisRoles with_shared_points(Tensor tensor, const AxisRoles& roles, double budget) {
  constexpr i64 most_entries = 16;
  const AxisRoles merged{.components = joined(roles.components, roles.points)};
  return count_of(tensor, merged.components) <= most_entries && shares_work(tensor, merged) &&
                 size_of_components(tensor, merged) <= budget
             ? merged
             : roles;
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
  // In a loop, both arms would be loaded at every point.
  if (!among_contractions && !lanes.empty() && unrolled.empty() && others.size() == 1 &&
      chooses_loads(tensor, others[0]))
    unrolled = others;
  if (is_short_row || gathers(tensor, lanes, unrolled)) budget /= width;
  const i64 rounds = ceil_div(count_of(tensor, lanes), width);
  // Where not all fits, components that share their work go first.
  unrolled = among_contractions && lanes.empty() && shares_work(tensor, roles)
                 ? joined(roles.components, unrolled)
                 : joined(unrolled, roles.components);
  Stage stage = make_stage(tensor, roles, lanes, unrolled, rounds, budget);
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
  const bool may_go_across = (recipe.style == 0 || recipe.style == Recipe::Elements) &&
                             !original.batch().empty() &&
                             std::ranges::all_of(original.tensors, can_vectorise_across_elements);
  const bool copies =
      may_go_across && (gathers_short_rows(original, target.vector_bytes / widest_entry(original)) ||
                        has_costly_lists(original));
  // No axis of a transform stays in lanes from one stage to the next.
  const bool prefers_across =
      copies || (may_go_across && std::ranges::any_of(original.tensors, is_transform));
  const passes::Kernel kernel = copies ? with_input_copies(original, false) : original;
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
    is_dense |= !is_transform(tensor) && is_dense_product(tensor, own) &&
                extent_of(tensor, own.points.back()) > shortest_row &&
                (own.points.size() == 1 || extent_of(tensor, own.points.back()) >
                                               2 * count_of(tensor, without(own.points, own.reused)));
  }

  const bool has_elements = !kernel.batch().empty() && !kernel.tensors[0]->collides && !kernel.sort_count;
  const int lead = recipe.pipeline == 0             ? bytes_in_flight
                   : recipe.pipeline == Recipe::Off ? 0
                                                    : bytes_in_flight << recipe.pipeline >> Recipe::Double;
  if (has_elements && (recipe.style == Recipe::Tiles || (recipe.style == 0 && is_dense && !prefers_across))) {
    Schedule schedule = in_register_blocks(kernel, target, recipe);
    schedule.prefetch_bytes = lead;
    return schedule;
  }
  Schedule schedule{.kernel = kernel, .lanes = target.vector_bytes / widest_entry(kernel)};
  if (!kernel.batch().empty()) {
    const bool goes_across =
        recipe.style == 0 ? prefers_across || longest_row < shortest_row : recipe.style == Recipe::Elements;
    if (goes_across && std::ranges::all_of(kernel.tensors, can_vectorise_across_elements))
      schedule.elements = schedule.lanes;
    // The processor's own prefetcher keeps up with a single row.
    const bool gains = schedule.elements > 1 ? kernel.batch().size() > 1 || prefers_across
                                             : most_points >= fewest_points_prefetched;
    if (gains || recipe.pipeline != 0) schedule.prefetch_bytes = lead;
  }
  const double budget = code_budget(kernel, 2);
  for (std::size_t t = 0; t < rows.size(); ++t) {
    const Tensor tensor = kernel.tensors[t];
    schedule.stages.push_back(
        stage_for(tensor, prefers_across ? with_shared_points(tensor, roles[t], budget) : roles[t],
                  schedule.elements > 1 ? Axes{} : rows[t], schedule.lanes, contracts, budget));
  }
  return schedule;
}

}  // namespace ricci::schedule
