// How the blocks of a launch divide a kernel's elements.
#include "loops/lower.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/program.hpp"
#include "loops/prefetch.hpp"
#include "loops/steps.hpp"
#include "schedule/axis_roles.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;

class Lowering {
 public:
  Lowering(Function& function, const passes::Kernel& kernel, const schedule::Schedule& schedule,
           const schedule::Arrangement& arrangement, Environment& environment)
      : graph_(*kernel.tensors[0]->graph),
        function_(function),
        kernel_(kernel),
        schedule_(schedule),
        target_(environment.target),
        batch_(kernel.batch()),
        builder_(graph_, function, target_.has_fma),
        memory_(builder_, environment),
        steps_(builder_, memory_, kernel, schedule, arrangement) {}

  /// Returns the number of blocks.
  Expr run() {
    if (kernel_.sort_count) {
      builder_.operand(kernel_.sources.begin()->second);
      builder_.operand(kernel_.destinations.begin()->second[0]);
    }
    const Expr blocks = target_.is_gpu()               ? over_threads()
                        : kernel_.tensors[0]->collides ? over_entries()
                        : schedule_.elements > 1       ? over_rows()
                                                       : over_elements();
    builder_.finish();
    return blocks;
  }

 private:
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
    return {std::move(coordinates), [this](Expr /*slot*/) { return graph_.boolean(true); }, count};
  }

  // Whether an element that is done twice at once comes out as if it were done once.
  bool is_repeatable() const {
    for (const auto& [tensor, storages] : kernel_.destinations)
      for (const passes::Storage storage : storages) {
        const auto is_read = [&](const auto& source) { return source.second == storage; };
        if (tensor->combine || std::ranges::any_of(kernel_.sources, is_read)) return false;
      }
    return true;
  }

  Expr over_threads() {
    const Expr count = volume(graph_, batch_), blocks = ceil_div(count, schedule_.elements);
    const Expr thread = variable(graph_.index(graph_.integer(schedule_.lanes)), Kind::Thread);
    const Expr block =
        constant(blocks) == 1 ? graph_.integer(0) : variable(graph_.index(blocks), Kind::Block);
    const auto element = [&](Expr slot) { return block * schedule_.elements + slot; };
    const bool reduces =
        std::ranges::any_of(kernel_.tensors, [](Tensor tensor) { return tensor->body->reduces; });
    if (schedule_.elements > 1 && (reduces || function_.local_bytes > 0) && is_repeatable()) {
      // Spare slots do the last element again. A branch would cost more: one between every two barriers, and
      // the use of the warp's uniform registers.
      const auto clamped = [&](Expr slot) {
        return unflatten(make(Op::Min, element(slot), count - 1), batch_);
      };
      steps_.write(all_present(clamped, schedule_.elements), thread);
    } else {
      steps_.write({[&](Expr slot) { return unflatten(element(slot), batch_); },
                    [&](Expr slot) { return less(element(slot), count); }, schedule_.elements},
                   thread);
    }
    return blocks;
  }

  Expr over_elements() {
    const auto [first, end] = range_of_blocks();
    const Expr count = volume(graph_, batch_), element = graph_.index(count);
    builder_.loop(element, first, end, [&, end = end] {
      Body body = builder_.capture([&] {
        steps_.write(all_present([&](Expr /*slot*/) { return unflatten(element, batch_); }, 1), {});
      });
      if (schedule_.prefetch_bytes == 0) return builder_.append(std::move(body));
      append_with_prefetches(builder_, function_, std::move(body), steps_.global_accesses,
                             {element, make(Op::Max, end - 1, graph_.integer(0)), schedule_.prefetch_bytes,
                              target_.cache_line_bytes});
    });
    return count;
  }

  // Vectors run along the last batch axis. A block is a stretch of one row: whole vectors, then single
  // elements.
  Expr over_rows() {
    constexpr i64 stretch = 1024;
    const int width = schedule_.elements;
    const Expr row = batch_.back();
    Exprs grid = batch_;
    grid.back() = ceil_div(row, stretch);
    const auto [first, end] = range_of_blocks();
    const Expr blocks = volume(graph_, grid), block = graph_.index(blocks);
    builder_.loop(block, first, end, [&] {
      const Exprs corner = unflatten(block, grid);
      for (const Expr coordinate : corner) builder_.value(coordinate);
      const Expr start = corner.back() * stretch;
      const Expr length =
          make(Op::Max, make(Op::Min, row - start, graph_.integer(stretch)), graph_.integer(0));
      const auto write = [&](int count, Expr from, Expr to) {
        const Expr index = graph_.index_within({0, stretch / count - 1});
        const auto coordinates = [&](Expr slot) {
          Exprs point = corner;
          point.back() = start + index * count + slot;
          return point;
        };
        builder_.loop(index, from, to, [&] { steps_.write(all_present(coordinates, count), {}); });
      };
      write(width, graph_.integer(0), floor_div(length, width));
      write(1, floor_div(length, width) * width, length);
    });
    return blocks;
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

LoweredKernel lower(std::string name, const passes::Kernel& kernel, const schedule::Schedule& schedule,
                    const schedule::Arrangement& arrangement, Environment& environment) {
  Function function{.name = std::move(name),
                    .threads = environment.target.is_gpu() ? schedule.lanes : 1,
                    .local_bytes = static_cast<int>(arrangement.local_bytes),
                    .resident_blocks = schedule.resident_blocks};
  const Expr blocks = Lowering(function, kernel, schedule, arrangement, environment).run();
  verify(function);
  runtime::Launch launch{.function = function.name,
                         .operands = function.operands,
                         .blocks = formula_of(blocks),
                         .work = formula_of(work_of(kernel)),
                         .threads = function.threads,
                         .local_bytes = function.local_bytes,
                         .once = kernel.once};
  if (kernel.sort_count) launch.sort_count = formula_of(kernel.sort_count);
  return {std::move(function), std::move(launch)};
}

}  // namespace ricci::loops
