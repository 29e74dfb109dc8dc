// Interprets a block with all its threads in lockstep. Each instruction runs once, for the active threads.
#include <algorithm>
#include <cmath>
#include <deque>
#include <iterator>
#include <limits>
#include <numeric>

#include "sim/memory.hpp"
#include "support/fail.hpp"

namespace ricci::sim {
namespace {

using loops::Instruction;
using loops::Value;
using Kind = Instruction::Kind;
using Threads = std::vector<int>;  ///< in increasing order, and never empty while a body runs

/// One value in every thread. It is held once while it is known to be the same in all.
class Register {
 public:
  explicit Register(Scalar value = {}) : common_(value) {}

  bool uniform() const { return per_thread_.empty(); }
  Scalar operator[](int thread) const { return uniform() ? common_ : per_thread_[thread]; }

  void set_uniform(Scalar value) {
    per_thread_.clear();
    common_ = value;
  }

  template <class Function>
  void set(int block_size, const Threads& active, Function value_in) {
    per_thread_.resize(block_size, common_);
    for (const int thread : active) per_thread_[thread] = value_in(thread);
  }

 private:
  Scalar common_;
  std::vector<Scalar> per_thread_;
};

/// Whether C defines the conversion of a float to this integer type.
bool fits(double value, Type type) {
  const double end = std::ldexp(1.0, 8 * size_of(type) - (is_unsigned(type) ? 0 : 1));
  return std::trunc(value) >= (is_unsigned(type) ? 0 : -end) && value < end;
}

class Interpreter {
 public:
  Interpreter(const loops::Function& function, void* const* operands, Memory& memory, i64 blocks,
              int warp_lanes)
      : function_(function),
        operands_(operands),
        memory_(memory),
        registers_(function.values.size()),
        everyone_(function.threads),
        blocks_(blocks),
        warp_lanes_(warp_lanes),
        fetches_(function.threads) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
  }

  void run_block(i64 block) {
    block_ = block;
    memory_.start_block(block);
    for (auto& groups : fetches_) groups.assign(1, {});
    run(function_.body, everyone_);
  }

 private:
  struct Fetch {
    int buffer = 0;
    i64 entry = 0;
    Scalar value;
  };

  void run(const loops::Body& body, const Threads& active) {
    if (active.empty()) return;
    for (const auto& instruction : body) run(instruction, active);
  }

  void run(const Instruction& step, const Threads& active) {
    switch (step.kind) {
      case Kind::Literal: return registers_[step.result].set_uniform({step.immediate});
      case Kind::Operand:
        return registers_[step.result].set_uniform(
            load_scalar(operands_[step.immediate], 0, type_of(step.result)));
      case Kind::Thread: return set(step.result, active, [](int thread) { return Scalar{thread}; });
      case Kind::Block: return registers_[step.result].set_uniform({block_});
      case Kind::Compute: return compute(step, active);
      case Kind::Variable: return assign(step.result, argument(step, 0), active);
      case Kind::Assign: return assign(step.arguments[0], argument(step, 1), active);
      case Kind::Load: return load(step, active);
      case Kind::AtomicAdd:
      case Kind::Store: return store(step, active);
      case Kind::For: return repeat_for(step, active);
      case Kind::While: return repeat_while(step, active);
      case Kind::If: return run(step.body, where(argument(step, 0), active));
      case Kind::Barrier: return meet(active);
      case Kind::Report: return report(step, active);
      case Kind::Failed: return registers_[step.result].set_uniform({memory_.has_failed(step.buffer)});
      case Kind::BlockEnd: return registers_[step.result].set_uniform({blocks_});
      case Kind::Fetch: return fetch(step, active);
      case Kind::Commit:
        for (const int thread : active) fetches_[thread].emplace_back();
        return;
      case Kind::Await: return await(step.immediate, active);
      case Kind::Mma:
        require_whole_warps(active);
        return warp_lanes_ == 64 ? multiply_as_amd(step, active) : multiply_as_nvidia(step, active);
      case Kind::Fence:
      case Kind::Forget:
      case Kind::Finish:
      case Kind::Prefetch:
      case Kind::Comment: return;
      case Kind::Any:
      case Kind::Gap:
      case Kind::Drain:
      case Kind::Lanes:
      case Kind::Broadcast: bug(fmt::format("{} has an instruction that only CPUs run", function_.name));
    }
  }

