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

}  // namespace

i64 Formula::evaluate(std::span<const i64> sizes) const {
  std::vector<i64> stack;
  for (const Term& term : terms) {
    if (term.op == Op::Literal) {
      stack.push_back(term.value);
    } else if (term.op == Op::Size) {
      ensure(term.value >= 0 && term.value < std::ssize(sizes), "a formula reads a size that was not given");
      stack.push_back(sizes[term.value]);
    } else if (term.op != Op::Cast) {  // Every value is already an i64.
      ensure(std::ssize(stack) >= arity(term.op), "a formula lacks an operand");
      Scalar operands[3];
      for (int i = arity(term.op); i-- > 0; stack.pop_back()) operands[i].bits = stack.back();
      if (overflows(term.op, operands[0].bits, operands[1].bits))
        fail("the sizes are too large: a count that follows from them overflows 64 bits");
      stack.push_back(apply(term.op, Type::I64, operands[0], operands[1], operands[2]).bits);
    }
  }
  ensure(stack.size() == 1, "a formula does not have one value");
  return stack.back();
}

}  // namespace ricci::runtime
