// How the blocks of a launch divide a kernel's elements.
#include "loops/lower.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/program.hpp"
#include "loops/chain_sums.hpp"
#include "loops/delay_reports.hpp"
#include "loops/invariants.hpp"
#include "loops/prefetch.hpp"
#include "loops/reload_tables.hpp"
#include "loops/row_streams.hpp"
#include "loops/steps.hpp"
#include "schedule/axis_roles.hpp"
#include "schedule/choose.hpp"
#include "schedule/neighbours.hpp"
#include "schedule/parts.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

// Where the slot is a lane's number divided by the lanes of an element, that division need not be done.
Expr is_at_most(Expr slot, Expr last) {
  const graph::Linear sum = graph::Linear::of(slot);
  if (sum.terms.size() != 1 || sum.terms[0].factor != 1 || sum.terms[0].atom->op != Op::FloorDiv)
    return less_equal(slot, last);
  const Exprs& division = sum.terms[0].atom->operands;
  return less(division[0] + division[1] * sum.offset, (last + 1) * division[1]);
}

class Lowering {
 public:
  Lowering(Function& function, const schedule::Schedule& schedule, const schedule::Arrangement& arrangement,
           Environment& environment)
      : graph_(*schedule.kernel.tensors[0]->graph),
        function_(function),
        kernel_(schedule.kernel),
        schedule_(schedule),
        target_(environment.target),
        batch_(kernel_.batch()),
        parts_(schedule::count_parts(kernel_)),
        has_local_arrays_(!arrangement.arrays.empty()),
        builder_(graph_, function, target_.has_fma),
        memory_(builder_, environment, schedule.depth_first),
        steps_(builder_, memory_, schedule, arrangement, target_) {}

  /// Returns the number of blocks.
  Expr run() {
    if (kernel_.sort_count) {
      builder_.operand(kernel_.sources.begin()->second);
      builder_.operand(kernel_.destinations.begin()->second[0]);
    }
    const Expr blocks = target_.is_gpu()               ? over_threads()
                        : kernel_.tensors[0]->collides ? over_entries()
                        : runs_along_rows()            ? over_rows()
                                                       : over_elements();
    if (bypasses_cache_) builder_.emit({.kind = Kind::Drain});
    builder_.finish();
    return blocks;
  }

 private:
  // A vector of elements that have sums is work enough for a block.
  bool runs_along_rows() const {
    return schedule_.has_elements_in_lanes() && (batch_.size() > 1 || !schedule::gathers_points(kernel_) ||
                                                 std::ranges::none_of(kernel_.tensors, passes::is_reduction));
  }

  Expr variable(Expr variable, Kind kind) {
    builder_.bind(variable, kind);
    return variable;
  }

  std::pair<Expr, Expr> range_of_blocks() {
    const graph::Interval any{0, i64{1} << 52};
    const Expr first = variable(graph_.index_within(any), Kind::Block);
    return {first, variable(graph_.index_within(any), Kind::BlockEnd)};
  }

  Elements all_present(std::function<Exprs(Expr)> coordinates, int count) {
    return {std::move(coordinates), [this](Expr /*slot*/) { return graph_.boolean(true); }, {}, count};
  }

  // Whether an element that is done twice at once comes out as if it were done once.
  bool is_repeatable() const {
    const auto accumulates = [](const auto& written) {
      return written.first->combine && !written.first->atomic;
    };
    const auto is_overwritten = [&](const auto& source) { return kernel_.overwrites(source.second); };
    return std::ranges::none_of(kernel_.destinations, accumulates) &&
           std::ranges::none_of(kernel_.sources, is_overwritten);
  }

