#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "ricci/fem/fem.hpp"
#include "support.hpp"

namespace ricci::fem {

using Values = std::vector<double>;

inline Values random_values(std::int64_t count, unsigned seed, double low = -1, double high = 1) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> uniform(low, high);
  Values values(count);
  for (double& value : values) value = uniform(engine);
  return values;
}

inline double dot(const Values& a, const Values& b) {
  return static_cast<double>(std::inner_product(a.begin(), a.end(), b.begin(), 0.0L));
}

/// Every entry lies within `tolerance` times the largest expected one.
inline auto close_to(const Values& expected, double tolerance) {
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  return testing::Pointwise(testing::DoubleNear(tolerance * largest), expected);
}

}  // namespace ricci::fem
