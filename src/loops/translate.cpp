// The Builder's expressions.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "loops/builder.hpp"
#include "loops/primitives.hpp"
#include "passes/locality.hpp"
#include "passes/memory.hpp"
#include "support/fail.hpp"

namespace ricci::loops {
namespace {
using Kind = Instruction::Kind;
using OperandKind = runtime::Operand::Kind;

// An operation that might overflow has the whole range of its type.
bool may_wrap(Expr expr) {
  return is_integer(expr->type) && expr->range.low == identity_of(Op::Max, expr->type).bits &&
         expr->range.high == identity_of(Op::Min, expr->type).bits;
}

bool implies(Expr guard, Expr condition) {
  return guard == condition ||
         (guard->op == Op::And && guard->depth < condition->depth + 8 &&
          (implies(guard->operands[0], condition) || implies(guard->operands[1], condition)));
}

bool is_zero(Expr expr) { return expr->op == Op::Literal && expr->value.bits == 0; }

// Whether it is +0 wherever the condition fails, as a guarded load is.
bool vanishes_unless(Expr condition, Expr expr, int depth = 4) {
  const Exprs& parts = expr->operands;
  if (expr->op == Op::Read)
    return expr->tensor && expr->tensor->parameter < -1 && implies(expr->guard(), condition);
  if (depth == 0) return false;
  if (expr->op == Op::Select) return is_zero(parts[2]) && vanishes_unless(condition, parts[1], depth - 1);
  return expr->op == Op::Add && vanishes_unless(condition, parts[0], depth - 1) &&
         vanishes_unless(condition, parts[1], depth - 1);
}

}  // namespace

Type Builder::narrowest_type(Expr expr) {
  using Limits = std::numeric_limits<std::int32_t>;
  return expr->type == Type::I64 && expr->range.within(Limits::min(), Limits::max()) ? Type::I32 : expr->type;
}

Value Builder::find(Expr expr) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->values.find(expr); found != scope->values.end()) return found->second;
    // An outer loop may run the same index.
    if (std::ranges::find_first_of(scope->variables, expr->variables) != scope->variables.end()) break;
  }
  return none;
}

Value Builder::value(Expr expr) {
  if (const Value known = find(expr); known != none) return known;
  if (expr->op == Op::Size) {
    const auto number = static_cast<int>(expr->value.bits);
    bind(expr, number == passes::run_length_size ? runtime::Operand{OperandKind::RunLength}
                                                 : runtime::Operand{OperandKind::Size, number});
  }
  if (const auto leaf = leaves_.find(expr); leaf != leaves_.end()) {
    const Instruction fetch{
        .kind = Kind::Operand, .result = new_value({expr->type}), .immediate = operand(leaf->second)};
    const auto earlier = std::ranges::find(prologue_, fetch.immediate, &Instruction::immediate);
    return earlier != prologue_.end() ? earlier->result : prologue_.emplace_back(fetch).result;
  }
  if (const auto action = deferred_.find(expr); action != deferred_.end()) {
    (*action->second)();
    return find(expr);
  }
  const Value result = translate(expr);
  return scopes_.back().values[expr] = result;
}

Value Builder::value_as(Expr expr, Type type, int lanes) {
  if (expr->op == Op::Literal && expr->type == Type::I64 && type == Type::I64 && narrowest_type(expr) != type)
    return convert(emit({.kind = Kind::Literal, .immediate = expr->value.bits}, {type}), type, lanes);
  return convert(value(expr), type, lanes);
}

Value Builder::convert(Value value, Type type, int lanes) {
  const ValueType from = function_.values[value];
  if (from.type == type && from.lanes >= lanes) return value;
  const std::tuple key(value, type, lanes);
  for (const Scope& scope : scopes_)
    if (const auto found = scope.conversions.find(key); found != scope.conversions.end())
      return found->second;
  if (from.type != type) value = emit({.op = Op::Cast, .arguments = {value}}, {type, from.lanes});
  if (from.lanes < lanes) value = emit({.kind = Kind::Broadcast, .arguments = {value}}, {type, lanes});
  return scopes_.back().conversions[key] = value;
}

