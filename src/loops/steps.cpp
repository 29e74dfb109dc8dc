#include "loops/steps.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "support/fail.hpp"

namespace ricci::loops {

using schedule::Layout;
using schedule::Place;
using schedule::Step;
using schedule::Task;

void StepWriter::write(const Elements& elements, Expr thread) {
  elements_ = elements;
  registers_.clear();
  for (const Step& step : arrangement_.steps) {
    if (step.follows_barrier) builder_.barrier();
    std::string names;
    for (const auto& wave : step.waves)
      for (const Task& task : wave) {
        tasks_[task.tensor] = &task;
        names += (names.empty() ? "" : ", ") + label(task.tensor);
      }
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

StepWriter::Round StepWriter::make_round(const Layout& layout, Expr lane, Expr number) const {
  graph::Graph& graph = *lane->graph;
  const i64 per_element = layout.count(Place::Lane);
  const Expr slot = elements_.count == 1 ? graph.integer(0) : floor_div(number, per_element);
  return {lane, number, slot,
          both(less(number, graph.integer(per_element * elements_.count)), elements_.exists(slot))};
}

void StepWriter::write_for_threads(const Step& step, Expr thread) {
  const Layout& layout = step.layout();
  const i64 count = ceil_div(layout.count(Place::Lane) * elements_.count, schedule_.lanes);
  repeat(layout.loops_rounds ? count : 1, [&](Expr first) {
    std::vector<Round> rounds;
    for (i64 r = 0; r < (layout.loops_rounds ? 1 : count); ++r)
      rounds.push_back(make_round(layout, thread, (first + r) * schedule_.lanes + thread));
    // Idle warps skip a single round altogether. Several rounds are masked, so that their loads overlap.
    const Expr always = thread->graph->boolean(true);
    builder_.when(rounds.size() == 1 ? std::exchange(rounds[0].active, always) : always, [&] {
      Exprs kept;
      repeat(layout.count(Place::Serial), [&](Expr turn) { kept = write_waves(step, rounds, turn); });
      return kept;
    });
  });
}

void StepWriter::write_for_vectors(const Step& step) {
  const Layout& layout = step.layout();
  const int width = schedule_.lanes;
  const i64 total = layout.count(Place::Lane) * elements_.count, whole = total / width;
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
    if (whole > 0) builder_.barrier();
    write_waves(step, {make_round(layout, last_lane, last_lane + whole * width)}, turn);
  });
}

Exprs StepWriter::write_waves(const Step& step, const std::vector<Round>& rounds, Expr turn) {
  Exprs kept;
  for (const auto& wave : step.waves) {
    std::vector<std::pair<Point, std::vector<Results>>> points;
    Exprs all;
    // Rounds are innermost, as they share a contraction's coefficients.
    for (i64 copy = 0; copy < wave[0].layout.count(Place::Register); ++copy)
      for (const Round& round : rounds) {
        auto& [point, results] =
            points.emplace_back(point_of(wave[0], round, turn, copy), std::vector<Results>{});
        for (const Task& task : wave) {
          all.push_back(results.emplace_back(compute(task, point)).value);
          if (task.outlives_step) kept.push_back(all.back());
        }
      }
    builder_.share_loops(all);
    if (wave.back().defers_stores)
      for (const Expr value : all) builder_.value(value);
    for (const auto& [point, results] : points) {
      for (const Results& result : results)
        if (!wave[0].tensor->collides) builder_.value(result.value);
      for (std::size_t t = 0; t < wave.size(); ++t) store(wave[t], point, results[t]);
    }
  }
  return kept;
}

StepWriter::Point StepWriter::point_of(const Task& task, const Round& round, Expr turn, i64 copy) const {
  const std::vector<bool> batch = passes::batch_axes(task.tensor);
  Point point{round, task.layout.point(static_cast<int>(batch.size()), round.number, turn, copy)};
  const Exprs element = elements_.coordinates(round.slot);
  for (std::size_t axis = 0, next = 0; axis < batch.size(); ++axis)
    if (batch[axis]) point.coordinates[axis] = element[next++];
  return point;
}

StepWriter::RegisterKey StepWriter::register_key(Tensor tensor, std::span<const Expr> subscripts,
                                                 const Round& round) {
  const std::vector<bool> batch = passes::batch_axes(tensor);
  Exprs local;
  for (std::size_t axis = 0; axis < batch.size(); ++axis)
    if (!batch[axis]) local.push_back(subscripts[axis]);
  return {tensor, std::move(local), round.number};
}

StepWriter::Results StepWriter::compute(const Task& task, const Point& point) {
  const Tensor tensor = task.expanded;
  const Expr active = point.round.active;
  graph::Substitution at_point(tensor->graph->axes(tensor->domain), point.coordinates, active);
  graph::Rewriter in_memory([&](Expr expr) { return expr->tensor ? resolve(expr, task, point) : expr; });
  Results results{in_memory(at_point(tensor->body)), active, point.coordinates};
  if (tensor->base) {
    results.guard = both(active, in_memory(at_point(tensor->guard)));
    results.subscripts.clear();
    for (const Expr target : tensor->targets) results.subscripts.push_back(in_memory(at_point(target)));
  } else {
    results.value = builder_.sealed(results.value, task.tensor);
    registers_[register_key(task.tensor, point.coordinates, point.round)] = results.value;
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
    if (memory_.is_by_value(source->second)) {
      builder_.bind(read, {runtime::Operand::Kind::Value, source->second.index});
      return read;
    }
    const Address& address =
        global_accesses.emplace_back(memory_.global(source->second, tensor, read->subscripts()));
    // An idle lane must not even look at an entry that another is writing.
    const bool is_overwritten = std::ranges::any_of(kernel_.destinations, [&](const auto& written) {
      return std::ranges::count(written.second, source->second) > 0;
    });
    return graph::read(address.array, {address.place},
                       is_overwritten ? both(point.round.active, read->guard()) : read->guard());
  }

  if (share_loops(task.layout, tasks_.at(tensor)->layout))
    if (const auto held = registers_.find(register_key(tensor, read->subscripts(), point.round));
        held != registers_.end())
      return in_place_of(read, held->second);
  ensure(arrangement_.arrays.contains(tensor), "a value is neither in a register nor in local memory");
  const Address address =
      memory_.local(tensor, arrangement_.arrays.at(tensor), read->subscripts(), point.round.slot);
  const bool is_inside =
      std::ranges::equal(read->subscripts(), tensor->shape, [](Expr subscript, Expr extent) {
        return !passes::is_short(extent) || is_true(in_range(subscript, extent));
      });
  if (is_inside) return in_place_of(read, graph::read(address.array, {address.place}, point.round.active));
  return graph::read(address.array, {address.place}, both(point.round.active, read->guard()));
}

void StepWriter::store(const Task& task, const Point& point, const Results& results) {
  const Tensor tensor = task.tensor;
  const Round& round = point.round;
  if (const auto local = arrangement_.arrays.find(tensor); local != arrangement_.arrays.end()) {
    const schedule::LocalArray& array = local->second;
    if (array.replaces) {
      // Later points of this step may still want the entry that is about to go.
      const Address old = memory_.local(array.replaces, arrangement_.arrays.at(array.replaces),
                                        point.coordinates, round.slot);
      builder_.value(read(old.array, {old.place}, round.active));
    }
    const Address address = memory_.local(tensor, array, point.coordinates, round.slot);
    const auto is_row = [&](const schedule::Digit& digit) {
      return digit.place != Place::Lane ||
             (array.strides[digit.axis] == 1 && digit.extent == tensor->shape[digit.axis]->value.bits);
    };
    builder_.store(address.array, address.place, results.value, round.active,
                   array.has_padded_rows && std::ranges::all_of(task.layout.digits, is_row));
  }
  const auto destinations = kernel_.destinations.find(tensor);
  if (destinations == kernel_.destinations.end()) return;
  for (const passes::Storage storage : destinations->second) {
    const Address address = global_accesses.emplace_back(memory_.global(storage, tensor, results.subscripts));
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
