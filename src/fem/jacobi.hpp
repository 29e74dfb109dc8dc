#pragma once

#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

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

inline long double jacobi_slope(int degree, long double a, long double b, long double z) {
  return (degree + a + b + 1) * jacobi(degree - 1, a + 1, b + 1, z) / 2;
}

/// In increasing order. Newton's method starts from their asymptotic places, so a and b may be 2 at most.
inline std::vector<long double> jacobi_zeros(int degree, long double a, long double b) {
  std::vector<long double> zeros;
  for (int i = degree; i > 0; --i) {
    long double& z = zeros.emplace_back(
        std::cos(std::numbers::pi_v<long double> * (i + a / 2 - 0.25L) / (degree + (a + b + 1) / 2)));
    for (int iteration = 0; iteration < 12; ++iteration)
      z -= jacobi(degree, a, b, z) / jacobi_slope(degree, a, b, z);
  }
  return zeros;
}

}  // namespace ricci::fem