Value Builder::compute(Op op, std::vector<Value> arguments, Type type) {
  int lanes = 1;
  for (const Value argument : arguments) lanes = std::max(lanes, function_.values[argument].lanes);
  // A selection between vectors may have one condition for all lanes.
  for (Value& argument : std::span(arguments).subspan(op == Op::Select ? 1 : 0))
    argument = convert(argument, function_.values[argument].type, lanes);
  return emit({.op = op, .arguments = std::move(arguments)}, {type, lanes});
}

Value Builder::translate(Expr expr) {
  switch (expr->op) {
    case Op::Literal:
      return emit({.kind = Kind::Literal, .immediate = expr->value.bits}, {narrowest_type(expr)});
    case Op::Index:
      ensure(lane_variables_.contains(expr), "an index is used outside its loop");
      return emit({.kind = Kind::Lanes}, {Type::I32, lanes_of({expr}).width});
    case Op::Read: {
      const LaneCount lanes = lanes_of({expr});
      if (lanes.width > 1 && !index_counts_.empty()) prefetch_gather(expr);
      Instruction load = access(Kind::Load, expr->tensor, expr->operands[0], expr->guard(), lanes);
      const bool has_slack = function_.buffers[load.buffer].space == Buffer::Space::Local;
      if (has_slack && function_.values[load.arguments[0]].lanes == 1) load.active_lanes = lanes.width;
      return emit(std::move(load), {expr->type, lanes.width});
    }
    case Op::Reduce: reduce({expr}); return find(expr);
    case Op::Require: return check(expr);
    case Op::Search: return search(expr);
    case Op::While: return control(expr);
    case Op::Result: {
      const Value loop = value(expr->operands[0]);
      value(expr->operands[1]);
      return loop_variables_.at(loop)[expr->value.bits];
    }
    default: break;
  }
  if (expr->is_sealed()) return value(expr->operands[0]);
  if (expr->op == Op::Select && is_float(expr->type) && is_zero(expr->operands[2]) &&
      vanishes_unless(expr->operands[0], expr->operands[1]))
    return value(expr->operands[1]);
  if (const Expr simpler = in_primitives(expr))
    return convert(value(simpler), narrowest_type(expr), lanes_of({expr}).width);
  return expr->op == Op::Cast ? cast(expr) : arithmetic(expr);
}

Value Builder::arithmetic(Expr expr) {
  const Exprs& operands = expr->operands;
  if (is_float(expr->type) && (expr->op == Op::Add || expr->op == Op::Sub) && operands[0] != operands[1]) {
    const Expr product = operands[0];
    if (operands[1]->op == Op::Mul || product->op != Op::Mul || !fuses_multiply_add_)
      return add(expr->op, value(operands[0]), operands[1]);
    std::vector<Value> arguments{value(product->operands[0]), value(product->operands[1]),
                                 value(operands[1])};
    if (expr->op == Op::Sub) arguments[2] = compute(Op::Neg, {arguments[2]}, expr->type);
    return compute(Op::Fma, std::move(arguments), expr->type);
  }
  const auto numbers = std::span(operands).subspan(expr->op == Op::Select ? 1 : 0);
  Type type = is_comparison(expr->op) ? narrowest_type(operands[0]) : narrowest_type(expr);
  for (const Expr operand : numbers)
    if (narrowest_type(operand) != type) type = operand->type;
  // C compilers assume that signed arithmetic never wraps.
  const bool is_ring =
      expr->op == Op::Add || expr->op == Op::Sub || expr->op == Op::Mul || expr->op == Op::Neg;
  if (is_ring && may_wrap(expr)) type = size_of(type) == 8 ? Type::U64 : Type::U32;
  // They also cannot always tell that a dividend is not negative, which saves half of the instructions.
  const bool divides = expr->op == Op::FloorDiv || expr->op == Op::Div || expr->op == Op::Mod;
  if (divides && type == Type::I32 && operands[0]->range.low >= 0 && operands[1]->range.low >= 0)
    type = Type::U32;
  std::vector<Value> arguments;
  if (expr->op == Op::Select) arguments.push_back(value(operands[0]));
  for (const Expr operand : numbers) arguments.push_back(value_as(operand, type));
  const Value result = compute(expr->op == Op::FloorDiv ? Op::Div : expr->op, std::move(arguments),
                               is_comparison(expr->op) ? Type::Bool : type);
  return convert(result, narrowest_type(expr), 1);
}

