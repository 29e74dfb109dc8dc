#pragma once

#include "support/scalar.hpp"

namespace ricci::runtime {

/// c = a b for each of a batch, in f32 or f64, where a is m by k and b is k by n. The compiler describes it
/// by expressions and tensors, a plan by formulas and operands, and a call by numbers and addresses.
template <class Number, class Array>
struct MatrixProduct {
  /// Lies row after row, or with `transposed` column after column. The numbers count entries.
  struct Matrix {
    Array array{};
    Number offset{}, line_stride{}, batch_stride{};
    bool transposed = false;  ///< never for c
  };
  Type type = Type::F64;
  Number m{}, n{}, k{}, batch{};
  Matrix a, b, c;

  /// The same product in other terms.
  template <class ToNumber, class ToArray>
  auto converted(ToNumber number, ToArray array) const {
    using Other = MatrixProduct<decltype(number(m)), decltype(array(a.array))>;
    const auto matrix = [&](const Matrix& x) {
      return typename Other::Matrix{array(x.array), number(x.offset), number(x.line_stride),
                                    number(x.batch_stride), x.transposed};
    };
    return Other{type, number(m), number(n), number(k), number(batch), matrix(a), matrix(b), matrix(c)};
  }
};

}  // namespace ricci::runtime
