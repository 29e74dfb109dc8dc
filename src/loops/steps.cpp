#include "loops/steps.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/staging.hpp"
#include "support/fail.hpp"

namespace ricci::loops {

using schedule::Layout;
using schedule::Place;
using schedule::Step;
using schedule::Task;

namespace {

bool has_task(const Step& step, const std::function<bool(const Task&)>& test) {
  return std::ranges::any_of(step.waves, [&](const auto& wave) { return std::ranges::any_of(wave, test); });
}

/// Tensor cores give a lane many points, so a value is computed only when a store needs it. That must not be
/// in a loop, which some lanes of the warp may have left.
bool is_lazy(const Step& step) {
  return has_task(step, &Task::uses_mma) && !has_task(step, [](const Task& task) {
           return task.uses_mma ? !task.unrolls_sums || task.tensor->base
                                : std::ranges::any_of(expressions_of(task.expanded),
                                                      [](Expr expr) { return expr->reduces; });
         });
}

}  // namespace

StepWriter::StepWriter(Builder& builder, MemoryMap& memory, const schedule::Schedule& schedule,
                       const schedule::Arrangement& arrangement, const Target& target)
    : builder_(builder),
      memory_(memory),
      kernel_(schedule.kernel),
      schedule_(schedule),
      arrangement_(arrangement),
      target_(target) {
  for (const Step& step : arrangement.steps)
    for (const auto& wave : step.waves)
      for (const Task& task : wave) {
        tasks_[task.tensor] = &task;
        if (wave.size() == 1 && schedule::copies_out(task.tensor, kernel_)) last_copies_.insert(task.tensor);
        for (const schedule::LocalRead& local : task.local_reads) last_copies_.erase(local.read->tensor);
      }
}

void StepWriter::fetch(const Elements& elements, Expr thread) {
  elements_ = elements;
  for (const Step& step : arrangement_.steps)
    if (step.fetches_ahead()) write_for_threads(step, thread);
  registers_.clear();
}

void StepWriter::write(const Elements& elements, Expr thread) {
  elements_ = elements;
  registers_.clear();
  for (const Step& step : arrangement_.steps) {
    if (step.fetches_ahead()) continue;
    if (step.follows_barrier || schedule_.depth_first)
      builder_.emit({.kind = step.follows_barrier ? Instruction::Kind::Barrier : Instruction::Kind::Fence});
    std::string names;
    for (const auto& wave : step.waves)
      for (const Task& task : wave) names += (names.empty() ? "" : ", ") + label(task.tensor);
    builder_.comment(names);
    if (thread)
      write_for_threads(step, thread);
    else
      write_for_vectors(step);
    std::erase_if(registers_, [&](const auto& entry) {
      return !tasks_.at(std::get<Tensor>(entry.first))->outlives_step;
    });
  }
}

void StepWriter::repeat(i64 count, const std::function<void(Expr)>& body) {
  graph::Graph& graph = *kernel_.tensors[0]->graph;
  if (count <= 0) return;
  if (count == 1) return body(graph.integer(0));
  const Expr turn = graph.index(graph.integer(count));
  builder_.loop(turn, graph.integer(0), turn->extent, [&] { body(turn); });
}

bool StepWriter::is_mere_copy(const Task& task) const {
  return task.fetches_ahead || last_copies_.contains(task.tensor);
}

bool StepWriter::guards_whole_rounds(const Layout& layout) const {
  return layout.cover(schedule::element_axis) == 1 && !elements_.stand_in;
}

StepWriter::Round StepWriter::make_round(const Layout& layout, Expr lane, Expr number) const {
  graph::Graph& graph = *lane->graph;
  const Expr group = elements_.count == layout.cover(schedule::element_axis)
                         ? graph.integer(0)
                         : floor_div(number, layout.count(Place::Lane));
  const Expr is_used = less(number, graph.integer(layout.lanes_for(elements_.count)));
  return {lane, number, group,
          guards_whole_rounds(layout) ? both(is_used, elements_.exists(group)) : is_used};
}

void StepWriter::write_for_threads(const Step& step, Expr thread) {
  const Layout& layout = step.layout();
  const i64 count = ceil_div(layout.lanes_for(elements_.count), schedule_.lanes);
  repeat(layout.loops_rounds ? count : 1, [&](Expr first) {
    std::vector<Round> rounds;
    for (i64 r = 0; r < (layout.loops_rounds ? 1 : count); ++r)
      rounds.push_back(make_round(layout, thread, (first + r) * schedule_.lanes + thread));
    // Idle warps skip a single round altogether. Several rounds are masked, so that their loads overlap, and
    // so is one that needs every lane of a warp.
    const Expr always = thread->graph->boolean(true);
    const bool skips = rounds.size() == 1 && !has_task(step, &Task::uses_mma);
    builder_.when(skips ? std::exchange(rounds[0].active, always) : always, [&] {
      Exprs kept;
      repeat(layout.count(Place::Serial), [&](Expr turn) { kept = write_waves(step, rounds, turn); });
      return kept;
    });
  });
}

void StepWriter::write_for_vectors(const Step& step) {
  const Layout& layout = step.layout();
  const int width = schedule_.lanes;
  const i64 total = layout.lanes_for(elements_.count), whole = total / width;
  const int rest = static_cast<int>(total % width);
  const Expr lane = builder_.lanes(width, width);
  const Expr last_lane = builder_.lanes(static_cast<int>(std::bit_ceil<unsigned>(rest)), std::max(rest, 1));
  const auto write_whole_vectors = [&](Expr turn) {
    repeat(layout.loops_rounds ? whole : std::min<i64>(whole, 1), [&](Expr first) {
      std::vector<Round> rounds;
      for (i64 r = 0; r < (layout.loops_rounds ? 1 : whole); ++r)
        rounds.push_back(make_round(layout, lane, (first + r) * width + lane));
      write_waves(step, rounds, turn);
    });
  };
  repeat(layout.count(Place::Serial), [&](Expr turn) {
    if (rest == 0) return write_whole_vectors(turn);
    // Coefficients are loaded again for the last, narrower, vector. To keep them would be to spill them.
    builder_.append(builder_.capture([&] { write_whole_vectors(turn); }));
    if (whole > 0) builder_.emit({.kind = Instruction::Kind::Fence});
    write_waves(step, {make_round(layout, last_lane, last_lane + whole * width)}, turn);
  });
}

Exprs StepWriter::write_waves(const Step& step, const std::vector<Round>& rounds, Expr turn) {
  Exprs kept;
  const bool is_on_demand = is_lazy(step);
  for (const auto& wave : step.waves) {
    const std::vector<Point> points = points_of(wave[0], rounds, turn);
    const Exprs sums = wave[0].uses_mma ? multiply_tiles(wave[0], points) : Exprs(points.size());
    std::vector<std::vector<Results>> results(points.size());
    Exprs all;
    for (std::size_t p = 0; p < points.size(); ++p)
      for (const Task& task : wave) {
        all.push_back(results[p].emplace_back(compute(task, points[p], sums[p])).value);
        if (task.outlives_step) kept.push_back(all.back());
      }
    const auto is_stored = [&](const Task& task) {
      return arrangement_.arrays.contains(task.tensor) || kernel_.destinations.contains(task.tensor);
    };
    if (is_on_demand && std::ranges::none_of(wave, is_stored)) continue;
    builder_.share_loops(all);
    const bool needs_values = !wave[0].tensor->collides && !wave[0].fetches_ahead;
    if (wave.back().defers_stores && needs_values) {
      for (const std::vector<Results>& point : results)
        for (const Results& result : point)
          if (result.guard->reads) builder_.value(result.guard);
      for (const Expr value : all) builder_.value(value);
    }
    for (std::size_t p = 0; p < points.size(); ++p) {
      for (const Results& result : results[p])
        if (needs_values) builder_.value(result.value);
      for (std::size_t t = 0; t < wave.size(); ++t) store(wave[t], points[p], results[p][t]);
    }
  }
  return kept;
}

std::vector<StepWriter::Point> StepWriter::points_of(const Task& task, const std::vector<Round>& rounds,
                                                     Expr turn) const {
  std::vector<Point> points;
  // Rounds share a contraction's coefficients, and so are innermost. In a mere copy it is the copies of a
  // round that share something: its guard.
  const bool is_copy = is_mere_copy(task);
  const i64 copies = task.layout.count(Place::Register), count = std::ssize(rounds);
  for (i64 p = 0; p < copies * count; ++p) {
    const Round& round = rounds[is_copy ? p / copies : p % count];
    Point point =
        point_of(task, round, task.layout.digit_values(round.number, turn, is_copy ? p % copies : p / count));
    if (!is_false(point.active)) points.push_back(std::move(point));
  }
  return points;
}

StepWriter::Point StepWriter::point_of(const Task& task, const Round& round, Exprs digits,
                                       std::optional<int> ignored_axis) const {
  using schedule::element_axis;
  const Layout& layout = task.layout;
  const Expr zero = round.lane->graph->integer(0);
  Point point{round, std::move(digits)};
  point.slot = layout.coordinate(element_axis, point.digits, round.group * layout.cover(element_axis));
  // A store or a fetch takes its guard for nothing, and then has simpler addresses.
  const bool skips = !elements_.stand_in || is_mere_copy(task);
  point.element = skips ? point.slot : elements_.stand_in(point.slot);
  point.active = point.present = skips && !guards_whole_rounds(layout) && ignored_axis != element_axis
                                     ? both(round.active, elements_.exists(point.slot))
                                     : round.active;

  const std::vector<bool> batch = passes::batch_axes(task.tensor);
  const Exprs element = elements_.coordinates(point.element);
  const auto part = kernel_.part_axes.find(task.tensor);
  for (int axis = 0, next = 0; axis < std::ssize(batch); ++axis) {
    if (part != kernel_.part_axes.end() && part->second == axis) {
      point.coordinates.push_back(elements_.part);
      continue;
    }
    point.coordinates.push_back(batch[axis] ? element[next++] : layout.coordinate(axis, point.digits, zero));
    const Expr extent = task.tensor->domain[axis];
    if (!batch[axis] && axis != ignored_axis && layout.cover(axis) != constant(extent))
      point.active = both(point.active, less(point.coordinates.back(), extent));
  }
  return point;
}

StepWriter::RegisterKey StepWriter::register_key(Tensor tensor, std::span<const Expr> subscripts,
                                                 const Point& point) {
  const std::vector<bool> batch = passes::batch_axes(tensor);
  Exprs local;
  for (std::size_t axis = 0; axis < batch.size(); ++axis)
    if (!batch[axis]) local.push_back(subscripts[axis]);
  return {tensor, std::move(local), point.slot, point.round.number};
}

StepWriter::Results StepWriter::compute(const Task& task, const Point& point, Expr sum) {
  const Tensor tensor = task.expanded;
  graph::Substitution at_point(tensor->graph->axes(tensor->domain), point.coordinates, point.active);
  graph::Rewriter in_memory([&](Expr expr) { return expr->tensor ? resolve(expr, task, point) : expr; });
  Results results{sum ? sum : in_memory(at_point(tensor->body)), point.active, point.coordinates};
  if (tensor->base) {
    results.guard = both(point.active, in_memory(at_point(tensor->guard)));
    results.subscripts.clear();
    for (const Expr target : tensor->targets) results.subscripts.push_back(in_memory(at_point(target)));
  } else if (!task.fetches_ahead) {
    results.value = builder_.sealed(results.value, task.tensor);
    registers_[register_key(task.tensor, point.coordinates, point)] = results.value;
  }
  return results;
}

Expr StepWriter::resolve(Expr read, const Task& task, const Point& point) {
  const Tensor tensor = read->tensor;
  const Exprs& operands = read->operands;
  const auto source = kernel_.sources.find(tensor);
  if (read->op == Op::Search) {
    const Tensor keys = passes::is_table(tensor)
                            ? memory_.table_array(tensor, false)
                            : memory_.global(source->second, tensor, {operands.data(), 1}).array;
    return search(keys, operands[0], operands[1], operands[2]);
  }
  if (passes::is_table(tensor)) return memory_.table_entry(read, point.round.lane);
  if (source != kernel_.sources.end()) {
    if (!task.tensor->body->reduces) prefetch(source->second, tensor, read->subscripts(), point);
    return resolve_global(read, source->second, point);
  }

  if (share_loops(task.layout, tasks_.at(tensor)->layout))
    if (const auto held = registers_.find(register_key(tensor, read->subscripts(), point));
        held != registers_.end())
      return in_place_of(read, held->second);
  ensure(arrangement_.arrays.contains(tensor), "a value is neither in a register nor in local memory");
  const Address address =
      memory_.local(tensor, arrangement_.arrays.at(tensor), read->subscripts(),
                    tasks_.at(tensor)->fetches_ahead ? point.element : point.slot, elements_.buffer);
  const bool is_inside =
      std::ranges::equal(read->subscripts(), tensor->shape, [](Expr subscript, Expr extent) {
        return !passes::is_short(extent) || is_true(in_range(subscript, extent));
      });
  // Where spare slots have stand-ins, only what is fetched ahead has gaps.
  const bool is_whole = elements_.stand_in && !tasks_.at(tensor)->fetches_ahead;
  if (is_inside)
    return in_place_of(
        read, graph::read(address.array, {address.place}, is_whole ? point.round.active : point.present));
  return graph::read(address.array, {address.place}, both(point.present, read->guard()));
}

Expr StepWriter::resolve_global(Expr read, passes::Storage storage, const Point& point) {
  if (memory_.is_by_value(storage)) {
    builder_.bind(read, {runtime::Operand::Kind::Value, storage.index, storage.detail});
    return read;
  }
  const Address& address =
      global_accesses.emplace_back(memory_.global(storage, read->tensor, read->subscripts()));
  // What is computed from `fixed` data may lie in an output, which need not be packed.
  const bool is_packed = storage.kind != passes::Storage::Kind::Parameter ||
                         read->tensor->kind == graph::TensorNode::Kind::Input;
  if (schedule_.prefetch_bytes > 0 && is_packed && is_integer(read->type) &&
      read->tensor->variability == graph::Variability::Fixed)
    builder_.prefetch_through(address.array, volume(*read->graph, read->tensor->shape));
  // An idle lane must not even look at an entry that another is writing.
  if (kernel_.overwrites(storage))
    return graph::read(address.array, {address.place}, both(point.active, read->guard()));
  // Points that differ only in their padding share what they read for the whole element.
  const auto ignores_padding = [&] {
    const Exprs element = elements_.coordinates(point.element);
    return std::ranges::equal(read->subscripts(), read->tensor->shape, [&](Expr subscript, Expr extent) {
      const auto axis = std::ranges::find(element, subscript);
      return is_true(in_range(subscript, extent)) ||
             (axis != element.end() && kernel_.batch()[axis - element.begin()] == extent);
    });
  };
  const bool loosens = read->guard() == point.active && point.active != point.present && ignores_padding();
  return graph::read(address.array, {address.place}, loosens ? point.present : read->guard());
}

void StepWriter::prefetch(passes::Storage storage, Tensor tensor, std::span<const Expr> subscripts,
                          const Point& point) {
  const Expr lane = point.round.lane, element = prefetches_along;
  if (!element || subscripts.empty() || !depends_on(subscripts.back(), lane)) return;
  const auto [array, place] = memory_.global(storage, tensor, subscripts);
  if (place->reads) return;
  // A vector may straddle two lines.
  for (const i64 end : {i64{0}, lane->range.high}) {
    const Expr next = substitute(place, {element, lane}, {element + 1, lane->graph->integer(end)});
    builder_.emit({.kind = Instruction::Kind::Prefetch,
                   .arguments = {builder_.value(next)},
                   .buffer = builder_.buffer_of(array)});
  }
}

void StepWriter::store(const Task& task, const Point& point, const Results& results) {
  const Tensor tensor = task.tensor;
  if (const auto local = arrangement_.arrays.find(tensor); local != arrangement_.arrays.end()) {
    const schedule::LocalArray& array = local->second;
    if (array.replaces) {
      // Later points of this step may still want the entry that is about to go.
      const Address old = memory_.local(array.replaces, arrangement_.arrays.at(array.replaces),
                                        point.coordinates, point.slot, {});
      builder_.value(read(old.array, {old.place}, point.active));
    }
    const Address address = memory_.local(tensor, array, point.coordinates, point.slot, elements_.buffer);
    if (task.fetches_ahead) return builder_.fetch(address.array, address.place, results.value, point.active);
    const auto is_row = [&](const schedule::Digit& digit) {
      return digit.place != Place::Lane ||
             (array.strides[digit.axis] == 1 && digit.extent == tensor->shape[digit.axis]->value.bits);
    };
    builder_.store(address.array, address.place, results.value, point.active,
                   array.has_padded_rows && std::ranges::all_of(task.layout.digits, is_row));
  }
  const auto destinations = kernel_.destinations.find(tensor);
  if (destinations == kernel_.destinations.end()) return;
  for (const passes::Storage storage : destinations->second) {
    prefetch(storage, tensor, results.subscripts, point);
    const Address address = global_accesses.emplace_back(memory_.global(storage, tensor, results.subscripts));
    if (tensor->atomic) {
      // An element that a spare slot does again must not be added again.
      builder_.add_atomically(address.array, address.place, results.value,
                              both(results.guard, elements_.exists(point.slot)));
      continue;
    }
    const auto write = [&](Expr guard) {
      const Expr value =
          tensor->combine
              ? make(*tensor->combine,
                     read(builder_.flat_array(builder_.buffer_of(address.array)), {address.place}, guard),
                     results.value)
              : results.value;
      builder_.store(address.array, address.place, value, guard);
      return Exprs{};
    };
    if (!tensor->collides) {
      write(results.guard);
      continue;
    }
    const Expr entry = flatten(*tensor->graph, results.subscripts, tensor->shape);
    builder_.when(
        both(results.guard, both(less_equal(own_entries.first, entry), less(entry, own_entries.second))),
        [&] { return write(tensor->graph->boolean(true)); });
  }
}

}  // namespace ricci::loops