// Whether to fuse follows from the expression alone, so that every copy of it rounds alike.
Value Builder::add(Op op, Value total, Expr term) {
  if (!fuses_multiply_add_ || term->op != Op::Mul) return compute(op, {total, value(term)}, term->type);
  std::vector<Value> arguments{value(term->operands[0]), value(term->operands[1]), total};
  if (op == Op::Sub) arguments[0] = compute(Op::Neg, {arguments[0]}, term->type);
  return compute(Op::Fma, std::move(arguments), term->type);
}

Value Builder::cast(Expr expr) {
  const Expr x = expr->operands[0];
  if (!is_float(x->type) || is_float(expr->type)) return convert(value(x), narrowest_type(expr), 1);
  const Expr least = graph_.literal(identity_of(Op::Max, expr->type), expr->type);
  const Expr most = graph_.literal(identity_of(Op::Min, expr->type), expr->type);
  const Expr low = graph::cast(least, x->type), high = graph::cast(most, x->type);
  const Expr fits = both(less(low, x), less(x, high));
  const Expr saturated =
      select(less_equal(high, x), most, select(less_equal(x, low), least, graph_.number(0, expr->type)));
  const Value truncated = value_as(select(fits, x, graph_.number(0, x->type)), expr->type);
  return compute(Op::Select, {value(fits), truncated, value_as(saturated, expr->type)}, expr->type);
}

Instruction Builder::access(Kind kind, Tensor array, Expr place, Expr guard, LaneCount lanes) {
  graph::Linear sum = graph::Linear::of(place);
  Instruction access{.kind = kind,
                     .buffer = buffer_of(array),
                     .immediate = std::exchange(sum.offset, 0),
                     .active_lanes = lanes.active};
  const auto varies = [&](const graph::Linear::Term& term) { return lanes_of({term.atom}).width > 1; };
  const auto lane = std::ranges::find_if(sum.terms, varies);
  access.follows_data = std::ranges::any_of(sum.terms, [&](const auto& term) {
    const Expr entry = term.atom->op == Op::Cast ? term.atom->operands[0] : term.atom;
    if (varies(term) && holds_state(entry)) return true;
    return varies(term) && entry->op == Op::Read && entry->tensor &&
           function_.buffers[buffer_of(entry->tensor)].space == Buffer::Space::Global;
  });
  access.is_in_loop = holds_state(guard);
  const bool is_global = function_.buffers[access.buffer].space == Buffer::Space::Global;
  const bool is_regular = std::ranges::count_if(sum.terms, varies) == 1 && lane->atom->is_variable() &&
                          (lane->factor == 1 || is_global) && array->type != Type::Bool;
  if (is_regular) {
    access.lane_stride = lane->factor;
    sum.terms.erase(lane);
  }
  // With strides that are sizes, neighbours differ by terms of sizes alone. Added last, those leave the rest
  // shared.
  const auto is_strided = [](const auto& term) {
    return term.atom->op == Op::Mul && !std::ranges::all_of(term.atom->variables, passes::is_short_variable);
  };
  const auto is_shift = [](const auto& term) { return graph::is_size(term.atom); };
  graph::Linear shift;
  const Expr whole = sum.build(graph_);
  if (std::ranges::any_of(sum.terms, is_strided)) {
    std::ranges::copy_if(sum.terms, std::back_inserter(shift.terms), is_shift);
    std::erase_if(sum.terms, is_shift);
  }
  if (!shift.terms.empty() && find(whole) == none) {
    const Value shifted =
        compute(Op::Add, {value_as(sum.build(graph_), Type::I64), value_as(shift.build(graph_), Type::I64)},
                Type::I64);
    scopes_.back().values[whole] = convert(shifted, narrowest_type(whole), 1);
  }
  const Value index = value(whole);
  access.arguments = {convert(index, function_.values[index].type, is_regular ? 1 : lanes.width),
                      is_true(guard) ? none : value(guard)};
  return access;
}

int Builder::status_buffer() {
  return buffer(
      {.name = "status", .type = Type::I64, .operand = operand({OperandKind::Status}), .written = true});
}

