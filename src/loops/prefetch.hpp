#pragma once

#include "loops/memory_map.hpp"

namespace ricci::loops {

struct PrefetchWindow {
  Expr element;  ///< the one in hand
  Expr last;     ///< of this thread's elements
  int lead_bytes = 0;
  int line_bytes = 0;
};

/// Emits `body`, the code of one element, with prefetches of what `accesses` will touch spread evenly through
/// its arithmetic. Memory then works at a steady rate, though the element takes its arrays in bursts.
void append_with_prefetches(Builder& builder, const Function& function, Body body,
                            const std::vector<Address>& accesses, const PrefetchWindow& window);

}  // namespace ricci::loops
