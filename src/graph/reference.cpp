#include "graph/reference.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>

#include "graph/build.hpp"
#include "graph/program.hpp"
#include "graph/rewrite.hpp"
#include "support/fail.hpp"

namespace ricci::graph {
namespace {

struct Storage {
  std::vector<i64> shape;
  Bytes owned;
  const void* data = nullptr;

  i64 count() const {
    i64 count = 1;
    for (const i64 extent : shape) count *= extent;
    return count;
  }
};

using Storages = std::unordered_map<Tensor, Storage>;

/// Expressions as a list of steps, each of which fills one slot.
class Tape {
 public:
  Tape(const Exprs& variables, const Storages& storages, std::span<const i64> sizes, i64& status)
      : storages_(storages), sizes_(sizes), status_(status), scopes_(1), slots_(variables.size()) {
    for (std::size_t i = 0; i < variables.size(); ++i)
      scopes_[0].slots.emplace(variables[i], static_cast<int>(i));
  }

  int record(Expr expr) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->slots.find(expr); found != scope->slots.end()) return found->second;
      if (scope->index && depends_on(expr, scope->index)) break;
    }
    Step step{expr};
    if (expr->op == Op::Reduce) {
      step.operands = {new_slot(), record(expr->operands[1])};
      scopes_.push_back({expr->operands[0], {{expr->operands[0], step.operands[0]}}});
      step.operands.push_back(record(expr->operands[2]));
      step.body = std::move(scopes_.back().steps);
      scopes_.pop_back();
    } else {
      for (const Expr operand : expr->operands) step.operands.push_back(record(operand));
    }
    const int slot = step.result = new_slot();
    if (expr->tensor) step.storage = &storages_.at(expr->tensor);
    if (expr->op == Op::Literal)
      slots_[slot] = expr->value;
    else if (expr->op == Op::Size)
      slots_[slot] = {sizes_[expr->value.bits]};
    else
      scopes_.back().steps.push_back(std::move(step));
    return scopes_.back().slots[expr] = slot;
  }

  void run(const std::vector<i64>& point) {
    for (std::size_t i = 0; i < point.size(); ++i) slots_[i] = {point[i]};
    run(scopes_[0].steps);
  }

  Scalar operator[](int slot) const { return slots_[slot]; }

  i64 place(const Storage& storage, const std::vector<int>& subscripts) const {
    i64 place = 0;
    for (std::size_t axis = 0; axis < storage.shape.size(); ++axis) {
      const i64 subscript = slots_[subscripts[axis]].bits;
      ensure(subscript >= 0 && subscript < storage.shape[axis], "an unguarded subscript is out of range");
      place = place * storage.shape[axis] + subscript;
    }
    return place;
  }

 private:
  struct Step {
    Expr expr;
    int result = 0;
    std::vector<int> operands;
    const Storage* storage = nullptr;
    std::vector<Step> body;
  };
  struct Scope {
    Expr index;
    std::unordered_map<Expr, int> slots;
    std::vector<Step> steps;
  };

  int new_slot() {
    slots_.emplace_back();
    return static_cast<int>(slots_.size()) - 1;
  }

  void run(const std::vector<Step>& steps) {
    for (const Step& step : steps) slots_[step.result] = value_of(step);
  }

  Scalar value_of(const Step& step) {
    const Node& node = *step.expr.get();
    const auto operand = [&](std::size_t i) {
      return i < step.operands.size() ? slots_[step.operands[i]] : Scalar{};
    };
    switch (node.op) {
      case Op::Read:
        if (slots_[step.operands.back()].bits == 0) return {};
        return load_scalar(step.storage->data, place(*step.storage, step.operands), node.type);
      case Op::Reduce: {
        Scalar total = identity_of(node.combine, node.type);
        for (i64 index = 0; index < operand(1).bits; ++index) {
          slots_[step.operands[0]] = {index};
          run(step.body);
          total = apply(node.combine, node.type, total, operand(2));
        }
        return total;
      }
      case Op::Require:
        if (operand(0).bits == 0 && status_ == 0)
          status_ = (node.value.bits + 1) << runtime::failure_bits |
                    (operand(1).bits & ((i64{1} << runtime::failure_bits) - 1));
        return operand(0);
      case Op::Search: {
        const auto* keys = static_cast<const i64*>(step.storage->data);
        return {std::lower_bound(keys + operand(0).bits, keys + operand(1).bits, operand(2).bits) - keys};
      }
      case Op::Cast: return convert(operand(0), node.operands[0]->type, node.type);
      default: return apply(node.op, node.operands[0]->type, operand(0), operand(1), operand(2));
    }
  }

  const Storages& storages_;
  std::span<const i64> sizes_;
  i64& status_;
  std::deque<Scope> scopes_;
  std::vector<Scalar> slots_;
};

