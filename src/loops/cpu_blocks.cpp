// The range of blocks that a CPU's thread takes: elements, stretches of rows, or entries of a scatter.
#include <algorithm>
#include <utility>

#include "graph/build.hpp"
#include "loops/blocks.hpp"
#include "loops/prefetch.hpp"
#include "loops/row_streams.hpp"
#include "schedule/choose.hpp"
#include "schedule/neighbours.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

class CpuBlocks : Blocks {
 public:
  using Blocks::Blocks;

  Expr write() {
    const Expr blocks = kernel_.tensors[0]->collides ? over_entries()
                        : runs_along_rows()          ? over_rows()
                                                     : over_elements();
    if (bypasses_cache_) builder_.emit({.kind = Kind::Drain});
    builder_.finish();
    return blocks;
  }

 private:
  // A vector of elements that have sums is work enough for a block.
  bool runs_along_rows() const {
    const bool looks_ahead = schedule_.prefetch_bytes > 0 || schedule::gathers_points(kernel_);
    return schedule_.has_elements_in_lanes() &&
           (batch_.size() > 1 || !looks_ahead || std::ranges::none_of(kernel_.tensors, passes::is_reduction));
  }

  std::pair<Expr, Expr> range_of_blocks() {
    const graph::Interval any{0, i64{1} << 52};
    const Expr first = variable(graph_.index_within(any), Kind::Block);
    return {first, variable(graph_.index_within(any), Kind::BlockEnd)};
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

  bool bypasses_cache_ = false;
};

}  // namespace

Expr write_cpu_blocks(Function& function, const schedule::Schedule& schedule,
                      const schedule::Arrangement& arrangement, Environment& environment) {
  return CpuBlocks(function, schedule, arrangement, environment).write();
}

}  // namespace ricci::loops
