#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "ricci/roofline.hpp"

namespace ricci::bench {

/// A relative error above this is more than rounding.
inline constexpr double tolerance = 1e-12;

/// The largest difference over the largest expected entry; NaN if any entry is.
double relative_error(std::span<const double> found, std::span<const double> expected);

/// The larger of two errors, where NaN is the largest.
double worse(double a, double b);

/// The result of one case.
struct Record {
  std::string name;
  int order = 0;
  std::int64_t elements = 0;
  std::int64_t points = 0;
  double seconds = 0;  ///< of one call
  Cost cost;           ///< the least of any known algorithm: a formula, never the compiler's own count
  std::optional<Cost> stored_cost;       ///< of Ax on as many points with Neko's stored factors
  double error = 0;                      ///< relative to the largest entry of an independent result
  std::optional<double> unscaled_error;  ///< where `error` allows for fem::rounding_gain
  std::optional<double> memory_bytes;
  std::string note;
  std::optional<std::string> recipe;
  std::string method;  ///< where the user has chosen one

  /// A published roofline, which has a rate of arithmetic of its own.
  struct Published {
    Cost cost;
    double flops_per_second = 0;

    double seconds(const Limits& limits) const {
      return cost.seconds({limits.bytes_per_second, flops_per_second});
    }
  };
  std::optional<Published> published;

  /// False for NaN too.
  bool is_correct() const { return error <= tolerance; }
};

}  // namespace ricci::bench
