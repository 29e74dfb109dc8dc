// Blocks of threads: for a stretch of elements, for a brick of them, or persistent.
#include <algorithm>
#include <numeric>

#include "graph/build.hpp"
#include "loops/blocks.hpp"
#include "loops/invariants.hpp"
#include "schedule/neighbours.hpp"
#include "schedule/parts.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

class GpuBlocks : Blocks {
 public:
  using Blocks::Blocks;

  Expr write() {
    const Expr blocks = over_threads();
    builder_.finish();
    return blocks;
  }

 private:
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

  i64 parts_ = schedule::count_parts(kernel_);
  bool has_local_arrays_ = !arrangement_.arrays.empty();
};

}  // namespace

Expr write_gpu_blocks(Function& function, const schedule::Schedule& schedule,
                      const schedule::Arrangement& arrangement, Environment& environment) {
  return GpuBlocks(function, schedule, arrangement, environment).write();
}

}  // namespace ricci::loops
