// The geometry of a write: which entries it names, and whether each names one point.
#pragma once

#include <optional>

#include "frontend/value.hpp"
#include "graph/polyhedral.hpp"

namespace ricci::frontend {

using graph::Region;

/// A write seen from the array: for each entry, whether it is written, and from which point.
struct Inverse {
  Expr written;  ///< of the array's Axis variables, like the rest
  Exprs point;   ///< the value of each of the region's variables
  Expr in_box;   ///< where `point` is in those variables' ranges

  /// An expression of the region's variables, as one of the array's axes.
  Expr pull_back(Expr expr, const Region& region) const;
};

/// Exists if each subscript is plus or minus one more variable, and an offset that the earlier ones decide.
std::optional<Inverse> invert(const Region& region, const Exprs& shape);

/// Whether two points of the region might send different values to one entry.
bool may_conflict(const Region& region, Expr value);
/// Whether each point of the region certainly names an entry of its own.
bool is_injective(const Region& region);

}  // namespace ricci::frontend
