// The scalars, vectors and matrices of an integrand. Their entries are lazy scalars.
#pragma once

#include <concepts>
#include <string_view>
#include <vector>

#include "ricci/lazy.hpp"

namespace ricci::fem {

class Tensor {
 public:
  /// Zero, of whatever shape it is added to or stands for.
  Tensor() : Tensor(0) {}
  /// A scalar. The lazy array has no axes.
  Tensor(const Lazy& scalar) : Tensor(Shape{}, {scalar}) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Tensor(Number number) : Tensor(Lazy(static_cast<double>(number))) {}
  /// At most two axes, of which the last is fastest.
  Tensor(const Shape& shape, std::vector<Lazy> entries);
  /// A vector of scalars, or a matrix of rows.
  static Tensor of(const std::vector<Tensor>& parts);
  static Tensor identity(int dimension);

  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  const std::vector<Lazy>& entries() const { return entries_; }
  /// An entry of a vector, or a row of a matrix.
  Tensor operator[](int index) const;

 private:
  Shape shape_;
  std::vector<Lazy> entries_;
};

/// The operation with this name in NumPy, on each entry. A scalar goes with any shape.
Tensor entrywise(std::string_view name, const std::vector<Tensor>& operands);

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
/// A multiple, or the product of a matrix with a matrix or a vector.
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& scalar);
/// Sums over the last axis of `a` and the first of `b`.
Tensor dot(const Tensor& a, const Tensor& b);
/// Sums over all axes.
Tensor inner(const Tensor& a, const Tensor& b);
Tensor outer(const Tensor& a, const Tensor& b);
Tensor transpose(const Tensor& matrix);
/// The mean of a matrix and its transpose.
Tensor sym(const Tensor& matrix);
Tensor trace(const Tensor& matrix);

// Of up to three rows.
Tensor det(const Tensor& matrix);
Tensor cofactors(const Tensor& matrix);
Tensor inverse(const Tensor& matrix);

inline Tensor where(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  return entrywise("where", {condition, yes, no});
}

// These are templates only so that a call on plain numbers never finds them.
#define RICCI_UNARY(function, name) \
  Tensor function(const std::same_as<Tensor> auto& x) { return entrywise(name, {x}); }
#define RICCI_BINARY(function, name)                                                                    \
  template <std::convertible_to<Tensor> A, std::convertible_to<Tensor> B>                               \
  requires std::same_as<A, Tensor> || std::same_as<B, Tensor> Tensor function(const A& a, const B& b) { \
    return entrywise(name, {a, b});                                                                     \
  }
// clang-format off
RICCI_UNARY(operator-, "negative") RICCI_UNARY(abs, "absolute") RICCI_UNARY(sqrt, "sqrt")
RICCI_UNARY(exp, "exp") RICCI_UNARY(log, "log") RICCI_UNARY(sin, "sin") RICCI_UNARY(cos, "cos")
RICCI_UNARY(tanh, "tanh") RICCI_BINARY(pow, "power") RICCI_BINARY(maximum, "maximum")
RICCI_BINARY(minimum, "minimum") RICCI_BINARY(operator<, "less") RICCI_BINARY(operator>, "greater")
RICCI_BINARY(operator<=, "less_equal") RICCI_BINARY(operator>=, "greater_equal")
// clang-format on
#undef RICCI_UNARY
#undef RICCI_BINARY

}  // namespace ricci::fem
