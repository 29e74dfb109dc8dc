// Parts of an element that never meet, such as several fields to which one operator is applied. Each can go
// to a block of its own, which then needs no more code, registers or local memory than for one field.
#pragma once

#include <map>

#include "passes/memory.hpp"

namespace ricci::schedule {

/// For Kernel::part_axes: an axis that precedes the batch axes of every stored tensor, and along which no sum
/// shares any work. Empty if there is none.
std::map<graph::Tensor, int> find_parts(const passes::Kernel& kernel);

/// Whether a part has more entries in global memory to itself than all of them read.
bool parts_share_little(const passes::Kernel& kernel);

i64 count_parts(const passes::Kernel& kernel);

}  // namespace ricci::schedule
