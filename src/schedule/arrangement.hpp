// What follows from a schedule: the order of its stages, the values that pass through local memory, where
// they lie there, and the barriers between them.
#pragma once

#include <map>
#include <vector>

#include "schedule/task.hpp"

namespace ricci::schedule {

/// A tensor's place in the block's shared or scratch memory.
struct LocalArray {
  std::vector<i64> strides;  ///< in entries; 0 for batch axes
  i64 element_stride = 0;
  i64 count = 0;  ///< of one buffer
  int buffers = 1;
  bool has_padded_rows = false;  ///< a store of a row's last vector may run past the row
  i64 offset = 0;                ///< in bytes
  /// The array that it replaces, entry by entry, while the same step still reads that.
  Tensor replaces;
};

/// Tasks that share one loop nest, and need nothing from other lanes. Those of one wave go point by point
/// together.
struct Step {
  std::vector<std::vector<Task>> waves;
  bool follows_barrier = false;

  const Layout& layout() const { return waves[0][0].layout; }
  /// Such steps come first, and have one task each.
  bool fetches_ahead() const { return waves[0][0].fetches_ahead; }
};

struct Arrangement {
  std::vector<Step> steps;
  std::map<Tensor, LocalArray> arrays;
  i64 parked_offset = 0;  ///< in bytes
  i64 local_bytes = 0;
};

Arrangement arrange(const Schedule& schedule, const Target& target);

/// The steps alone, before any barrier is known.
std::vector<Step> order_steps(const Schedule& schedule, const Target& target, bool depth_first);

}  // namespace ricci::schedule