  void compute(const Instruction& step, const Threads& active) {
    const Register &a = argument(step, 0), &b = argument(step, 1), &c = argument(step, 2);
    const Type from = type_of(step.arguments[0]), to = type_of(step.result);
    define(step.result, a.uniform() && b.uniform() && c.uniform(), active, [&](int thread) {
      if (step.op == Op::Cast) return cast(a[thread], from, to, thread);
      if ((step.op == Op::Div || step.op == Op::Mod) && !is_float(from))
        return divide(step.op, from, a[thread], b[thread], thread);
      return apply(step.op, from, a[thread], b[thread], c[thread]);
    });
  }

  Scalar cast(Scalar value, Type from, Type to, int thread) const {
    if (is_float(from) && is_integer(to) && !fits(value.real(), to))
      memory_.fault(thread, fmt::format("casts {} to {}, which cannot hold it", value.real(), name_of(to)));
    return convert(value, from, to);
  }

  Scalar divide(Op op, Type type, Scalar a, Scalar b, int thread) const {
    const bool overflows = !is_unsigned(type) && b.bits == -1 && a == identity_of(Op::Max, type);
    if (b.bits == 0 || overflows)
      memory_.fault(thread, fmt::format("divides {} by {}", to_string(a, type), to_string(b, type)));
    const Scalar quotient = apply(Op::Div, type, a, b);
    return op == Op::Div ? quotient : apply(Op::Sub, type, a, apply(Op::Mul, type, quotient, b));
  }

  void assign(Value variable, const Register& source, const Threads& active) {
    define(variable, source.uniform() && active.size() == everyone_.size(), active,
           [&](int thread) { return source[thread]; });
  }

  void load(const Instruction& step, const Threads& active) {
    const Register &index = argument(step, 0), &guard = guard_of(step);
    // Any other memory must see each thread's read, to find its races.
    const bool constant = function_.buffers[step.buffer].space == loops::Buffer::Space::Constant;
    define(step.result, constant && index.uniform() && guard.uniform(), active, [&](int thread) {
      if (guard[thread].bits == 0) return Scalar{};
      return memory_.load(step.buffer, index[thread].bits + step.immediate, thread);
    });
  }

  void store(const Instruction& step, const Threads& active) {
    const Register &index = argument(step, 0), &guard = guard_of(step), &value = argument(step, 2);
    const auto write = step.kind == Kind::Store ? &Memory::store : &Memory::add_atomically;
    for (const int thread : active)
      if (guard[thread].bits != 0)
        (memory_.*write)(step.buffer, index[thread].bits + step.immediate, thread, value[thread]);
  }

  void fetch(const Instruction& step, const Threads& active) {
    for (const int thread : where(guard_of(step), active)) {
      const Fetch fetch{
          step.buffer, argument(step, 0)[thread].bits + step.immediate,
          memory_.load(step.source, argument(step, 2)[thread].bits + step.source_offset, thread)};
      memory_.begin_copy(fetch.buffer, fetch.entry, thread);
      fetches_[thread].back().push_back(fetch);
    }
  }

  void await(i64 pending, const Threads& active) {
    for (const int thread : active)
      for (auto& groups = fetches_[thread]; std::ssize(groups) > pending + 1; groups.pop_front())
        for (const Fetch& fetch : groups.front())
          memory_.finish_copy(fetch.buffer, fetch.entry, thread, fetch.value);
  }

  void require_whole_warps(const Threads& active) const {
    const int warp = warp_lanes_;
    for (std::size_t i = 0; i < active.size(); i += warp)
      if (active[i] % warp != 0 || i + warp > active.size() || active[i + warp - 1] != active[i] + warp - 1)
        memory_.fault(active[i], "reaches an MMA without the rest of its warp");
  }

  // From AMD's Matrix Instruction Calculator, for V_MFMA_F64_16X16X4 on CDNA 2 and 3: A[i][k] is in lane 16 k
  // + i, B[k][j] in lane 16 k + j, and D[i][j] in register i / 4 of lane 16 (i % 4) + j. HIP's dialect passes
  // the right entry as A.
  void multiply_as_amd(const Instruction& step, const Threads& active) {
    const Register &a = argument(step, 1), &b = argument(step, 0);
    for (int number = 0; number < 4; ++number) {
      const Register sum = argument(step, 2 + number);
      set(step.arguments.at(2 + number), active, [&](int thread) {
        const int lane = thread % 64, first = thread - lane, i = 4 * number + lane / 16, j = lane % 16;
        double total = sum[thread].real();
        for (int k = 0; k < 4; ++k)
          total = std::fma(a[first + 16 * k + i].real(), b[first + 16 * k + j].real(), total);
        return Scalar::of_real(total);
      });
    }
  }

