#include "loops/primitives.hpp"

#include "graph/build.hpp"

namespace ricci::loops {
namespace {

using graph::Expr;

Expr differ(Expr a, Expr b) { return negation(equal(a, b)); }

// Whether a remainder of C's has to move by one divisor to take the divisor's sign.
Expr needs_flooring(Expr rest, Expr divisor) {
  const Expr zero = rest->graph->number(0, rest->type);
  return either(both(less(rest, zero), less(zero, divisor)), both(less(zero, rest), less(divisor, zero)));
}

Expr integer_division(Op op, Expr a, Expr b) {
  graph::Graph& graph = *a->graph;
  const Expr zero = graph.number(0, a->type), one = graph.number(1, a->type);
  if (a->type == Type::I64 && a->range.low >= 0 && b->range.low > 0) return {};
  if (is_unsigned(a->type) || (a->range.low >= 0 && b->range.low >= 0)) {
    const Expr quotient = make(Op::Div, a, select(equal(b, zero), one, b));
    return select(equal(b, zero), zero, op == Op::Mod ? a - quotient * b : quotient);
  }
  // C's division traps on a divisor of 0, and may on one of -1.
  const Expr negates = equal(b, make(Op::Neg, one)),
             divisor = select(either(equal(b, zero), negates), one, b);
  const Expr quotient = make(Op::Div, a, divisor), rest = a - quotient * divisor;
  const Expr moves = needs_flooring(rest, divisor);
  if (op == Op::Mod) return select(moves, rest + divisor, rest);
  return select(equal(b, zero), zero,
                select(negates, make(Op::Neg, a), select(moves, quotient - one, quotient)));
}

}  // namespace

Expr in_primitives(Expr expr) {
  graph::Graph& graph = *expr->graph;
  const Op op = expr->op;
  const Expr a = expr->operands[0], b = expr->operands.size() > 1 ? expr->operands[1] : Expr{};
  const Expr zero = graph.number(0, a->type);
  if (op == Op::Cast) {
    if (a->type == Type::Bool) return select(a, graph.number(1, expr->type), graph.number(0, expr->type));
    return expr->type == Type::Bool ? differ(a, zero) : Expr{};
  }
  if (op == Op::Select)
    return expr->type == Type::Bool ? either(both(a, b), both(negation(a), expr->operands[2])) : Expr{};
  if (a->type == Type::Bool && op != Op::Not && op != Op::And && op != Op::Or)
    return cast(make(op, cast(a, Type::I32), b ? cast(b, Type::I32) : b), expr->type);
  switch (op) {
    case Op::Min:
    case Op::Max: {
      const Expr wins = op == Op::Min ? less(a, b) : less(b, a);
      return select(is_float(a->type) ? either(wins, differ(a, a)) : wins, a, b);
    }
    case Op::Abs:
      return is_float(a->type)      ? Expr{}
             : is_unsigned(a->type) ? a
                                    : select(less(a, zero), make(Op::Neg, a), a);
    case Op::FloorDiv:
      return is_float(a->type) ? make(Op::Floor, make(Op::Div, a, b)) : integer_division(op, a, b);
    case Op::Mod: {
      if (!is_float(a->type)) return integer_division(op, a, b);
      const Expr rest = make(Op::Fmod, a, b);
      return select(needs_flooring(rest, b), rest + b, rest);
    }
    default: return {};
  }
}

}  // namespace ricci::loops
