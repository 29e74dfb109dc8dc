#include "loops/lower.hpp"

#include <algorithm>
#include <utility>

#include "graph/build.hpp"
#include "graph/program.hpp"
#include "loops/blocks.hpp"
#include "loops/chain_sums.hpp"
#include "loops/delay_reports.hpp"
#include "loops/reload_tables.hpp"
#include "schedule/axis_roles.hpp"

namespace ricci::loops {
namespace {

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
  const bool drops_cap = environment.target.minds_local_memory && room <= schedule.resident_blocks;
  Function function{.name = std::move(name),
                    .threads = environment.target.is_gpu() ? schedule.lanes : 1,
                    .local_bytes = static_cast<int>(arrangement.local_bytes),
                    .resident_blocks = drops_cap ? 0 : std::min(schedule.resident_blocks, room)};
  const Expr blocks = (environment.target.is_gpu() ? write_gpu_blocks : write_cpu_blocks)(
      function, schedule, arrangement, environment);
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
