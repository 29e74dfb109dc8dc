#include "schedule/schedule.hpp"

#include <fmt/core.h>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::schedule {

bool can_vectorise(Tensor tensor, int axis) {
  const Expr variable = tensor->graph->axis(axis, tensor->domain[axis]);
  bool uniform = !tensor->collides;
  walk(expressions_of(tensor), [&](Expr expr) {
    if (expr->op == Op::Search || (expr->op == Op::Reduce && depends_on(expr->operands[1], variable)))
      uniform = false;
  });
  return uniform;
}

std::string to_string(const Schedule& schedule) {
  std::string text = fmt::format("  lanes={} elements={}", schedule.lanes, schedule.elements);
  if (schedule.prefetch_bytes > 0) text += fmt::format(" prefetch={}", schedule.prefetch_bytes);
  if (schedule.resident_blocks > 0) text += fmt::format(" resident={}", schedule.resident_blocks);
  if (schedule.buffers > 0) text += fmt::format(" buffers={}", schedule.buffers);
  if (schedule.depth_first) text += " depth-first";
  for (const Stage& stage : schedule.stages)
    text += fmt::format("\n  {}:{}{}{}{}{}{}", label(stage.tensor), to_string(stage.layout),
                        stage.unrolls_sums ? " unroll" : "", stage.even_odd ? " even-odd" : "",
                        stage.defers_stores ? " defer-stores" : "", stage.uses_mma ? " mma" : "",
                        stage.fetches_ahead ? " ahead" : "");
  return text + "\n";
}

}  // namespace ricci::schedule
