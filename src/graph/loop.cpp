#include "graph/loop.hpp"

#include <algorithm>

#include "graph/build.hpp"

namespace ricci::graph {

Loop Loop::of(Expr node) {
  const Exprs& operands = node->operands;
  Loop loop{node->value.bits != 0 ? operands.back() : Expr{}, operands[0]};
  for (std::size_t first = 1; first + 2 < operands.size(); first += 3)
    loop.add(operands[first], operands[first + 1], operands[first + 2]);
  return loop;
}

void Loop::add(Expr state, Expr first, Expr following) {
  states.push_back(state);
  initial.push_back(first);
  next.push_back(following);
}

Expr Loop::node() const {
  Exprs operands{condition};
  for (std::size_t k = 0; k < states.size(); ++k)
    operands.insert(operands.end(), {states[k], initial[k], next[k]});
  if (limit) operands.push_back(limit);
  return condition->graph->intern(
      {.op = Op::While, .type = Type::Bool, .value = {limit ? 1 : 0}, .operands = std::move(operands)});
}

bool holds_state(Expr expr) {
  return std::ranges::any_of(expr->variables, [](Expr variable) { return variable->op == Op::State; });
}

Expr result_of(Expr loop, i64 state, Expr check) {
  const Loop parts = Loop::of(loop);
  if (is_false(parts.condition)) return parts.initial[state];
  return loop->graph->intern(
      {.op = Op::Result, .type = parts.states[state]->type, .value = {state}, .operands = {loop, check}});
}

}  // namespace ricci::graph