  // From the PTX manual's fragments of mma.m8n8k4 and mma.m16n8k4 with .f64.
  void multiply_as_nvidia(const Instruction& step, const Threads& active) {
    constexpr int warp = 32, depth = 4;
    const auto halves = static_cast<std::size_t>(step.immediate);
    for (std::size_t c = 0; c < 2 * halves; ++c) {
      const Register &a = argument(step, c / 2), &b = argument(step, halves),
                     sum = argument(step, halves + 1 + c);
      set(step.arguments[halves + 1 + c], active, [&](int thread) {
        const int lane = thread % warp, first = thread - lane, row = lane >> 2,
                  column = lane % 4 * 2 + static_cast<int>(c & 1);
        double total = sum[thread].real();
        for (int k = 0; k < depth; ++k)
          total = std::fma(a[first + row * 4 + k].real(), b[first + column * 4 + k].real(), total);
        return Scalar::of_real(total);
      });
    }
  }

  void repeat_for(const Instruction& step, Threads active) {
    const Register &counter = registers_[step.result], &first = argument(step, 0), &end = argument(step, 1);
    const Type type = type_of(step.result);
    const auto finished = [&](int thread) {
      return apply(Op::Less, type, counter[thread], end[thread]).bits == 0;
    };
    define(step.result, first.uniform(), active, [&](int thread) { return first[thread]; });
    for (std::erase_if(active, finished); !active.empty(); std::erase_if(active, finished)) {
      run(step.body, active);
      define(step.result, counter.uniform(), active,
             [&](int thread) { return Scalar{counter[thread].bits + 1}; });
    }
  }

  void repeat_while(const Instruction& step, Threads active) {
    while (!(active = where(argument(step, 0), active)).empty()) run(step.body, active);
  }

  void meet(const Threads& active) {
    if (active.size() != everyone_.size())
      memory_.fault(*std::ranges::mismatch(everyone_, active).in1,
                    fmt::format("misses a barrier that thread {} waits at", active.front()));
    memory_.barrier();
  }

  void report(const Instruction& step, const Threads& active) {
    for (const int thread : where(argument(step, 0), active))
      memory_.report(step.buffer, step.immediate, argument(step, 1)[thread].bits);
  }

  static Threads where(const Register& condition, const Threads& active) {
    Threads chosen;
    std::ranges::copy_if(active, std::back_inserter(chosen),
                         [&](int thread) { return condition[thread].bits != 0; });
    return chosen;
  }

  template <class Function>
  void set(Value result, const Threads& active, Function value_in) {
    registers_[result].set(function_.threads, active, value_in);
  }

  /// Evaluates a `uniform` value in one thread only, which spares most of the index arithmetic.
  template <class Function>
  void define(Value result, bool uniform, const Threads& active, Function value_in) {
    if (uniform)
      registers_[result].set_uniform(value_in(active.front()));
    else
      set(result, active, value_in);
  }

  static bool has_argument(const Instruction& step, std::size_t position) {
    return position < step.arguments.size() && step.arguments[position] != loops::none;
  }
  const Register& argument(const Instruction& step, std::size_t position) const {
    return has_argument(step, position) ? registers_[step.arguments[position]] : zero_;
  }
  const Register& guard_of(const Instruction& step) const {
    return has_argument(step, 1) ? argument(step, 1) : true_;
  }
  Type type_of(Value value) const { return function_.values[value].type; }

  const loops::Function& function_;
  void* const* operands_;
  Memory& memory_;
  std::vector<Register> registers_;
  const Register zero_{Scalar{0}};
  const Register true_{Scalar{1}};
  Threads everyone_;
  i64 blocks_;
  int warp_lanes_;
  i64 block_ = 0;
  /// For each thread, its groups of unfinished Fetches. The last is still open.
  std::vector<std::deque<std::vector<Fetch>>> fetches_;
};

}  // namespace

void run(const loops::Function& function, void* const* operands, i64 blocks,
         std::span<const Allocation> allocations, int warp_lanes) {
  ensure(warp_lanes > 0 && function.threads > 0 && function.threads <= 1024, "a block has 1 to 1024 threads");
  ensure(blocks <= std::numeric_limits<std::int32_t>::max(), "a launch has fewer than 2^31 blocks");
  ensure(std::ranges::all_of(function.values, [](loops::ValueType value) { return value.lanes == 1; }),
         "a GPU function has no SIMD vectors");
  Memory memory(function, operands, allocations, warp_lanes);
  Interpreter interpreter(function, operands, memory, blocks, warp_lanes);
  for (i64 block = 0; block < blocks; ++block) interpreter.run_block(block);
}

}  // namespace ricci::sim
