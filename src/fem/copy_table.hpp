// Where the copies of each node lie, in a form that lanes read side by side.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ricci/array.hpp"

namespace ricci::fem {

/// Nodes take *slots* as their first copies come, but in stretches that are sorted by their numbers of
/// copies. Slots go in blocks, and rows `starts[b]` to `starts[b + 1]` of `places` hold the first, second...
/// copies of block b.
struct CopyTable {
  static constexpr std::int64_t block_rows = 6, block_lines = 8, line_slots = 16,
                                block_slots = block_rows * block_lines * line_slots;

  CopyTable() = default;
  /// `names` says which node lies at each place, by a number below `name_count`. The place after the last
  /// fills the gaps. The names in `leading` take the first slots.
  CopyTable(std::span<const std::int32_t> names, std::int64_t name_count,
            std::span<const std::int32_t> leading = {});

  /// In increasing order.
  std::vector<std::int32_t> places_at(std::int64_t slot, std::int64_t gap) const;

  std::vector<std::int32_t> name_in_slot, slot_of_name;
  std::vector<std::int32_t> starts;
  Array places;  ///< i32[rows,block_rows,block_lines,line_slots]
};

}  // namespace ricci::fem
