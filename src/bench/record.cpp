#include "bench/record.hpp"

#include <cmath>

namespace ricci::bench {

double relative_error(std::span<const double> found, std::span<const double> expected) {
  double difference = 0, largest = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference = worse(difference, std::abs(found[i] - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return difference == 0 ? 0 : difference / largest;
}

double worse(double a, double b) { return a > b || std::isnan(a) ? a : b; }

}  // namespace ricci::bench
