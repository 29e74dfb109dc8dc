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

struct Digit {
  int axis = 0;
  i64 extent = 1;
  Place place = Place::Register;

  bool operator==(const Digit&) const = default;
};

/// Each local axis splits into mixed-radix digits, the more significant first. The digits of one place
/// together form one number, the last fastest. The lane number also counts the block's elements, as its
/// slowest digit; where it exceeds the lanes that the hardware has, they go round several times.
struct Layout {
  std::vector<Digit> digits;
  bool loops_rounds = false;  ///< whether those rounds are a loop, or unrolled

  i64 count(Place place) const;
  /// What one step of digit number `digit` adds to its axis.
  i64 weight(std::size_t digit) const;
  bool is_in_registers(int axis) const;
  /// Whether a thread's values are all at hand at once, and not one turn of a loop after another.
  bool is_straight() const { return !loops_rounds && count(Place::Serial) == 1; }

  /// The coordinates of the point with these three numbers; 0 along the axes that have no digit.
  Exprs point(int rank, Expr lane, Expr turn, i64 copy) const;

  bool operator==(const Layout&) const = default;
};

/// Whether the two have equal numbers of lanes and turns, digit for digit, so that one loop nest serves both.
bool share_loops(const Layout& a, const Layout& b);

/// Whether `read`, made at the points of layout `reader`, only takes entries that layout `owner` of the array
/// gives to the same lane and turn. Then no conversion is needed.
bool is_aligned(Expr read, const Layout& reader, const Layout& owner);

std::string to_string(const Layout& layout);

}  // namespace ricci::schedule
