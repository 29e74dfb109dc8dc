// How patches of consecutive cells add up the copies of their dofs.
#pragma once

#include <span>
#include <vector>

#include "ricci/array.hpp"

namespace ricci::forms {

/// A patch has a *slot* for each of its dofs, those with the most copies first. A copy's code is its node
/// times the patch's cells, plus its cell.
struct PatchPlan {
  static constexpr std::uint32_t no_copy = 0xFFFF;
  /// A longer axis would not be local to a patch, so its lists go in lines of so many.
  static constexpr int line = 32;

  /// `dofs` is i32[E, nodes], of which only `nodes` count.
  PatchPlan(const Array& dofs, std::int64_t size, std::span<const int> nodes, int cells);

  /// How many slots of any patch have more than 0, 2, 4... copies.
  std::vector<std::int64_t> rows;
  /// u32[patches, lines, line]: row after row, the codes of two copies for each slot.
  Array pairs;
  /// i32[patches, lines, line]: the dof if the slot has all its copies, or else -2 less its place among
  /// `shared`. A spare slot has -1.
  Array targets;
  std::vector<std::int32_t> shared;
};

}  // namespace ricci::forms
