// Which memory a view touches. Nothing here allocates, and every view must be aligned to its entries.
#pragma once

#include "runtime/backend.hpp"

namespace ricci::runtime {

/// From the lowest byte to the highest of a view that is not a stack.
Region region_of(const View& view);

/// Whether the two have the same entries at the same indices, and some.
bool is_same_array(const View& a, const View& b);

/// False only if they share no byte. It is exact unless their strides are so tangled that it gives up.
bool may_overlap(const View& a, const View& b);

/// False only if no two indices name one entry.
bool may_overlap_itself(const View& view);

/// Calls `visit` with each array of a stack, or else with the view itself.
void for_each_piece(const View& view, auto visit) {
  if (view.slice_offsets().empty()) return visit(view);
  for (i64 slice = 0; slice < view.shape()[0]; ++slice) visit(view[slice]);
}

}  // namespace ricci::runtime
