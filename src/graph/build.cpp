#include "graph/build.hpp"

#include <algorithm>

#include "graph/linear.hpp"
#include "graph/loop.hpp"
#include "support/fail.hpp"

namespace ricci::graph {
namespace {

bool is_literal(Expr expr) { return !expr || expr->op == Op::Literal; }

bool is_number(Expr expr, double value) {
  return expr->op == Op::Literal && expr->value == convert(Scalar::of_real(value), Type::F64, expr->type);
}

bool takes_no_value(Expr variable) { return variable->extent && variable->extent->range.high <= 0; }

// Only rules that change no result, but for those of an absorbing zero.
Expr simplify_real(Op op, Expr a, Expr b) {
  switch (op) {
    case Op::Neg: return a->absorbing ? a : a->op == Op::Neg ? a->operands[0] : Expr{};
    case Op::Add:
      if (a->absorbing || b->absorbing) return a->absorbing ? b : a;
      if (b->op == Op::Neg) return a - b->operands[0];
      return a->op == Op::Neg ? b - a->operands[0] : Expr{};
    case Op::Sub:
      if (a->absorbing || b->absorbing) return b->absorbing ? a : make(Op::Neg, b);
      return b->op == Op::Neg ? a + b->operands[0] : Expr{};
    case Op::Mul:
      for (const auto& [factor, other] : {std::pair(a, b), std::pair(b, a)}) {
        if (factor->absorbing) return factor;
        if (is_number(factor, 1)) return other;
        if (is_number(factor, -1)) return make(Op::Neg, other);
      }
      return {};
    case Op::Div: return is_number(b, 1) ? a : Expr{};
    default: return {};
  }
}

Expr simplify_logic(Op op, Expr a, Expr b) {
  if (op == Op::Not) {
    if (a->op == Op::Not) return a->operands[0];
    const bool ordered = (a->op == Op::Less || a->op == Op::LessEqual) && !is_float(a->operands[0]->type);
    return ordered ? make(a->op == Op::Less ? Op::LessEqual : Op::Less, a->operands[1], a->operands[0])
                   : Expr{};
  }
  if (op != Op::And && op != Op::Or) return {};
  const i64 neutral = op == Op::And;
  for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto value = constant(one)) return *value == neutral ? other : one;
    if (one == other || (other->op == op && std::ranges::count(other->operands, one) > 0)) return other;
  }
  return {};
}

Expr simplify(Op op, Expr a, Expr b, Expr c) {
  if (op == Op::Select) {
    if (const auto condition = constant(a)) return *condition != 0 ? b : c;
    return b == c ? b : a->op == Op::Not ? select(a->operands[0], c, b) : Expr{};
  }
  if (is_float(a->type))
    if (const Expr simpler = simplify_real(op, a, b)) return simpler;
  if (is_literal(a) && is_literal(b) && is_literal(c)) {
    const Scalar value = apply(op, a->type, a->value, b ? b->value : Scalar{}, c ? c->value : Scalar{});
    return a->graph->literal(value, is_comparison(op) ? Type::Bool : a->type);
  }
  if (a->type == Type::I64) return simplify_index(op, a, b);
  return a->type == Type::Bool ? simplify_logic(op, a, b) : Expr{};
}

// The entry of a list, or of a `const` table if its structure gives it.
Expr known_entry(Tensor tensor, const Exprs& subscripts) {
  using Entry = runtime::TableStructure::Entry;
  if (!tensor->listed.empty() && is_literal(subscripts[0]))
    return tensor->graph->literal({tensor->listed.at(subscripts[0]->value.bits)}, tensor->type);
  if (tensor->structure.entries.empty() || !std::ranges::all_of(subscripts, is_literal)) return {};
  i64 place = 0;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
    place = place * tensor->shape[axis]->value.bits + subscripts[axis]->value.bits;
  switch (tensor->structure.entries.at(place)) {
    case Entry::Zero: return tensor->graph->absorbing_zero(tensor->type);
    case Entry::One: return tensor->graph->number(1, tensor->type);
    case Entry::MinusOne: return cast(tensor->graph->integer(-1), tensor->type);
    default: return {};
  }
}

}  // namespace

Expr make(Op op, Expr a, Expr b, Expr c) {
  const Type type = op == Op::Select ? b->type : a->type;
  ensure((!b || b->type == type) && (!c || c->type == type) && (op != Op::Select || a->type == Type::Bool),
         "operands of different types");
  if (const Expr simpler = simplify(op, a, b, c)) return simpler;
  Exprs operands{a, b, c};
  operands.resize(arity(op));
  return a->graph->intern(
      {.op = op, .type = is_comparison(op) ? Type::Bool : type, .operands = std::move(operands)});
}

Expr cast(Expr value, Type type) {
  Graph& graph = *value->graph;
  if (value->type == type) return value;
  if (value->absorbing) return graph.absorbing_zero(type);
  if (value->op == Op::Literal) return graph.literal(convert(value->value, value->type, type), type);
  return graph.intern({.op = Op::Cast, .type = type, .operands = {value}});
}

