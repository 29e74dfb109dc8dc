#pragma once

#include <algorithm>

namespace ricci {

/// The highest rates of a device: of its main memory, and of its arithmetic in f64.
struct Limits {
  double bytes_per_second = 0;
  double flops_per_second = 0;
};

struct Cost {
  double bytes = 0;
  double flops = 0;

  /// The *bound*: no such work takes less, unless its data lie in a cache.
  double seconds(const Limits& limits) const {
    return std::max(bytes / limits.bytes_per_second, flops / limits.flops_per_second);
  }
  bool is_bound_by_memory(const Limits& limits) const {
    return bytes / limits.bytes_per_second >= flops / limits.flops_per_second;
  }
  /// Flops for each byte.
  double intensity() const { return bytes > 0 ? flops / bytes : 0; }
};

}  // namespace ricci
