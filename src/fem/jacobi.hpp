#pragma once

#include <utility>

namespace ricci::fem {

/// Jacobi's polynomial for the weight (1 - z)^a (1 + z)^b.
inline long double jacobi(int degree, long double a, long double b, long double z) {
  long double below = 1, value = (a - b + (a + b + 2) * z) / 2;
  for (int k = 2; k <= degree; ++k) {
    const long double c = 2 * k + a + b;
    below = std::exchange(value, ((c - 1) * (c * (c - 2) * z + a * a - b * b) * value -
                                  2 * (k + a - 1) * (k + b - 1) * c * below) /
                                     (2 * k * (k + a + b) * (c - 2)));
  }
  return degree == 0 ? 1 : value;
}

}  // namespace ricci::fem
