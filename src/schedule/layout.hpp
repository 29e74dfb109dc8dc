// How the points of one element are spread over the hardware.
#pragma once

#include <string>
#include <vector>

#include "passes/locality.hpp"

namespace ricci::schedule {

using graph::Expr;
using graph::Exprs;
using graph::Tensor;

enum class Place : std::uint8_t {
  Lane,      ///< a thread of the block, or a SIMD lane
  Serial,    ///< a turn of a loop
  Register,  ///< a copy in unrolled code
};

/// Stands for an axis, in a digit of the number that tells a block's elements apart: their *slot*.
inline constexpr int element_axis = -1;

struct Digit {
  int axis = 0;
  i64 extent = 1;
  Place place = Place::Register;

  bool operator==(const Digit&) const = default;
};

/// Each local axis splits into mixed-radix digits, the more significant first. They may cover more than the
/// axis, and the points beyond it are idle. The digits of one place together form one number, the last
/// fastest. What the slot's own digits leave of the block's elements is the lane number's slowest digit.
/// Where that number exceeds the lanes that the hardware has, they go round several times.
struct Layout {
  std::vector<Digit> digits;
  bool loops_rounds = false;  ///< whether those rounds are a loop, or unrolled

  i64 count(Place place) const;
  /// The product of an axis's digits.
  i64 cover(int axis) const;
  /// The lanes that so many elements take, all rounds together.
  i64 lanes_for(i64 elements) const { return count(Place::Lane) * (elements / cover(element_axis)); }
  /// Whether all of a lane's points are idle together, if any is: there is no padding, and no digit of the
  /// slot.
  bool is_plain(Tensor tensor) const;
  /// What one step of digit number `digit` adds to its axis.
  i64 weight(std::size_t digit) const;
  bool is_in_registers(int axis) const;
  /// Whether a thread's values are all at hand at once, and not one turn of a loop after another.
  bool is_straight() const { return !loops_rounds && count(Place::Serial) == 1; }

  /// The value of each digit at the point with these three numbers.
  Exprs digit_values(Expr lane, Expr turn, i64 copy) const;
  /// `start` plus what those values give along an axis.
  Expr coordinate(int axis, const Exprs& values, Expr start) const;

  bool operator==(const Layout&) const = default;
};

/// Whether the two have equal numbers of lanes and turns, digit for digit, so that one loop nest serves both.
bool share_loops(const Layout& a, const Layout& b);

/// Whether `read`, made at the points of layout `reader`, only takes entries that layout `owner` of the array
/// gives to the same lane and turn. Then no conversion is needed.
bool is_aligned(Expr read, const Layout& reader, const Layout& owner);

}  // namespace ricci::schedule
