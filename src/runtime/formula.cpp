#include "runtime/formula.hpp"

#include <limits>

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

bool overflows(Op op, i64 a, i64 b) {
  constexpr i64 lowest = std::numeric_limits<i64>::min();
  i64 unused = 0;
  switch (op) {
    case Op::Add: return __builtin_add_overflow(a, b, &unused);
    case Op::Sub: return __builtin_sub_overflow(a, b, &unused);
    case Op::Mul: return __builtin_mul_overflow(a, b, &unused);
    case Op::Neg:
    case Op::Abs: return a == lowest;
    case Op::Div:
    case Op::FloorDiv: return a == lowest && b == -1;
    default: return false;
  }
}

struct Evaluation {
  std::span<const i64> sizes;
  std::vector<i64> indices;
  i64 turns_left = 1 << 20;

  i64 sum(std::span<const Formula::Term> body, i64 first, i64 end) {
    i64 total = 0;
    for (indices.push_back(first); indices.back() < end; ++indices.back())
      if (--turns_left < 0 || __builtin_add_overflow(total, of(body), &total))
        fail("the sizes are too large for a packed axis");
    indices.pop_back();
    return total;
  }

  i64 of(std::span<const Formula::Term> terms) {
    std::vector<i64> stack;
    for (std::size_t at = 0; at < terms.size(); ++at) {
      const auto [op, value] = terms[at];
      if (op == Op::Literal) {
        stack.push_back(value);
      } else if (op == Op::Size || op == Op::Index) {
        const std::span<const i64> known = op == Op::Size ? sizes : indices;
        ensure(value >= 0 && value < std::ssize(known), "a formula reads a size that was not given");
        stack.push_back(known[value]);
      } else if (op != Op::Cast) {  // Every value is already an i64.
        const int count = op == Op::Reduce ? 2 : arity(op);
        ensure(std::ssize(stack) >= count, "a formula lacks an operand");
        Scalar operands[3];
        for (int i = count; i-- > 0; stack.pop_back()) operands[i].bits = stack.back();
        if (overflows(op, operands[0].bits, operands[1].bits))
          fail("the sizes are too large: a count that follows from them overflows 64 bits");
        stack.push_back(op == Op::Reduce
                            ? sum(terms.subspan(at + 1, value), operands[0].bits, operands[1].bits)
                            : apply(op, Type::I64, operands[0], operands[1], operands[2]).bits);
        if (op == Op::Reduce) at += value;
      }
    }
    ensure(stack.size() == 1, "a formula does not have one value");
    return stack.back();
  }
};

}  // namespace

i64 Formula::evaluate(std::span<const i64> sizes) const { return Evaluation{sizes}.of(terms); }

}  // namespace ricci::runtime
