// Cutting a box into tiles, each of which is one element.
#pragma once

#include <map>

#include "passes/variables.hpp"

namespace ricci::passes {

/// How many values of each variable a tile spans: 1 until it is widened.
class TileShape {
 public:
  i64 along(Expr variable) const { return sizes_.contains(variable) ? sizes_.at(variable) : 1; }
  i64 points(const Exprs& variables) const;
  /// Widens the last of the variables, then the one before, and so on, until they span about `points`.
  void widen(const Exprs& variables, i64 points);

 private:
  std::map<Expr, i64> sizes_;
};

/// A point of a tile: its offset from the corner along some variables, and 0 along the others.
using Offsets = std::map<Expr, Expr>;

/// An order of the variables `written` in which tiles run close in time if they share lines of memory, in the
/// array that is written or in the one that is read.
Exprs order_of_tiles(const Exprs& written, Exprs read);

class TileGrid {
 public:
  /// Consecutive tiles are neighbours along the last of the variables.
  TileGrid(Exprs variables, TileShape shape);

  /// The variable that counts the tiles.
  Expr tile() const { return tile_; }
  /// The number of this grid's tile, as a function of a grid of the same shape over more variables.
  Expr tile_within(const TileGrid& larger) const;

  /// Adds the offsets along `variables`, and returns new indices that run over them: one for each, or one for
  /// all.
  Exprs spread(const Exprs& variables, Offsets& offsets) const;
  Expr spread_flat(const Exprs& variables, Offsets& offsets) const;
  /// What the indices from spread() or spread_flat() are at a point.
  static Exprs indices_at(const Exprs& variables, const Offsets& offsets);
  Expr flat_index_at(const Exprs& variables, const Offsets& offsets) const;

  /// `expr` at a point of the tile. It is safe, but meaningless, where the tile overhangs the box.
  Expr at(Expr expr, const Offsets& offsets) const;
  /// The tensor whose entry is `body` at each point of each tile. The axes of `like`, whose shape and name it
  /// takes, are the grid's variables; `indices` run over the offsets.
  Tensor assemble(Tensor like, Expr body, const Exprs& indices, const Offsets& offsets) const;

 private:
  Exprs sizes_of(const Exprs& variables) const;
  /// The coordinates, and whether they are in the box.
  std::pair<Exprs, Expr> point_at(const Offsets& offsets) const;

  graph::Graph& graph_;
  Exprs variables_;
  TileShape shape_;
  Exprs counts_;
  Expr tile_;
};

}  // namespace ricci::passes