  // The elements of a block, the last of which may not be full.
  Elements elements_of(Expr block) {
    const Expr count = volume(graph_, batch_), first = block * schedule_.elements;
    // It fits 32 bits, and so does all arithmetic with it.
    const Expr last = make(Op::Max, make(Op::Min, count - first - 1, graph_.integer(schedule_.elements - 1)),
                           graph_.integer(0));
    const auto exists = [=, this](Expr slot) {
      return is_true(less(first + slot, count)) ? graph_.boolean(true) : is_at_most(slot, last);
    };
    Elements elements{
        [=, this](Expr slot) { return unflatten(first + slot, batch_); }, exists, {}, schedule_.elements};
    // A branch would cost more than doing the last element again: one between every two barriers, the use of
    // the warp's uniform registers, and the compiler's freedom to move loads.
    const bool reduces =
        std::ranges::any_of(kernel_.tensors, [](Tensor tensor) { return tensor->body->reduces; });
    if (target_.is_gpu() && is_repeatable() && (reduces || function_.local_bytes > 0))
      elements.stand_in = [=](Expr slot) { return is_true(exists(slot)) ? slot : make(Op::Min, slot, last); };
    return elements;
  }

  // Blocks with the same elements are neighbours, so that what they all read comes from the cache.
  Elements work_of_block(Expr block) {
    if (parts_ == 1) return elements_of(block);
    const Expr group = graph_.index(ceil_div(volume(graph_, batch_), schedule_.elements)),
               part = graph_.index(graph_.integer(parts_));
    builder_.alias(group, floor_div(block, parts_));
    builder_.alias(part, mod(block, part->extent));
    Elements elements = elements_of(group);
    elements.part = part;
    return elements;
  }

  Expr over_threads() {
    const Expr blocks = ceil_div(volume(graph_, batch_), schedule_.elements) * parts_;
    const Expr thread = variable(graph_.index(graph_.integer(schedule_.lanes)), Kind::Thread);
    if (const Exprs sides = sides_of_brick(); !sides.empty()) return over_bricks(sides, thread);
    if (schedule_.buffers > 0)
      persist(blocks, thread);
    else
      steps_.write(work_of_block(constant(blocks) == 1 ? graph_.integer(0)
                                                       : variable(graph_.index(blocks), Kind::Block)),
                   thread);
    return blocks;
  }

  // Elements that read each other's entries go to one block, as a box. There are no sides if a stretch of a
  // row does as well.
  Exprs sides_of_brick() {
    constexpr int longest_row = 64, block_rows = 4;
    const std::vector<std::size_t> axes = schedule::axes_of_far_neighbours(kernel_);
    const int row = std::gcd(schedule_.elements, longest_row), rows = schedule_.elements / row;
    if (axes.empty() || rows == 1 || has_local_arrays_ || schedule_.buffers > 0 || parts_ > 1) return {};
    Exprs sides(batch_.size(), graph_.integer(1));
    sides.back() = graph_.integer(row);
    const int inner = axes.size() == 1 ? rows : std::gcd(rows, block_rows);
    sides[axes.front()] = graph_.integer(rows / inner);
    sides[axes.back()] = graph_.integer(inner);
    return sides;
  }

