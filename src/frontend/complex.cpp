#include "frontend/complex.hpp"

#include <cmath>

namespace ricci::frontend {
namespace {

/// By Smith's method, which squares nothing and so overflows only with the result.
Complex quotient(Complex a, Complex b) {
  if (b.imag->absorbing) return a.mapped([&](Expr x) { return x->absorbing ? x : make(Op::Div, x, b.real); });
  const Expr is_steep = less(make(Op::Abs, b.real), make(Op::Abs, b.imag));
  const auto turned = [&](Complex z) {
    return Complex{select(is_steep, z.imag, z.real), select(is_steep, make(Op::Neg, z.real), z.imag)};
  };
  a = turned(a);
  b = turned(b);
  const Expr slope = make(Op::Div, b.imag, b.real), divisor = b.real + b.imag * slope;
  return {make(Op::Div, a.real + a.imag * slope, divisor), make(Op::Div, a.imag - a.real * slope, divisor)};
}

Expr modulus(Complex z) { return make(Op::Hypot, z.real, z.imag); }

Complex exponential(Complex z) {
  Graph& graph = *z.real->graph;
  const Expr length = make(Op::Exp, z.real), zero = graph.number(0, z.real->type);
  if (z.imag->absorbing) return {length, z.imag};
  // An infinite length on the real axis must not make a NaN.
  return {length * make(Op::Cos, z.imag),
          select(both(equal(z.imag, zero), equal(length, graph.number(HUGE_VAL, length->type))), z.imag,
                 length * make(Op::Sin, z.imag))};
}

Complex root(Complex z) {
  Graph& graph = *z.real->graph;
  const Expr zero = graph.number(0, z.real->type), half = graph.number(0.5, z.real->type);
  const Expr larger = make(Op::Sqrt, half * make(Op::Abs, z.real) + half * modulus(z));
  const Expr is_left = less(z.real, zero),
             known = select(is_left, make(Op::Copysign, larger, z.imag), larger);
  const Expr other = select(equal(larger, zero), z.imag, make(Op::Div, half * z.imag, known));
  return {select(is_left, other, known), select(is_left, known, other)};
}

}  // namespace

std::optional<Complex> apply(Op op, Complex a, Complex b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return quotient(a, b);
    case Op::Equal: return Complex{both(equal(a.real, b.real), equal(a.imag, b.imag))};
    case Op::Abs: return Complex{modulus(a)};
    case Op::Exp: return exponential(a);
    case Op::Log: return Complex{make(Op::Log, modulus(a)), make(Op::Atan2, a.imag, a.real)};
    case Op::Sqrt: return root(a);
    default: return std::nullopt;
  }
}

}  // namespace ricci::frontend
