// A stage as its lanes see it: what each of them reads, and whether it holds that already.
#pragma once

#include "schedule/schedule.hpp"
#include "schedule/tile_product.hpp"

namespace ricci::schedule {

/// A read of one of the kernel's own tensors.
struct LocalRead {
  /// A lane reads for its own points, or else for one side of a tile's product.
  enum class Side { Point, Left, Right };
  Expr read;
  Side side = Side::Point;
};

/// How one access moves through an array from lane to lane.
struct LanePattern {
  struct Digit {
    i64 extent = 1;
    std::vector<i64> steps;  ///< what a step of it adds to each subscript
    i64 slots = 0;           ///< and to the slot

    auto operator<=>(const Digit&) const = default;
  };
  std::vector<Digit> digits;
  i64 elements = 1;  ///< that they cover

  auto operator<=>(const LanePattern&) const = default;
};

/// A stage, with its expressions in the form that the schedule asks for.
struct Task : Stage {
  Task(const Stage& stage, const passes::Kernel& kernel, const Target& target);

  /// Whether a read only takes entries that layout `owner` of its array gives to the same lane and turn.
  bool is_aligned(const LocalRead& read, const Layout& owner) const;
  LanePattern lane_pattern(std::span<const Expr> subscripts, LocalRead::Side side) const;

  Tensor expanded;
  std::vector<LocalRead> local_reads;
  TileProduct product;  ///< if it uses MMA
  TileDigits tile;
  bool outlives_step = false;  ///< a later step takes its values from registers
};

}  // namespace ricci::schedule