  // A whole brick has code of its own. With no guards, the points of one thread share their loads.
  Expr over_bricks(const Exprs& sides, Expr thread) {
    Exprs grid;
    for (std::size_t axis = 0; axis < sides.size(); ++axis)
      grid.push_back(ceil_div(batch_[axis], sides[axis]->value.bits));
    const Expr blocks = volume(graph_, grid);
    // A launch has fewer than 2^31 blocks, and a division of 32 bits takes a third of the instructions.
    constexpr i64 most_blocks = std::numeric_limits<std::int32_t>::max();
    for (Expr& count : grid)
      count = make(Op::Max, make(Op::Min, count, graph_.integer(most_blocks)), graph_.integer(1));
    Exprs corner = unflatten(variable(graph_.index_within({0, most_blocks}), Kind::Block), grid);
    // The first point of a thread is a variable, which its others add only constants to.
    const Exprs own = unflatten(thread, sides);
    Exprs first;
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      corner[axis] = corner[axis] * sides[axis];
      builder_.alias(first.emplace_back(graph_.index_within({0, i64{1} << 48})), corner[axis] + own[axis]);
    }
    const auto coordinates = [&](Expr slot) {
      Exprs point = unflatten(slot, sides);
      for (std::size_t axis = 0; axis < sides.size(); ++axis)
        point[axis] = first[axis] + (point[axis] - own[axis]);
      return point;
    };
    const auto exists = [&](Expr slot) {
      Expr inside = graph_.boolean(true);
      for (std::size_t axis = 0; const Expr coordinate : coordinates(slot))
        inside = both(inside, less(coordinate, batch_[axis++]));
      return inside;
    };
    const auto write_if = [&](Expr condition, const Elements& elements) {
      builder_.when(condition, [&] {
        steps_.write(elements, thread);
        return Exprs{};
      });
    };
    Expr is_whole = graph_.boolean(true);
    for (std::size_t axis = 0; axis < sides.size(); ++axis)
      is_whole = both(is_whole, less_equal(corner[axis] + sides[axis], batch_[axis]));
    write_if(is_whole, all_present(coordinates, schedule_.elements));
    write_if(negation(is_whole), {coordinates, exists, {}, schedule_.elements});
    return blocks;
  }

  // Each of the blocks that are launched does the work of several. One barrier a turn both shows all threads
  // what was fetched, and frees the memory of the turn before.
  void persist(Expr blocks, Expr thread) {
    constexpr i64 most = i64{1} << 30;
    const Expr first = variable(graph_.index_within({0, most}), Kind::Block);
    const Expr stride = variable(graph_.index_within({1, most}), Kind::BlockEnd);
    const auto in_turn = [&](Expr turn) {
      const Expr block = graph_.index(blocks);
      builder_.alias(block, first + turn * stride);
      Elements elements = work_of_block(block);
      elements.buffer = mod(turn, graph_.integer(schedule_.buffers));
      return elements;
    };
    const Expr turns = graph_.index_within({0, most});
    builder_.alias(turns, floor_div(make(Op::Max, blocks - first - 1, graph_.integer(0)), stride) + 1);
    const int lead =
        std::ranges::any_of(schedule_.stages, &schedule::Stage::fetches_ahead) ? schedule_.buffers - 1 : 0;
    const auto fetch = [&](Expr turn) {
      builder_.when(less(turn, turns), [&] {
        steps_.fetch(in_turn(turn), thread);
        return Exprs{};
      });
      builder_.emit({.kind = Kind::Commit});
    };
    for (int turn = 0; turn < lead; ++turn) fetch(graph_.integer(turn));
    const Expr turn = graph_.index_within({0, most});
    const auto take_turn = [&] {
      if (lead > 0) builder_.emit({.kind = Kind::Await, .immediate = lead - 1});
      builder_.emit({.kind = has_local_arrays_ ? Kind::Barrier : Kind::Fence});
      if (lead > 0) fetch(turn + lead);
      steps_.write(in_turn(turn), thread);
    };
    Body loop = builder_.capture([&] { builder_.loop(turn, graph_.integer(0), turns, take_turn); });
    Body invariants = take_invariant_loads(loop.back(), function_);
    loop.insert(loop.end() - 1, invariants.begin(), invariants.end());
    if (steps_.park(thread)) builder_.emit({.kind = Kind::Barrier});
    builder_.append(std::move(loop));
  }

  Expr over_elements() {
    const auto [first, end] = range_of_blocks();
    const int size = schedule_.elements;
    const Expr count = volume(graph_, batch_), whole = floor_div(count, size), block = graph_.index(whole);
    const Expr whole_end = size == 1 ? end : make(Op::Min, end, whole);
    builder_.loop(block, first, whole_end, [&] {
      // A tile's rows lie far apart, and make no stream.
      if (schedule_.prefetch_bytes > 0 && kernel_.tensors.back()->covers) steps_.prefetches_along = block;
      Body body = builder_.capture([&] {
        steps_.write(all_present([&](Expr slot) { return unflatten(block * size + slot, batch_); }, size),
                     {});
      });
      if (schedule_.prefetch_bytes == 0 || std::exchange(steps_.prefetches_along, {}))
        return builder_.append(std::move(body));
      append_with_prefetches(builder_, function_, std::move(body), steps_.global_accesses,
                             {block, make(Op::Max, whole_end - 1, graph_.integer(0)),
                              schedule_.prefetch_bytes, target_.cache_line_bytes});
    });
    if (size > 1 && constant(mod(count, graph_.integer(size))) != 0)
      builder_.when(both(less_equal(first, whole), less(whole, end)), [&] {
        const Expr single = graph_.index(count);
        if (schedule_.has_elements_in_lanes())
          builder_.loop(single, whole * size, count, [&] {
            steps_.write(all_present([&](Expr /*slot*/) { return Exprs{single}; }, 1), {});
          });
        else
          steps_.write(elements_of(whole), {});
        return Exprs{};
      });
    return ceil_div(count, size);
  }

  // Vectors run along the last batch axis. A block is a stretch of one row.
  Expr over_rows() {
    constexpr i64 stretch = 1024, band_rows = 32;
    const Expr zero = graph_.integer(0), one = graph_.integer(1), row = batch_.back();
    Exprs grid = batch_;
    grid.back() = ceil_div(row, stretch);
    // A stencil comes back to each row a plane later. Going through all planes in one band of rows, and then
    // in the next, it finds the row still in the second cache.
    const std::vector<std::size_t> far = schedule::axes_of_far_neighbours(kernel_);
    const bool has_bands = !far.empty() && far.front() + 2 < batch_.size();
    const std::size_t banded = has_bands ? batch_.size() - 2 : 0;
    const Expr bands = has_bands ? make(Op::Max, ceil_div(grid[banded], band_rows), one) : one;
    Exprs order = grid;
    order[banded] = floor_div(make(Op::Max, grid[banded], zero) + bands - 1, bands);
    order.insert(order.begin(), bands);

    const auto [first, end] = range_of_blocks();
    const Expr blocks = volume(graph_, order), block = graph_.index(blocks);
    builder_.loop(block, first, end, [&] {
      Exprs place = unflatten(block, order), corner;
      if (has_bands) place[banded + 1] = place[0] * order[banded + 1] + place[banded + 1];
      builder_.when(has_bands ? less(place[banded + 1], grid[banded]) : graph_.boolean(true), [&] {
        for (std::size_t axis = 0; axis < grid.size(); ++axis)
          builder_.alias(corner.emplace_back(graph_.index(grid[axis])), place[axis + 1]);
        write_stretch(
            corner, stretch,
            make(Op::Max, make(Op::Min, row - corner.back() * stretch, graph_.integer(stretch)), zero));
        return Exprs{};
      });
    });
    return blocks;
  }

  // Whole vectors, and then the single elements at either end. Stores that bypass the cache must be aligned,
  // so with them the vectors start on a line.
  void write_stretch(const Exprs& corner, i64 stretch, Expr length) {
    constexpr i64 shortest_bypassing_row = 128, fewest_bypassing_bytes = 64 << 20;
    const int width = schedule_.elements;
    const auto write = [&](int count, Expr offset) {
      const auto coordinates = [&](Expr slot) {
        Exprs point = corner;
        point.back() = corner.back() * stretch + offset + slot;
        return point;
      };
      steps_.write(all_present(coordinates, count), {});
    };
    // The gap is defined once the stores are known.
    const Expr zero = graph_.integer(0), gap = graph_.index_within({0, target_.cache_line_bytes - 1});
    Instruction find_gap{.kind = Kind::Literal, .result = builder_.new_value({Type::I32})};
    builder_.bind(gap, find_gap.result);
    const Expr is_large =
        both(less_equal(graph_.integer(shortest_bypassing_row), batch_.back()),
             less_equal(graph_.integer(fewest_bypassing_bytes * width / target_.vector_bytes),
                        volume(graph_, batch_)));
    const Value bypasses = builder_.value(is_large);

    const Expr vectors = floor_div(make(Op::Max, length - gap, zero), width);
    const Expr vector = graph_.index_within({0, stretch / width - 1}),
               single = graph_.index_within({0, stretch - 1});
    std::optional<Address> output;
    Body loops = builder_.capture([&] {
      builder_.loop(vector, zero, vectors, [&] {
        steps_.global_accesses.clear();
        Body body = builder_.capture([&] { write(width, gap + vector * width); });
        const RowStreams streams(builder_, function_, body, steps_.global_accesses, corner, {gap, vector},
                                 builder_.lanes(width, width));
        if (schedule_.prefetch_bytes > 0) streams.prefetch(schedule_.prefetch_bytes, is_large);
        if (!is_false(is_large)) output = streams.first_output();
        if (output) streams.bypass_cache(body, bypasses);
        builder_.append(std::move(body));
      });
      builder_.loop(single, zero, length - vectors * width, [&] {
        const Expr offset = graph_.index_within({0, stretch - 1});
        builder_.alias(offset, select(less(single, gap), single, single + vectors * width));
        write(1, offset);
      });
    });
    if (output) {
      find_gap.kind = Kind::Gap;
      find_gap.buffer = builder_.buffer_of(output->array);
      find_gap.arguments = {builder_.value(output->place), bypasses};
      bypasses_cache_ = true;
    }
    builder_.emit(std::move(find_gap));
    builder_.append(std::move(loops));
  }

  // A block is one entry of a colliding scatter's result, and a range of them looks through all the updates.
  Expr over_entries() {
    steps_.own_entries = range_of_blocks();
    Exprs point;
    for (const Expr extent : batch_) point.push_back(graph_.index(extent));
    const std::function<void(std::size_t)> nest = [&](std::size_t depth) {
      if (depth == point.size())
        return steps_.write(all_present([&](Expr /*slot*/) { return point; }, 1), {});
      builder_.loop(point[depth], graph_.integer(0), batch_[depth], [&] { nest(depth + 1); });
    };
    nest(0);
    return make(Op::Max, volume(graph_, kernel_.tensors[0]->shape), graph_.integer(1));
  }

  graph::Graph& graph_;
  Function& function_;
  const passes::Kernel& kernel_;
  const schedule::Schedule& schedule_;
  const Target& target_;
  Exprs batch_;
  i64 parts_;
  bool has_local_arrays_;
  bool bypasses_cache_ = false;
  Builder builder_;
  MemoryMap memory_;
  StepWriter steps_;
};