Value Builder::check(Expr expr) {
  const LaneCount lanes = lanes_of({expr});
  emit({.kind = Kind::Report,
        .arguments = {value_as(negation(expr->operands[0]), Type::Bool, lanes.width),
                      value_as(expr->operands[1], Type::I64, lanes.width)},
        .buffer = status_buffer(),
        .immediate = expr->value.bits,
        .active_lanes = lanes.active});
  return value_as(expr->operands[0], Type::Bool, lanes.width);
}

Value Builder::search(Expr expr) {
  const Expr key = expr->operands[2];
  value(key);
  const Value first = variable(expr->operands[0]), end = variable(expr->operands[1]);
  const Value open = variable(less(expr->operands[0], expr->operands[1]));
  const graph::Interval places{0, i64{1} << 60};
  const Expr low = graph_.index_within(places), high = graph_.index_within(places);
  Instruction loop{.kind = Kind::While, .arguments = {open}};
  loop.body = scoped({{low, first}, {high, end}}, [&] {
    const Expr middle = floor_div(low + high, 2), is_below = less(read(expr->tensor, {middle}), key);
    const Expr new_low = select(is_below, middle + 1, low), new_high = select(is_below, high, middle);
    const std::vector<Value> next{value(new_low), value(new_high), value(less(new_low, new_high))};
    for (std::size_t i = 0; const Value assigned : {first, end, open}) assign(assigned, next[i++]);
  });
  emit(std::move(loop));
  return first;
}

void Builder::reduce(const Exprs& reductions) {
  const Expr count = reductions[0]->operands[1];
  const Type index_type = narrowest_type(count);
  std::vector<Value> totals;
  std::unordered_map<Expr, Value> indices;
  Exprs bodies;
  Instruction loop{
      .kind = Kind::For, .result = new_value({index_type}), .immediate = constant(count).value_or(0)};
  loop.arguments = {value_as(graph_.integer(0), index_type), value_as(count, index_type)};
  for (const Expr reduction : reductions) {
    const ValueType type{reduction->type, lanes_of({reduction}).width};
    const Expr identity = graph_.literal(identity_of(reduction->combine, type.type), type.type);
    totals.push_back(
        emit({.kind = Kind::Variable, .arguments = {value_as(identity, type.type, type.lanes)}}, type));
    indices.emplace(reduction->operands[0], loop.result);
    bodies.push_back(reduction->operands[2]);
  }
  loop.body = scoped(std::move(indices), [&] {
    share_loops(bodies);
    for (std::size_t r = 0; r < reductions.size(); ++r) {
      const ValueType type = function_.values[totals[r]];
      // The running total, as a leaf that the simplifier knows nothing about.
      const Expr total = graph_.intern(
          {.op = Op::Read, .type = type.type, .operands = {reductions[r], reductions[r]->operands[0]}});
      scopes_.back().values[total] = totals[r];
      emit({.kind = Kind::Assign,
            .arguments = {totals[r],
                          value_as(make(reductions[r]->combine, total, bodies[r]), type.type, type.lanes)}});
    }
  });
  emit(std::move(loop));
  for (std::size_t r = 0; r < reductions.size(); ++r) scopes_.back().values[reductions[r]] = totals[r];
}

void Builder::share_loops(const Exprs& exprs) {
  std::map<Expr, Exprs> by_count;
  std::unordered_set<Expr> seen;
  const std::function<void(Expr)> collect = [&](Expr expr) {
    if (!expr->reduces || !seen.insert(expr).second || find(expr) != none) return;
    if (expr->op == Op::Reduce) return by_count[expr->operands[1]].push_back(expr);
    if (expr->op == Op::While) return;
    for (const Expr operand : expr->operands) collect(operand);
  };
  for (const Expr expr : exprs) collect(expr);
  for (auto& [count, reductions] : by_count) {
    // A reduction inside another's loop keeps that loop's index free, and must not see it bound afresh.
    const auto is_captured = [&, &all = reductions](Expr reduction) {
      return std::ranges::any_of(all, [&](Expr other) { return depends_on(reduction, other->operands[0]); });
    };
    if (std::ranges::none_of(reductions, is_captured)) reduce(reductions);
  }
}

}  // namespace ricci::loops
