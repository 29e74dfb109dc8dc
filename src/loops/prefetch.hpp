#pragma once

#include "loops/memory_map.hpp"

namespace ricci::loops {

/// Emits `body`, the code of element `element`, with prefetches for element `ahead` spread evenly through its
/// arithmetic. They cover the ranges that `accesses` touch.
void append_with_prefetches(Builder& builder, const Function& function, Body body,
                            const std::vector<Address>& accesses, Expr element, Expr ahead, int line_bytes);

}  // namespace ricci::loops
