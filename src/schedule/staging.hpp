// Copies between global and local memory. With a layout of their own they move whole lines, however the
// arithmetic lies, and those of inputs can run ahead of it.
#pragma once

#include "schedule/schedule.hpp"

namespace ricci::schedule {

/// Whether it is one read of global memory.
bool copies_in(Tensor tensor, const passes::Kernel& kernel);
/// Whether it only takes another of the kernel's tensors to global memory.
bool copies_out(Tensor tensor, const passes::Kernel& kernel);

/// Whether it is a copy to which the recipe gives a layout of its own.
inline bool is_spread_copy(Tensor tensor, const passes::Kernel& kernel, const Recipe& recipe) {
  return (recipe.copies_inputs() && copies_in(tensor, kernel)) ||
         (recipe.copies_outputs() && copies_out(tensor, kernel));
}

/// The kernel with a copy of each input's element, if it reads most of that. The indices of a gather are
/// wanted at once, and so gain only from copies that run ahead.
passes::Kernel with_input_copies(const passes::Kernel& kernel, bool with_indices);
/// The kernel with a copy of each gather that a stage makes at all its points.
passes::Kernel with_gather_copies(const passes::Kernel& kernel);
/// The kernel with a copy before each store of a whole array.
passes::Kernel with_output_copies(const passes::Kernel& kernel);

/// Why a stage cannot fetch ahead; empty if it can. The schedule must also have two buffers or more.
std::string_view why_not_ahead(Tensor tensor, const passes::Kernel& kernel, const Target& target);

}  // namespace ricci::schedule
