// The Builder's loops and branches at a point. The lanes of a vector go on until the last has ended.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "graph/build.hpp"
#include "loops/builder.hpp"

namespace ricci::loops {
namespace {
using Kind = Instruction::Kind;

// A loop looks at the status after so many turns. Without that, every point would run to the limit.
constexpr i64 turns_between_looks = 1024;
}  // namespace

Value Builder::variable(Expr initial, int lanes) {
  return emit({.kind = Kind::Variable, .arguments = {value_as(initial, initial->type, lanes)}},
              {initial->type, lanes});
}

void Builder::assign(Value variable, Value value) {
  emit({.kind = Kind::Assign, .arguments = {variable, value}});
}

void Builder::evaluate_invariants(const graph::Loop& loop) {
  std::unordered_set<Expr> seen;
  // `inner` has the variables that are bound within the loop.
  const std::function<void(Expr, Exprs)> visit = [&](Expr expr, Exprs inner) {
    if (expr->operands.empty() || !seen.insert(expr).second) return;
    if (std::ranges::find_first_of(expr->variables, inner) == expr->variables.end()) {
      // A variable, or the printer would write a value with one use in the place of that use.
      const Value known = value(expr);
      if (expr->op != Op::While)
        scopes_.back().values[expr] =
            emit({.kind = Kind::Variable, .arguments = {known}}, function_.values[known]);
      return;
    }
    if (expr->op == Op::Reduce) inner.push_back(expr->operands[0]);
    if (expr->op == Op::While) std::ranges::copy(graph::Loop::of(expr).states, std::back_inserter(inner));
    for (const Expr operand : expr->operands) visit(operand, inner);
  };
  visit(loop.condition, loop.states);
  for (const Expr next : loop.next) visit(next, loop.states);
}

void Builder::assume(Expr condition) {
  scopes_.back().values[condition] = value(graph_.boolean(true));
  if (condition->op == Op::And)
    for (const Expr part : condition->operands) assume(part);
}

/// `goes_on` learns whether the condition holds in any lane, and says whether to take the turn.
Body Builder::turn(const graph::Loop& loop, const std::vector<Value>& variables, LaneCount lanes,
                   const std::function<Value(Value)>& goes_on) {
  return capture([&] {
    // Copies, as one state may become another.
    scopes_.back().variables = loop.states;
    for (std::size_t k = 0; k < variables.size(); ++k)
      bind(loop.states[k],
           emit({.kind = Kind::Variable, .arguments = {variables[k]}}, function_.values[variables[k]]));
    const bool is_uniform = lanes_of({loop.condition}).width == 1;
    Value holds = value(loop.condition);
    if (!is_uniform)
      holds = emit({.kind = Kind::Any, .arguments = {holds}, .active_lanes = lanes.active}, {Type::Bool});
    Instruction branch{.kind = Kind::If, .arguments = {goes_on(holds)}};
    branch.body = capture([&] {
      if (is_uniform) assume(loop.condition);
      share_loops(loop.next);
      std::vector<Value> values;
      for (std::size_t k = 0; k < variables.size(); ++k) {
        const Expr next = is_uniform ? loop.next[k] : select(loop.condition, loop.next[k], loop.states[k]);
        values.push_back(value_as(next, next->type, lanes.width));
      }
      for (std::size_t k = 0; k < variables.size(); ++k) assign(variables[k], values[k]);
    });
    emit(std::move(branch));
  });
}

Value Builder::control(Expr node) {
  const graph::Loop loop = graph::Loop::of(node);
  const LaneCount lanes = lanes_of({node});
  if (loop.limit) evaluate_invariants(loop);
  std::vector<Value> variables;
  for (const Expr initial : loop.initial) variables.push_back(variable(initial, lanes.width));
  const auto outer_lanes = state_lanes_;
  for (const Expr state : loop.states) state_lanes_[state] = lanes;

  const Value has_ended = variable(graph_.boolean(true));
  if (loop.limit) {
    const Value outer = is_abandoned_;
    if (outer == none) is_abandoned_ = variable(graph_.boolean(false));
    const Type type = narrowest_type(loop.limit);
    const Value zero = value_as(graph_.integer(0), type), limit = value_as(loop.limit, type);
    const auto counter = [&](Value first) {
      return emit({.kind = Kind::Variable, .arguments = {first}}, {type});
    };
    const auto negated = [&](Value truth) { return compute(Op::Not, {truth}, Type::Bool); };
    const Value left = counter(limit), is_open = variable(graph_.boolean(true)),
                holds_yet = variable(graph_.boolean(true));
    // Stretches of turns, so that a turn costs one count and no more.
    Instruction stretches{.kind = Kind::While, .arguments = {is_open}};
    stretches.body = capture([&] {
      const Value most = value_as(graph_.integer(turns_between_looks), type);
      const Value length =
          compute(Op::Select, {compute(Op::Less, {left, most}, Type::Bool), left, most}, type);
      const Value turns =
          emit({.kind = Kind::Variable, .arguments = {convert(length, Type::I32, 1)}}, {Type::I32});
      const Value is_turning = variable(graph_.boolean(true));
      Instruction stretch{.kind = Kind::While, .arguments = {is_turning}};
      stretch.body = turn(loop, variables, lanes, [&](Value holds) {
        assign(holds_yet, compute(Op::And, {holds, negated(is_abandoned_)}, Type::Bool));
        const Value has_turns = compute(Op::Less, {value(graph_.integer(0)), turns}, Type::Bool);
        assign(is_turning, compute(Op::And, {holds_yet, has_turns}, Type::Bool));
        assign(turns, compute(Op::Sub, {turns, value(graph_.integer(1))}, Type::I32));
        return is_turning;
      });
      emit(std::move(stretch));
      assign(left, compute(Op::Sub, {left, length}, type));
      assign(is_open, compute(Op::And, {holds_yet, compute(Op::Less, {zero, left}, Type::Bool)}, Type::Bool));
      Instruction look{.kind = Kind::If, .arguments = {is_open}};
      look.body = capture([&] {
        assign(is_abandoned_, emit({.kind = Kind::Failed, .buffer = status_buffer()}, {Type::Bool}));
      });
      emit(std::move(look));
    });
    emit(std::move(stretches));
    assign(has_ended, negated(holds_yet));
    assign(is_abandoned_, compute(Op::Or, {is_abandoned_, holds_yet}, Type::Bool));
    is_abandoned_ = outer;
  } else {
    append(turn(loop, variables, lanes, std::identity{}));
  }
  state_lanes_ = outer_lanes;
  loop_variables_[has_ended] = std::move(variables);
  return has_ended;
}

}  // namespace ricci::loops
