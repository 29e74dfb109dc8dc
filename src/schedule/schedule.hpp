// A schedule: the choices, as plain data, that turn one kernel's tensors into loops. Any choice gives right
// results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "passes/memory.hpp"
#include "schedule/layout.hpp"
#include "schedule/recipe.hpp"
#include "target/target.hpp"

namespace ricci::schedule {

struct Stage {
  Tensor tensor;
  Layout layout;
  bool unrolls_sums =
      false;              ///< reductions of constant length are written out, so that zeros of tables drop out
  bool even_odd = false;  ///< see even_odd.hpp

  bool defers_stores =
      false;  ///< all points are computed first, so that their loads can be merged and overlap
};

struct Schedule {
  /// The threads of a block, or the lanes of a vector.
  int lanes = 1;
  /// The elements that a block takes at once. On a CPU it is 1, or one for each lane.
  int elements = 1;
  /// CPU: how many bytes of prefetches are under way ahead of their use; 0 for none.
  int prefetch_bytes = 0;
  /// GPU: how many blocks should fit a multiprocessor at once; 0 leaves that to the vendor's compiler.
  int resident_blocks = 0;
  /// One for each tensor of the kernel, in that order.
  std::vector<Stage> stages;
};

/// The schedule that follows from a recipe and the kernel's structure. It takes at most `most_elements` at
/// once.
Schedule choose(const passes::Kernel& kernel, const Target& target, const Recipe& recipe, int most_elements);

/// The recipes that are worth timing, the most promising first. The very first is the empty one.
std::vector<Recipe> candidates(const passes::Kernel& kernel, const Target& target);

/// An arbitrary schedule, for tests.
Schedule scramble(const passes::Kernel& kernel, const Target& target, int most_elements, std::uint64_t seed);

/// Whether SIMD lanes may differ along this axis of the tensor: they have to take the same turns in every
/// loop.
bool can_vectorise(Tensor tensor, int axis);

std::string to_string(const Schedule& schedule);

}  // namespace ricci::schedule
