#include "schedule/schedule.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/loop.hpp"
#include "graph/rewrite.hpp"
#include "schedule/members.hpp"

namespace ricci::schedule {

bool Schedule::has_elements_in_tiles() const {
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    return stage.uses_mma && (stage.layout.cover(element_axis) > 1 || !find_members(kernel).empty());
  });
}

bool can_vectorise(Tensor tensor, int axis) {
  const Expr variable = tensor->graph->axis(axis, tensor->domain[axis]);
  bool uniform = !tensor->collides;
  walk(expressions_of(tensor), [&](Expr expr) {
    if (expr->op == Op::Search || (expr->op == Op::Reduce && (depends_on(expr->operands[1], variable) ||
                                                              holds_state(expr->operands[1]))))
      uniform = false;
  });
  return uniform;
}

bool can_pad_vectors(Tensor tensor) {
  bool is_ragged = false;
  walk(expressions_of(tensor),
       [&](Expr expr) { is_ragged |= expr->op == Op::Reduce && !expr->operands[0]->extent; });
  return !is_ragged;
}

}  // namespace ricci::schedule
