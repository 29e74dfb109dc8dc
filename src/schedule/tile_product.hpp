// A sum of products as tensor cores do it. One axis of the result gives a tile its rows and another its
// columns, and each factor may vary along only one of the two.
#pragma once

#include <optional>

#include "schedule/layout.hpp"
#include "target/target.hpp"

namespace ricci::schedule {

/// The parts of sum(indices..., left * right).
struct TileProduct {
  Exprs indices;  ///< the outermost first; tensor cores run along the last
  Expr left;      ///< the same in all columns
  Expr right;     ///< the same in all rows

  /// Either axis may be `element_axis`.
  static std::optional<TileProduct> match(Tensor tensor, int row_axis, int column_axis);
  bool can_unroll() const;
  /// The terms of the sum, with its last index padded to a multiple of `depth`.
  double terms(i64 depth) const;
};

/// The digits of a layout that lie as an atom's accumulators do: its last two in lanes, and the last in
/// registers of the columns' axis. Which column is which does not matter, as `right` is loaded to suit. So
/// where the lanes' digit is the least significant, a result is also a `left` operand as it stands.
struct TileDigits {
  std::size_t row = 0;
  std::size_t column = 0;
  std::size_t copy = 0;
  bool has_copies_slowest = false;  ///< in the atom's own number of a column

  static std::optional<TileDigits> find(const Layout& layout, const Target& target);
};

/// Why a stage with this layout cannot use tensor cores; empty if it can. A block must also be whole warps.
std::string why_no_mma(Tensor tensor, const Layout& layout, const Target& target);

}  // namespace ricci::schedule