Expr choose(Expr position, std::span<const Expr> arms, i64 first) {
  constexpr std::size_t longest_chain = 8;
  Graph& graph = *position->graph;
  if (arms.size() == 1) return arms.front();
  const std::size_t split = arms.size() > longest_chain ? arms.size() / 2 : 1;
  const i64 next = first + static_cast<i64>(split);
  const Expr before = choose(position, arms.first(split), first);
  const Expr after = choose(position, arms.subspan(split), next);
  return select(split == 1 ? equal(position, graph.integer(first)) : less(position, graph.integer(next)),
                before, after);
}

Expr in_range(Expr subscript, Expr extent) {
  Graph& graph = *subscript->graph;
  const bool is_own_axis = subscript->is_variable() && subscript->extent == extent;
  if (is_own_axis || (subscript->range.low >= 0 && subscript->range.high < extent->range.low))
    return graph.boolean(true);
  return both(less_equal(graph.integer(0), subscript), less(subscript, extent));
}

Expr read(Tensor tensor, Exprs subscripts, Expr guard) {
  Graph& graph = *tensor->graph;
  ensure(subscripts.size() == tensor->shape.size(), "a read has the wrong number of subscripts");
  const Expr always = graph.boolean(true);
  if (!guard) guard = always;
  if (is_false(guard)) return graph.number(0, tensor->type);
  bool inside = true;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    const Interval range = subscripts[axis]->range;
    // Then the read can only be in code that never runs. It stays if it has the variable that shows as much,
    // or else a subscript made from it would seem to be a constant, which is checked all the same.
    const bool strays = range.high < 0 || range.low >= tensor->shape[axis]->range.high;
    if (strays && std::ranges::none_of(subscripts[axis]->variables, takes_no_value))
      return graph.number(0, tensor->type);
    inside = inside && (guard == always || is_true(in_range(subscripts[axis], tensor->shape[axis])));
  }
  if (inside)
    if (const Expr entry = known_entry(tensor, subscripts)) return entry;
  subscripts.push_back(inside ? always : guard);
  return graph.intern(
      {.op = Op::Read, .type = tensor->type, .operands = std::move(subscripts), .tensor = tensor});
}

Expr reduce(Op combine, Expr index, Expr count, Expr body) {
  Graph& graph = *body->graph;
  if (count->range.high <= 0) return graph.literal(identity_of(combine, body->type), body->type);
  if (combine == Op::Add && body->absorbing) return body;
  return graph.intern(
      {.op = Op::Reduce, .type = body->type, .combine = combine, .operands = {index, count, body}});
}

Expr require(Expr condition, Expr subscript, int check) {
  if (is_true(condition)) return condition;
  return condition->graph->intern(
      {.op = Op::Require, .type = Type::Bool, .value = {check}, .operands = {condition, subscript}});
}

Expr search(Tensor sorted, Expr first, Expr end, Expr key) {
  return key->graph->intern({.op = Op::Search, .operands = {first, end, key}, .tensor = sorted});
}

Expr rebuild(Expr original, Exprs operands) {
  if (operands == original->operands) return original;
  switch (original->op) {
    case Op::Read: {
      const Expr guard = operands.back();
      operands.pop_back();
      return read(original->tensor, std::move(operands), guard);
    }
    case Op::Reduce: return reduce(original->combine, operands[0], operands[1], operands[2]);
    case Op::Require: return require(operands[0], operands[1], static_cast<int>(original->value.bits));
    case Op::Search: return search(original->tensor, operands[0], operands[1], operands[2]);
    case Op::While:
      return original->graph->intern(
          {.op = Op::While, .type = Type::Bool, .value = original->value, .operands = std::move(operands)});
    case Op::Result: return result_of(operands[0], original->value.bits, operands[1]);
    case Op::Cast: return cast(operands[0], original->type);
    default: operands.resize(3); return make(original->op, operands[0], operands[1], operands[2]);
  }
}

std::optional<i64> constant(Expr expr) {
  if (expr->op != Op::Literal || is_float(expr->type)) return std::nullopt;
  return expr->value.bits;
}

bool depends_on(Expr expr, Expr variable) { return std::ranges::count(expr->variables, variable) > 0; }

Expr volume(Graph& graph, const Exprs& extents) {
  Expr count = graph.integer(1);
  for (const Expr extent : extents) count = count * make(Op::Max, extent, graph.integer(0));
  return count;
}

Expr flatten(Graph& graph, std::span<const Expr> point, const Exprs& extents) {
  Expr place = graph.integer(0);
  for (std::size_t axis = 0; axis < point.size(); ++axis) place = place * extents[axis] + point[axis];
  return place;
}

Exprs unflatten(Expr place, const Exprs& extents) {
  Exprs point(extents.size());
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    const Expr divisor = make(Op::Max, extents[axis], place->graph->integer(1));
    point[axis] = axis == 0 ? place : mod(place, divisor);
    if (axis > 0) place = floor_div(place, divisor);
  }
  return point;
}

}  // namespace ricci::graph
