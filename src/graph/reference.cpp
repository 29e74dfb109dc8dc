#include "graph/reference.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "graph/build.hpp"
#include "graph/loop.hpp"
#include "graph/program.hpp"
#include "graph/rewrite.hpp"

namespace ricci::graph {
namespace {

using runtime::Tape;
using Numbers = std::unordered_map<Tensor, int>;

/// Writes the expressions of one tensor as steps, each of which fills one slot.
class Recorder {
 public:
  Recorder(const Exprs& variables, const Numbers& arrays) : arrays_(arrays), scopes_(1) {
    for (const Expr variable : variables) scopes_[0].slots.emplace(variable, new_slot());
  }

  int record(Expr expr) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->slots.find(expr); found != scope->slots.end()) return found->second;
      if (std::ranges::find_first_of(scope->variables, expr->variables) != scope->variables.end()) break;
    }
    Tape::Step step{expr->op, expr->type, expr->operands.empty() ? expr->type : expr->operands[0]->type,
                    expr->combine, expr->tensor ? arrays_.at(expr->tensor) : expr->value.bits};
    if (expr->op == Op::Reduce) {
      step.operands = {new_slot(), record(expr->operands[1])};
      scopes_.push_back({{expr->operands[0]}, {{expr->operands[0], step.operands[0]}}});
      step.operands.push_back(record(expr->operands[2]));
      step.body = std::move(scopes_.back().steps);
      scopes_.pop_back();
    } else if (expr->op == Op::While) {
      record_loop(Loop::of(expr), step);
    } else {
      for (const Expr operand : expr->operands) step.operands.push_back(record(operand));
    }
    const int slot = step.result = new_slot();
    if (expr->op == Op::While) loop_operands_[slot] = step.operands;
    if (expr->op == Op::Result) step.operands = {loop_operands_.at(step.operands[0])[1 + 3 * step.number]};
    if (expr->op == Op::Literal)
      slots_[slot] = expr->value;
    else
      scopes_.back().steps.push_back(std::move(step));
    return scopes_.back().slots[expr] = slot;
  }

  void finish(Tape::Array& array) {
    array.slots = std::move(slots_);
    array.steps = std::move(scopes_[0].steps);
  }

 private:
  struct Scope {
    Exprs variables;
    std::unordered_map<Expr, int> slots;
    std::vector<Tape::Step> steps;
  };

  void record_loop(const Loop& loop, Tape::Step& step) {
    Scope scope{loop.states};
    step.operands = {0};
    for (std::size_t k = 0; k < loop.states.size(); ++k)
      step.operands.insert(step.operands.end(),
                           {scope.slots[loop.states[k]] = new_slot(), record(loop.initial[k]), 0});
    if (loop.limit) step.operands.push_back(record(loop.limit));
    scopes_.push_back(std::move(scope));
    step.operands[0] = record(loop.condition);
    step.number = std::ssize(scopes_.back().steps);
    for (std::size_t k = 0; k < loop.states.size(); ++k) step.operands[3 + 3 * k] = record(loop.next[k]);
    step.body = std::move(scopes_.back().steps);
    scopes_.pop_back();
  }

  int new_slot() {
    slots_.emplace_back();
    return static_cast<int>(slots_.size()) - 1;
  }

  const Numbers& arrays_;
  std::deque<Scope> scopes_;
  std::vector<Scalar> slots_;
  std::unordered_map<int, std::vector<int>> loop_operands_;  ///< by the slot of a While
};

std::vector<runtime::Formula> formulas_of(const Exprs& extents) {
  std::vector<runtime::Formula> formulas;
  for (const Expr extent : extents) formulas.push_back(formula_of(extent));
  return formulas;
}

Tape::Array array_of(Tensor tensor, const Numbers& arrays) {
  using Kind = Tape::Array::Kind;
  if (tensor->kind == TensorNode::Kind::Input)
    return {Kind::Input, tensor->type, formulas_of(tensor->shape), tensor->parameter, tensor->part};
  Tape::Array array{tensor->kind == TensorNode::Kind::Sort ? Kind::Sort : Kind::Points, tensor->type,
                    formulas_of(tensor->shape), tensor->base ? arrays.at(tensor->base) : -1};
  if (array.kind == Kind::Sort) return array;

  Graph& graph = *tensor->graph;
  const Exprs axes = graph.axes(tensor->domain);
  Recorder recorder(axes, arrays);
  array.domain = formulas_of(tensor->domain);
  array.body = recorder.record(tensor->body);
  array.guard = recorder.record(tensor->guard ? tensor->guard : graph.boolean(true));
  for (const Expr target : tensor->base ? tensor->targets : axes)
    array.targets.push_back(recorder.record(target));
  array.combine = tensor->combine;
  recorder.finish(array);
  return array;
}

}  // namespace

Tape record(const std::vector<Tensor>& tensors) {
  const std::vector<Tensor> order = topological_order(tensors);
  Numbers readers, numbers;
  for (const Tensor tensor : tensors) ++readers[tensor];
  for (const Tensor tensor : order)
    for (const Tensor operand : operands_of(tensor)) ++readers[operand];

  Tape tape;
  for (const Tensor tensor : order) {
    numbers[tensor] = static_cast<int>(tape.arrays.size());
    Tape::Array& array = tape.arrays.emplace_back(array_of(tensor, numbers));
    for (const Tensor operand : operands_of(tensor))
      if (--readers[operand] == 0) array.last_reads.push_back(numbers.at(operand));
  }
  for (const Tensor tensor : tensors) tape.results.push_back(numbers.at(tensor));
  return tape;
}

}  // namespace ricci::graph
