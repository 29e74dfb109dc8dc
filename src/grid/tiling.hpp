#pragma once

#include "grid/boxes.hpp"

namespace ricci::grid {

/// The most cells along an axis, and ghosts beyond it. The product of three such extents fits 64 bits.
inline constexpr std::int64_t most_cells = 1 << 20, most_ghosts = 1 << 16;

/// What lies behind a Level. Patches are numbered through the boxes in turn, so that any can be found by
/// arithmetic, and a rank lists only its own.
class Tiling {
 public:
  /// Collective.
  Tiling(Communicator its_communicator, Level::Options its_options);

  /// Cells of one patch, which lie in a region when they are shifted by whole periods.
  struct Overlap {
    std::int64_t patch = 0;
    Box cells;
    Triple shift;
  };
  /// A region may reach beyond the domain.
  std::vector<Overlap> overlaps(const Box& region) const;
  /// Whether patches hold all of it that is not beyond a closed side.
  bool covers(const Box& region) const;
  bool owns(std::int64_t patch) const { return std::ranges::binary_search(numbers, patch); }

  const Communicator communicator;
  const Level::Options options;
  /// This rank's patches, with their numbers in increasing order, and the same cells in few boxes.
  std::vector<std::int64_t> numbers;
  std::vector<Box> patches, blocks;

 private:
  struct TiledBox {
    Box cells;
    Box places;  ///< of its patches, from 0
    std::int64_t first_patch = 0;
  };

  Box patch_at(const TiledBox& box, const Triple& place) const;
  Box patch_numbered(std::int64_t number) const;
  Box within_closed_sides(Box region) const;

  std::vector<TiledBox> boxes_;
};

}  // namespace ricci::grid