Expr work_of(const passes::Kernel& kernel) {
  constexpr double typical_long_sum = 256, most_per_point = 1024;
  graph::Graph& graph = *kernel.tensors[0]->graph;
  Expr work = graph.integer(0);
  for (const Tensor tensor : kernel.tensors) {
    const double size = schedule::size_of_point(tensor, true);
    const bool loops = tensor->body->reduces && size == schedule::size_of_point(tensor, false);
    work = work + volume(graph, tensor->domain) *
                      static_cast<i64>(std::min(size * (loops ? typical_long_sum : 1), most_per_point));
  }
  return work;
}

}  // namespace

LoweredKernel lower(std::string name, const schedule::Schedule& schedule,
                    const schedule::Arrangement& arrangement, Environment& environment) {
  const passes::Kernel& kernel = schedule.kernel;
  // To cap the registers for more blocks than local memory has room for would only spill them.
  const auto room =
      static_cast<int>(std::max<i64>(environment.target.local_bytes * environment.target.fullest_blocks /
                                         std::max<i64>(arrangement.local_bytes, 1),
                                     1));
  // Where local memory sets the limit anyway, AMD's compiler is free to give up a block rather than spill.
  const bool drops_cap = environment.target.kind == Target::Kind::Hip && room <= schedule.resident_blocks;
  Function function{.name = std::move(name),
                    .threads = environment.target.is_gpu() ? schedule.lanes : 1,
                    .local_bytes = static_cast<int>(arrangement.local_bytes),
                    .resident_blocks = drops_cap ? 0 : std::min(schedule.resident_blocks, room)};
  const Expr blocks = Lowering(function, schedule, arrangement, environment).run();
  // Such tiles give a lane many points, whose work overlaps only between branches, and many sums. Those
  // within an element have few, whose independence hides the tensor cores' latency.
  if (schedule.has_elements_in_tiles()) {
    chain_sums(function);
    function.refines_estimates = true;
  }
  if (const int bytes = environment.target.scalar_table_bytes; bytes > 0) reload_tables(function, bytes);
  if (environment.target.is_gpu()) delay_reports(function.body);
  verify(function);
  runtime::Launch launch{.function = function.name,
                         .operands = function.operands,
                         .blocks = formula_of(blocks),
                         .work = formula_of(work_of(kernel)),
                         .threads = function.threads,
                         .local_bytes = function.local_bytes,
                         .resident_blocks = function.resident_blocks,
                         .persists = schedule.buffers > 0,
                         .once = kernel.once};
  if (kernel.sort_count) launch.sort_count = formula_of(kernel.sort_count);
  return {std::move(function), std::move(launch)};
}

}  // namespace ricci::loops