class Evaluator {
 public:
  Evaluator(std::span<const i64> sizes, std::span<const void* const> inputs)
      : sizes_(sizes), inputs_(inputs) {}

  void compute(Tensor tensor) {
    Storage& storage = storages[tensor];
    storage.shape = extents(tensor->shape);
    if (tensor->kind == TensorNode::Kind::Input) {
      storage.data = inputs_[tensor->parameter];
      return;
    }
    storage.owned = tensor->base ? contents(tensor->base) : Bytes(storage.count() * size_of(tensor->type));
    storage.data = storage.owned.data();
    if (tensor->kind == TensorNode::Kind::Sort) {
      auto* keys = reinterpret_cast<i64*>(storage.owned.data());
      std::sort(keys, keys + storage.count());
    } else {
      write_points(tensor, storage);
    }
  }

  Bytes contents(Tensor tensor) const {
    const Storage& storage = storages.at(tensor);
    const auto* first = static_cast<const std::byte*>(storage.data);
    return {first, first + storage.count() * size_of(tensor->type)};
  }

  Storages storages;
  i64 status = 0;

 private:
  std::vector<i64> extents(const Exprs& shape) const {
    std::vector<i64> values;
    for (const Expr extent : shape) values.push_back(std::max<i64>(formula_of(extent).evaluate(sizes_), 0));
    return values;
  }

  void write_points(Tensor tensor, Storage& storage) {
    Graph& graph = *tensor->graph;
    const Exprs axes = graph.axes(tensor->domain);
    Tape tape(axes, storages, sizes_, status);
    const int body = tape.record(tensor->body);
    const int guard = tape.record(tensor->guard ? tensor->guard : graph.boolean(true));
    std::vector<int> targets;
    for (const Expr target : tensor->base ? tensor->targets : axes) targets.push_back(tape.record(target));

    const Storage domain{extents(tensor->domain)};
    std::vector<i64> point(axes.size());
    for (i64 left = domain.count(); left > 0; --left) {
      tape.run(point);
      if (tape[guard].bits != 0) {
        const i64 place = tape.place(storage, targets);
        Scalar value = tape[body];
        if (tensor->combine)
          value =
              apply(*tensor->combine, tensor->type, load_scalar(storage.data, place, tensor->type), value);
        store_scalar(storage.owned.data(), place, tensor->type, value);
      }
      for (std::size_t axis = point.size(); axis-- > 0 && ++point[axis] == domain.shape[axis];)
        point[axis] = 0;
    }
  }

  std::span<const i64> sizes_;
  std::span<const void* const> inputs_;
};

}  // namespace

Evaluation evaluate(const std::vector<Tensor>& tensors, std::span<const i64> sizes,
                    std::span<const void* const> inputs) {
  const std::vector<Tensor> order = topological_order(tensors);
  std::unordered_map<Tensor, int> readers;
  for (const Tensor tensor : tensors) ++readers[tensor];
  for (const Tensor tensor : order)
    for (const Tensor operand : operands_of(tensor)) ++readers[operand];

  Evaluator evaluator(sizes, inputs);
  for (const Tensor tensor : order) {
    evaluator.compute(tensor);
    for (const Tensor operand : operands_of(tensor))
      if (--readers[operand] == 0) evaluator.storages.erase(operand);
  }
  Evaluation result{.status = evaluator.status};
  for (const Tensor tensor : tensors) result.values.push_back(evaluator.contents(tensor));
  return result;
}

}  // namespace ricci::graph
