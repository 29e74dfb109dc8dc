#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace ricci::bench {

/// A relative error above this is more than rounding.
inline constexpr double tolerance = 1e-12;

/// The best rates that a device was seen to reach in this run.
struct Limits {
  double bytes_per_second = 0;
  double flops_per_second = 0;
};

/// The least work that any known algorithm does: a formula, never the compiler's own count.
struct Cost {
  double bytes = 0;
  double flops = 0;

  double seconds(const Limits& limits) const {
    return std::max(bytes / limits.bytes_per_second, flops / limits.flops_per_second);
  }
};

/// The result of one case.
struct Record {
  std::string name;
  int order = 0;
  std::int64_t elements = 0;
  std::int64_t points = 0;
  double seconds = 0;  ///< of one call
  Cost cost;
  std::optional<Cost> stored_cost;       ///< of Ax on as many points with Neko's stored factors
  double error = 0;                      ///< relative to the largest entry of an independent result
  std::optional<double> unscaled_error;  ///< where `error` allows for fem::rounding_gain
  std::string note;
  std::optional<std::string> recipe;

  /// False for NaN too.
  bool is_correct() const { return error <= tolerance; }
};

}  // namespace ricci::bench
