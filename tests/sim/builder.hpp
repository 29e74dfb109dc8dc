// Writes loop IR by hand, so that the simulator is tested apart from the compiler.
#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "sim/sim.hpp"

namespace ricci::sim {

class Builder {
 public:
  using Value = loops::Value;
  using Kind = loops::Instruction::Kind;
  using Space = loops::Buffer::Space;

  explicit Builder(int threads) : function{.name = "probe", .threads = threads} {}

  template <class T>
  int global(std::string name, Type type, std::vector<T>& data, bool written = true) {
    allocations_.push_back({data.data(), data.size() * sizeof(T)});
    return buffer(
        {std::move(name), type, Space::Global, operand(&pointers_.emplace_back(data.data())), 0, 0, written});
  }
  int constant(std::string name, std::vector<double>& data) {
    return buffer({std::move(name), Type::F64, Space::Constant, operand(data.data()), 0, std::ssize(data)});
  }
  int shared(std::string name, Type type, i64 offset, i64 count) {
    function.local_bytes = std::max(function.local_bytes, static_cast<int>(offset + count * size_of(type)));
    return buffer({std::move(name), type, Space::Local, -1, offset, count, true});
  }

  Value integer(i64 value) { return define(Type::I64, {.kind = Kind::Literal, .immediate = value}); }
  Value real(double value) {
    return define(Type::F64, {.kind = Kind::Literal, .immediate = Scalar::of_real(value).bits});
  }
  Value number(Type type, void* value) {
    return define(type, {.kind = Kind::Operand, .immediate = operand(value)});
  }
  Value thread() { return define(Type::I64, {.kind = Kind::Thread}); }
  Value block() { return define(Type::I64, {.kind = Kind::Block}); }
  Value compute(Op op, Value a, Value b) {
    return define(is_comparison(op) ? Type::Bool : function.values[a].type, {.op = op, .arguments = {a, b}});
  }
  Value cast(Type type, Value a) { return define(type, {.op = Op::Cast, .arguments = {a}}); }
  Value variable(Value first) {
    return define(function.values[first].type, {.kind = Kind::Variable, .arguments = {first}});
  }
  Value load(int buffer, Value index, Value guard = loops::none) {
    return define(function.buffers[buffer].type,
                  {.kind = Kind::Load, .arguments = {index, guard}, .buffer = buffer});
  }

  void assign(Value variable, Value value) { add({.kind = Kind::Assign, .arguments = {variable, value}}); }
  void store(int buffer, Value index, Value value, Value guard = loops::none) {
    add({.kind = Kind::Store, .arguments = {index, guard, value}, .buffer = buffer});
  }
  void barrier() { add({.kind = Kind::Barrier}); }
  void fetch(int buffer, Value index, int source, Value source_index, Value guard = loops::none) {
    add({.kind = Kind::Fetch, .arguments = {index, guard, source_index}, .buffer = buffer, .source = source});
  }
  void commit() { add({.kind = Kind::Commit}); }
  void await(i64 pending) { add({.kind = Kind::Await, .immediate = pending}); }
  void mma(std::vector<Value> lefts, Value right, const std::vector<Value>& sums) {
    const i64 rows = std::ssize(lefts);
    lefts.push_back(right);
    lefts.insert(lefts.end(), sums.begin(), sums.end());
    add({.kind = Kind::Mma, .arguments = std::move(lefts), .immediate = rows});
  }
  void report(int status, i64 check, Value failed, Value subscript) {
    add({.kind = Kind::Report, .arguments = {failed, subscript}, .buffer = status, .immediate = check});
  }
  void nest(Kind kind, Value condition, const std::function<void()>& fill) {
    add({.kind = kind, .arguments = {condition}, .body = body_of(fill)});
  }
  void loop(Value first, Value end, const std::function<void(Value)>& fill) {
    const Value counter = fresh(Type::I64);
    add({.kind = Kind::For, .result = counter, .arguments = {first, end}, .body = body_of([&] {
                                                                            fill(counter);
                                                                          })});
  }

  /// Runs the function, and gives the simulator's complaint, if any.
  std::string run(i64 blocks = 1, int warp_lanes = 32) {
    try {
      sim::run(function, operands_.data(), blocks, allocations_, warp_lanes);
      return "";
    } catch (const std::logic_error& fault) {
      return fault.what();
    }
  }

  loops::Function function;

 private:
  int operand(void* value) {
    operands_.push_back(value);
    return static_cast<int>(operands_.size()) - 1;
  }
  int buffer(loops::Buffer array) {
    function.buffers.push_back(std::move(array));
    return static_cast<int>(function.buffers.size()) - 1;
  }
  Value fresh(Type type) {
    function.values.push_back({type});
    return static_cast<Value>(function.values.size()) - 1;
  }
  void add(loops::Instruction instruction) { function.body.push_back(std::move(instruction)); }
  Value define(Type type, loops::Instruction instruction) {
    instruction.result = fresh(type);
    add(std::move(instruction));
    return function.body.back().result;
  }
  loops::Body body_of(const std::function<void()>& fill) {
    auto outer = std::exchange(function.body, {});
    fill();
    return std::exchange(function.body, std::move(outer));
  }

  std::deque<void*> pointers_;
  std::vector<void*> operands_;
  std::vector<Allocation> allocations_;
};

}  // namespace ricci::sim
