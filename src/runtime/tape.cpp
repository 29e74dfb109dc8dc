#include "runtime/tape.hpp"

#include <algorithm>

#include "runtime/plan.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

using Bytes = std::vector<std::byte>;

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

class Player {
 public:
  Player(const Tape& tape, std::span<const i64> sizes, std::span<const void* const> inputs)
      : tape_(tape), sizes_(sizes), inputs_(inputs), storages_(tape.arrays.size()) {}

  Tape::Outcome run() {
    for (std::size_t number = 0; number < storages_.size(); ++number) {
      compute(tape_.arrays[number], storages_[number]);
      for (const int done : tape_.arrays[number].last_reads) storages_[done] = {};
    }
    Tape::Outcome outcome{.status = status_};
    for (const int result : tape_.results) outcome.values.push_back(contents(result));
    return outcome;
  }

 private:
  void compute(const Tape::Array& array, Storage& storage) {
    storage.shape = extents(array.shape);
    if (array.kind == Tape::Array::Kind::Input) {
      storage.data = inputs_[array.source];
      if (array.part != Part::Whole) take_part(array, storage);
      return;
    }
    storage.owned = array.source >= 0 ? contents(array.source) : Bytes(storage.count() * size_of(array.type));
    storage.data = storage.owned.data();
    if (array.kind == Tape::Array::Kind::Sort) {
      auto* keys = reinterpret_cast<i64*>(storage.owned.data());
      std::sort(keys, keys + storage.count());
    } else {
      write_points(array, storage);
    }
  }

  static void take_part(const Tape::Array& input, Storage& storage) {
    storage.owned.resize(storage.count() * size_of(input.type));
    for (i64 place = 0, count = storage.count(); place < count; ++place)
      store_scalar(storage.owned.data(), place, input.type,
                   load_scalar(storage.data, place_of_part(place, input.part), input.type));
    storage.data = storage.owned.data();
  }

  Bytes contents(int array) const {
    const auto* first = static_cast<const std::byte*>(storages_[array].data);
    return {first, first + storages_[array].count() * size_of(tape_.arrays[array].type)};
  }

  std::vector<i64> extents(const std::vector<Formula>& shape) const {
    std::vector<i64> values;
    for (const Formula& extent : shape) values.push_back(std::max<i64>(extent.evaluate(sizes_), 0));
    return values;
  }

  void write_points(const Tape::Array& array, Storage& storage) {
    slots_ = array.slots;
    const Storage domain{extents(array.domain)};
    for (i64 left = domain.count(); left > 0; --left) {
      run(array.steps);
      if (slots_[array.guard].bits != 0) {
        const i64 target = place(storage, array.targets);
        Scalar value = slots_[array.body];
        if (array.combine)
          value = apply(*array.combine, array.type, load_scalar(storage.data, target, array.type), value);
        store_scalar(storage.owned.data(), target, array.type, value);
      }
      for (std::size_t axis = domain.shape.size(); axis-- > 0 && ++slots_[axis].bits == domain.shape[axis];)
        slots_[axis] = {};
    }
  }

  i64 place(const Storage& storage, const std::vector<int>& subscripts) const {
    i64 place = 0;
    for (std::size_t axis = 0; axis < storage.shape.size(); ++axis) {
      const i64 subscript = slots_[subscripts[axis]].bits;
      ensure(subscript >= 0 && subscript < storage.shape[axis], "an unguarded subscript is out of range");
      place = place * storage.shape[axis] + subscript;
    }
    return place;
  }

  void run(std::span<const Tape::Step> steps) {
    for (const Tape::Step& step : steps) slots_[step.result] = value_of(step);
  }

  /// The operands are the condition; each state with its initial and next value; and any limit.
  bool run_loop(const Tape::Step& step) {
    const std::vector<int>& operands = step.operands;
    const bool is_branch = operands.size() % 3 == 1;
    std::vector<Scalar> values((operands.size() - 1) / 3);
    const auto advance = [&](std::size_t source) {
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = slots_[operands[source + 3 * k]];
      for (std::size_t k = 0; k < values.size(); ++k) slots_[operands[1 + 3 * k]] = values[k];
    };
    advance(2);
    for (i64 turn = 0; is_branch ? turn == 0 : status_ == 0; ++turn) {
      run(std::span(step.body).first(step.number));
      if (slots_[operands[0]].bits == 0) break;
      if (!is_branch && turn >= slots_[operands.back()].bits) return false;
      run(std::span(step.body).subspan(step.number));
      advance(3);
    }
    return true;
  }

  Scalar value_of(const Tape::Step& step) {
    const auto operand = [&](std::size_t i) {
      return i < step.operands.size() ? slots_[step.operands[i]] : Scalar{};
    };
    switch (step.op) {
      case Op::Size: return {sizes_[step.number]};
      case Op::Read: {
        if (slots_[step.operands.back()].bits == 0) return {};
        const Storage& storage = storages_[step.number];
        return load_scalar(storage.data, place(storage, step.operands), step.type);
      }
      case Op::Reduce: {
        Scalar total = identity_of(step.combine, step.type);
        for (i64 index = 0; index < operand(1).bits; ++index) {
          slots_[step.operands[0]] = {index};
          run(step.body);
          total = apply(step.combine, step.type, total, operand(2));
        }
        return total;
      }
      case Op::While: return {run_loop(step)};
      case Op::Result: return operand(0);
      case Op::Require:
        if (operand(0).bits == 0 && status_ == 0)
          status_ = (step.number + 1) << failure_bits | (operand(1).bits & ((i64{1} << failure_bits) - 1));
        return operand(0);
      case Op::Search: {
        const auto* keys = static_cast<const i64*>(storages_[step.number].data);
        return {std::lower_bound(keys + operand(0).bits, keys + operand(1).bits, operand(2).bits) - keys};
      }
      case Op::Cast: return convert(operand(0), step.operand_type, step.type);
      default: return apply(step.op, step.operand_type, operand(0), operand(1), operand(2));
    }
  }

  const Tape& tape_;
  std::span<const i64> sizes_;
  std::span<const void* const> inputs_;
  std::vector<Storage> storages_;
  std::vector<Scalar> slots_;
  i64 status_ = 0;
};

}  // namespace

Tape::Outcome Tape::play(std::span<const i64> sizes, std::span<const void* const> inputs) const {
  return Player(*this, sizes, inputs).run();
}

}  // namespace ricci::runtime
