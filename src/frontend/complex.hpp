// Complex arithmetic, written out in real operations.
#pragma once

#include "frontend/value.hpp"

namespace ricci::frontend {

struct Complex {
  Expr real, imag;

  static Complex of(const Value& value) { return {value.body, value.part(Part::Imaginary).body}; }
  Complex mapped(const std::function<Expr(Expr)>& formula) const { return {formula(real), formula(imag)}; }
};

inline Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imag + b.imag}; }
inline Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imag - b.imag}; }
inline Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}
inline Complex conjugate(Complex a) { return {a.real, make(Op::Neg, a.imag)}; }

/// An operation of one operand ignores `b`. A result that is not complex has a null `imag`. Nothing if
/// complex numbers lack the operation.
std::optional<Complex> apply(Op op, Complex a, Complex b);

}  // namespace ricci::frontend
