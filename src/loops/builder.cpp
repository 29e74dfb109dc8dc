// The Builder's scopes and statements. Its expressions are in translate.cpp.
#include "loops/builder.hpp"

#include <algorithm>

#include "graph/build.hpp"

namespace ricci::loops {
namespace {
using Kind = Instruction::Kind;

// A size that is never evaluated: it keeps the simplifier from assuming anything about a flat array's length.
constexpr int unknown_size = -2;
}  // namespace

Builder::Builder(graph::Graph& graph, Function& function, bool fuses_multiply_add)
    : graph_(graph), function_(function), fuses_multiply_add_(fuses_multiply_add), scopes_(1) {}

int Builder::operand(runtime::Operand operand) {
  auto& operands = function_.operands;
  const auto number = std::ranges::find(operands, operand) - operands.begin();
  if (number == std::ssize(operands)) operands.push_back(operand);
  return static_cast<int>(number);
}

int Builder::buffer(Buffer buffer) {
  auto& buffers = function_.buffers;
  const auto found =
      buffer.operand < 0 ? buffers.end() : std::ranges::find(buffers, buffer.operand, &Buffer::operand);
  const auto number = found - buffers.begin();
  if (found == buffers.end()) buffers.push_back(std::move(buffer));
  return static_cast<int>(number);
}

Tensor Builder::flat_array(int buffer, Tensor list) {
  const int number = -2 - static_cast<int>(buffers_.size());
  // Another launch may use the number again, and the base tells the two apart.
  const Tensor array = graph_.input({.type = function_.buffers[buffer].type,
                                     .shape = {graph_.size(unknown_size)},
                                     .parameter = number,
                                     .base = list,
                                     .range = list ? list->range : std::nullopt});
  buffers_.emplace(array, buffer);
  return array;
}

void Builder::bind(Expr leaf, runtime::Operand operand) { leaves_.emplace(leaf, operand); }

void Builder::bind(Expr variable, Kind kind) {
  scopes_.back().values.emplace(variable, emit({.kind = kind}, {narrowest_type(variable)}));
}

Expr Builder::sealed(Expr value, Tensor owner) {
  if (value->op == Op::Literal) return value;
  return graph_.intern({.op = Op::Cast, .type = value->type, .value = {owner->id}, .operands = {value}});
}

Exprs Builder::deferred(Type type, std::size_t count, std::function<void(const Exprs&)> define) {
  // The simplifier knows nothing about a read of no tensor.
  Exprs leaves;
  while (leaves.size() < count)
    leaves.push_back(
        graph_.intern({.op = Op::Read,
                       .type = type,
                       .operands = {graph_.integer(std::ssize(deferred_) + std::ssize(leaves))}}));
  const auto action =
      std::make_shared<std::function<void()>>([leaves, define = std::move(define)] { define(leaves); });
  for (const Expr leaf : leaves) deferred_.emplace(leaf, action);
  return leaves;
}

Value Builder::new_value(ValueType type) {
  function_.values.push_back(type);
  return static_cast<Value>(function_.values.size()) - 1;
}

Value Builder::emit(Instruction instruction, ValueType type) {
  instruction.result = new_value(type);
  return scopes_.back().body.emplace_back(std::move(instruction)).result;
}

void Builder::emit(Instruction instruction) { scopes_.back().body.push_back(std::move(instruction)); }

void Builder::comment(std::string text) { emit({.kind = Kind::Comment, .text = std::move(text)}); }

void Builder::store(Tensor array, Expr place, Expr value, Expr guard, bool whole_vector) {
  if (is_false(guard)) return;
  const LaneCount lanes = lanes_of({place, value, guard});
  const Value stored = value_as(value, array->type, lanes.width);
  Instruction store = access(Kind::Store, array, place, guard, lanes);
  store.arguments.push_back(stored);
  if (whole_vector && function_.values[store.arguments[0]].lanes == 1) store.active_lanes = lanes.width;
  function_.buffers[store.buffer].written = true;
  emit(std::move(store));
}

void Builder::add_atomically(Tensor array, Expr place, Expr value, Expr guard) {
  if (is_false(guard)) return;
  store(array, place, value, guard);
  scopes_.back().body.back().kind = Kind::AtomicAdd;
}

void Builder::fetch(Tensor array, Expr place, Expr read, Expr guard) {
  Instruction fetch = access(Kind::Fetch, array, place, guard, {});
  const Instruction load = access(Kind::Load, read->tensor, read->operands[0], guard, {});
  fetch.source = load.buffer;
  fetch.source_offset = load.immediate;
  fetch.arguments.push_back(load.arguments[0]);
  function_.buffers[fetch.buffer].written = true;
  emit(std::move(fetch));
}

Body Builder::scoped(std::unordered_map<Expr, Value> variables, const std::function<void()>& body) {
  Scope& scope = scopes_.emplace_back();
  for (const auto& [variable, value] : variables) scope.variables.push_back(variable);
  scope.values = std::move(variables);
  body();
  Body emitted = std::move(scope.body);
  scopes_.pop_back();
  return emitted;
}

Body Builder::capture(const std::function<void()>& body) { return scoped({}, body); }

void Builder::append(Body body) { std::ranges::move(body, std::back_inserter(scopes_.back().body)); }

void Builder::loop(Expr index, Expr first, Expr end, const std::function<void()>& body) {
  const bool is_narrow = narrowest_type(first) == Type::I32 && narrowest_type(end) == Type::I32;
  const Type type = is_narrow ? Type::I32 : Type::I64;
  Instruction loop{.kind = Kind::For,
                   .result = new_value({type}),
                   .arguments = {value_as(first, type), value_as(end, type)}};
  if (constant(first) == 0) loop.immediate = constant(end).value_or(0);
  loop.body = scoped({{index, loop.result}}, body);
  emit(std::move(loop));
}

void Builder::when(Expr condition, const std::function<Exprs()>& body) {
  if (is_true(condition)) {
    // The scope still ends, or loads would be held in registers for whichever later code repeats them.
    std::unordered_map<Expr, Value> kept;
    append(scoped({}, [&] {
      for (const Expr expr : body()) kept.emplace(expr, value(expr));
    }));
    return scopes_.back().values.merge(kept);
  }
  Instruction branch{.kind = Kind::If, .arguments = {value(condition)}};
  std::vector<std::pair<Expr, Value>> kept;
  branch.body = scoped({}, [&] {
    for (const Expr expr : body()) {
      const Value inner = value(expr);
      if (expr->op == Op::Literal || scopes_.back().values.erase(expr) == 0) continue;
      kept.emplace_back(expr, new_value(function_.values[inner]));
      emit({.kind = Kind::Assign, .arguments = {kept.back().second, inner}});
      scopes_.back().values.emplace(expr, kept.back().second);
    }
  });
  for (const auto& [expr, variable] : kept) {
    const ValueType type = function_.values[variable];
    emit({.kind = Kind::Variable,
          .result = variable,
          .arguments = {value_as(graph_.number(0, type.type), type.type, type.lanes)}});
    scopes_.back().values[expr] = variable;
  }
  emit(std::move(branch));
}

Expr Builder::lanes(int width, int active) {
  if (active == 1) return graph_.integer(0);
  for (const auto& [known, count] : lane_variables_)
    if (count.width == width && count.active == active) return known;
  const Expr lane = graph_.index(graph_.integer(active));
  lane_variables_.emplace(lane, LaneCount{width, active});
  return lane;
}

Builder::LaneCount Builder::lanes_of(std::initializer_list<Expr> exprs) const {
  for (const Expr expr : exprs)
    for (const Expr variable : expr->variables) {
      const auto& known = variable->op == Op::State ? state_lanes_ : lane_variables_;
      if (const auto found = known.find(variable); found != known.end() && found->second.width > 1)
        return found->second;
    }
  return {};
}

void Builder::finish() {
  function_.body = std::move(prologue_);
  std::ranges::move(scopes_[0].body, std::back_inserter(function_.body));
}

}  // namespace ricci::loops
