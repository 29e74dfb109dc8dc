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
  /// Reductions of constant length are written out, so that zeros of tables drop out.
  bool unrolls_sums = false;
  /// See even_odd.hpp.
  bool even_odd = false;
  /// All points are computed first, so that their loads can be merged and overlap.
  bool defers_stores = false;
  /// Tensor cores do its sum: see tile_product.hpp.
  bool uses_mma = false;
  /// They take no operand from the registers of an earlier step, which frees those.
  bool loads_operands = false;
  /// It is copied from global to local memory while the block still works on earlier elements: see
  /// staging.hpp.
  bool fetches_ahead = false;
};

struct Schedule {
  /// The launch, with the copies that the recipe adds to it.
  passes::Kernel kernel;
  /// The threads of a block, or the lanes of a vector.
  int lanes = 1;
  /// The elements that a block takes at once: a multiple of those that each layout's digits cover.
  int elements = 1;
  /// CPU: how many bytes of prefetches are under way ahead of their use; 0 for none.
  int prefetch_bytes = 0;
  /// GPU: how many blocks should fit a multiprocessor at once; 0 leaves that to the vendor's compiler.
  int resident_blocks = 0;
  /// GPU: unless 0, blocks persist and take elements again and again, with so many buffers for each stage
  /// that fetches ahead. Those need at least two.
  int buffers = 0;
  /// GPU: how many entries of local memory a persistent block has for operands of tiles that all its elements
  /// share. Those that find no room there are held in registers, or loaded again.
  int parked_entries = 0;
  /// Each result is finished before the next is begun, and tables are read afresh for it. That holds the
  /// least in registers and local memory.
  bool depth_first = false;
  /// One for each tensor of the kernel, in that order.
  std::vector<Stage> stages;

  /// CPU: whether each lane of a vector has an element to itself. Then there are as many elements as lanes,
  /// and no layout has a digit in lanes or of the slot. Otherwise every layout's digits cover all the
  /// elements, and none of the slot's is in lanes.
  bool has_elements_in_lanes() const { return elements > 1 && stages[0].layout.cover(element_axis) == 1; }
  /// GPU: whether tensor cores take different elements, or members of one, as the rows of a tile.
  bool has_elements_in_tiles() const;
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
/// Whether some SIMD lanes may be idle: they could not skip a loop of varying length.
bool can_pad_vectors(Tensor tensor);

}  // namespace ricci::schedule
