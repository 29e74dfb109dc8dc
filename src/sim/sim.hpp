// Runs GPU loop IR on the host, and refuses whatever could misbehave on hardware.
#pragma once

#include <cstddef>
#include <span>

#include "loops/ir.hpp"

namespace ricci::sim {

/// Host memory that a function may touch.
struct Allocation {
  const void* begin;
  std::size_t bytes;
};

/// Runs blocks 0 to `blocks` - 1. `operands[i]` points at the value of operand i, as for cuLaunchKernel.
///
/// Throws std::logic_error on a race, a read of unwritten shared memory, a stray or misaligned access, a
/// store to a read-only buffer, a barrier that some threads miss, or arithmetic that C leaves undefined. Only
/// a barrier orders two threads, even within a warp of `warp_lanes` threads.
void run(const loops::Function& function, void* const* operands, i64 blocks,
         std::span<const Allocation> allocations, int warp_lanes);

}  // namespace ricci::sim
