// Turns expressions into instructions, each at most once in a scope.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "graph/loop.hpp"
#include "loops/ir.hpp"

namespace ricci::loops {

using graph::Expr;
using graph::Exprs;
using graph::Tensor;

/// Expressions given to a Builder read only *flat arrays*: tensors of rank 1 that stand for buffers. What
/// such an array holds never changes, so a load may be reused; a buffer that is written again gets a new one.
class Builder {
 public:
  Builder(graph::Graph& graph, Function& function, bool fuses_multiply_add);

  /// The number of an operand, which is added if it is new.
  int operand(runtime::Operand operand);
  /// The number of a buffer, which is added unless one has the same operand.
  int buffer(Buffer buffer);
  Tensor flat_array(int buffer, Tensor list = {});
  /// Has vectors that are gathered through this packed array of so many indices prefetch those of later ones.
  void prefetch_through(Tensor indices, Expr count) { index_counts_.emplace(indices, count); }
  /// Makes `leaf` stand for an operand.
  void bind(Expr leaf, runtime::Operand operand);
  /// Makes `variable` stand for the result of a Thread, Block or BlockEnd instruction.
  void bind(Expr variable, Instruction::Kind kind);

  /// Makes `variable` stand for a value, in the current scope.
  void bind(Expr variable, Value value) { scopes_.back().values[variable] = value; }
  /// The same for an integer that is known to lie in the variable's range.
  void alias(Expr variable, Expr value) { bind(variable, value_as(value, narrowest_type(variable))); }
  /// Leaves that have no value until one of them is wanted. Then `define` runs, and binds them all.
  Exprs deferred(Type type, std::size_t count, std::function<void(const Exprs&)> define);

  /// The same value, which later expressions cannot take apart: its parts may read memory that has been
  /// reused by then. Values with different owners stay distinct.
  Expr sealed(Expr value, Tensor owner);

  /// Emits the outermost reductions of the expressions, those with the same count in one loop.
  void share_loops(const Exprs& exprs);
  /// With `whole_vector`, the lanes that are not active may be stored too.
  void store(Tensor array, Expr place, Expr value, Expr guard, bool whole_vector = false);
  void add_atomically(Tensor array, Expr place, Expr value, Expr guard);
  /// A store from one read of global memory, asynchronously.
  void fetch(Tensor array, Expr place, Expr read, Expr guard);
  void comment(std::string text);

  /// Runs `body` for `index` from `first` to below `end`.
  void loop(Expr index, Expr first, Expr end, const std::function<void()>& body);
  /// Runs `body` where the condition holds. What it returns stays evaluated, and is meaningless elsewhere.
  void when(Expr condition, const std::function<Exprs()>& body);
  /// A variable that counts the lanes of a vector, of which the first `active` matter.
  Expr lanes(int width, int active);
  /// Emits `body` aside, for the caller to append.
  Body capture(const std::function<void()>& body);
  void append(Body body);

  Value value(Expr expr);
  Value value_as(Expr expr, Type type, int lanes = 1);
  /// Adds an instruction to the current scope, with a new result of the given type.
  Value emit(Instruction instruction, ValueType type);
  void emit(Instruction instruction);
  Value new_value(ValueType type);
  int buffer_of(Tensor array) const { return buffers_.at(array); }

  /// Moves all that was emitted into the function.
  void finish();

 private:
  struct Scope {
    Exprs variables;
    std::unordered_map<Expr, Value> values;
    std::map<std::tuple<Value, Type, int>, Value> conversions;
    Body body;
  };
  struct LaneCount {
    int width = 1;
    int active = 1;
  };

  /// Offsets are 64-bit unless proven smaller.
  static Type narrowest_type(Expr expr);

  Value find(Expr expr) const;
  Value translate(Expr expr);
  Value arithmetic(Expr expr);
  Value cast(Expr expr);
  Value add(Op op, Value total, Expr term);
  Value compute(Op op, std::vector<Value> arguments, Type type);
  Value convert(Value value, Type type, int lanes);
  Instruction access(Instruction::Kind kind, Tensor array, Expr place, Expr guard, LaneCount lanes);
  void prefetch_gather(Expr gather);
  Value search(Expr expr);
  Value check(Expr expr);
  int status_buffer();
  void reduce(const Exprs& reductions);
  // In control.cpp.
  Value control(Expr node);
  void evaluate_invariants(const graph::Loop& loop);
  void assume(Expr condition);
  Body turn(const graph::Loop& loop, const std::vector<Value>& variables, LaneCount lanes,
            const std::function<Value(Value)>& goes_on);
  Value variable(Expr initial, int lanes = 1);
  void assign(Value variable, Value value);
  LaneCount lanes_of(std::initializer_list<Expr> exprs) const;
  Body scoped(std::unordered_map<Expr, Value> variables, const std::function<void()>& body);

  graph::Graph& graph_;
  Function& function_;
  bool fuses_multiply_add_;
  Body prologue_;  ///< fetches the operands
  std::deque<Scope> scopes_;
  std::unordered_map<Tensor, int> buffers_;
  std::unordered_map<Tensor, Expr> index_counts_;
  i64 gathers_ = 0;
  std::unordered_map<Expr, runtime::Operand> leaves_;
  std::unordered_map<Expr, LaneCount> lane_variables_;
  std::unordered_map<Expr, LaneCount> state_lanes_;
  std::unordered_map<Value, std::vector<Value>> loop_variables_;  ///< by the value of a While
  Value is_abandoned_ = none;  ///< the Variable that ends the enclosing loops, once a check has failed
  std::unordered_map<Expr, std::shared_ptr<std::function<void()>>> deferred_;
};

}  // namespace ricci::loops
