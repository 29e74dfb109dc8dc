#include "passes/tile_contraction.hpp"

#include <cmath>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/hoister.hpp"
#include "passes/tile_grid.hpp"

namespace ricci::passes {
namespace {

using Side = Contraction::Side;

constexpr i64 tile_side = 64;
constexpr double enough_tiles = 256;

bool has_known_extent(Expr variable) { return constant(variable->extent).has_value(); }

/// One factor as the tiles see it.
struct Panel : Side {
  /// It is first copied in the order that the tiles read it, which pays if several tiles share it.
  bool is_packed = false;

  Panel(const Side& side, const Side& other, const Contraction& contraction)
      : Side(side), is_packed(side.can_be_stored() && points_of(other.own) >= 4 * tile_side) {
    // An unknown extent may be far less than a tile. Padded in each of many matrices, it could fill the
    // memory.
    const Exprs kept = without(order, contraction.summed);
    if (!std::ranges::all_of(own, has_known_extent) &&
        std::ranges::count_if(kept, std::not_fn(has_known_extent)) > 1)
      is_packed = false;
    own = ordered_as(own, is_packed ? contraction.result : order);
  }
};

bool uses_tensor_cores(const Contraction& contraction, const Target& target) {
  return contraction.type() == Type::F64 && !target.atoms.empty();
}

double count_tiles(const Contraction& contraction) {
  const auto along = [](const Side& side) { return std::max(points_of(side.own) / tile_side, 1.0); };
  return points_of(contraction.batch) * along(contraction.sides[0]) * along(contraction.sides[1]);
}

// Whether the sum has to be shared out too, as that of a tall matrix's transpose times itself does.
bool has_too_few_tiles(const Contraction& contraction) {
  constexpr double long_sum = 1000;
  const double terms = points_of(contraction.summed);
  return count_tiles(contraction) < enough_tiles && terms >= long_sum &&
         (std::ranges::all_of(contraction.result, has_known_extent) ||
          terms > points_of(contraction.sides[0].own));
}

// Where `place` goes if consecutive matrices of this shape are each transposed.
Expr interleaved(Expr place, i64 rows, i64 columns) {
  if (rows == 1 || columns == 1) return place;
  graph::Graph& graph = *place->graph;
  const Expr rest = mod(place, graph.integer(rows * columns));
  return place - rest + mod(rest, graph.integer(columns)) * rows + floor_div(rest, columns);
}

class Tiler {
 public:
  Tiler(const Contraction& contraction, const Target& target)
      : contraction_(contraction),
        graph_(*contraction.summed[0]->graph),
        atom_(uses_tensor_cores(contraction, target) ? target.atoms.data() : nullptr),
        rows_(contraction.sides[0], contraction.sides[1], contraction),
        columns_(contraction.sides[1], contraction.sides[0], contraction),
        summed_(ordered_as(contraction.summed, rows_.order)),
        term_(graph_.index(volume(graph_, extents_of(summed_)))) {
    // Stores run along the columns. So do a CPU's vectors, whose loads matter more.
    const auto fills_vectors = [&](const Panel& panel) {
      return target.is_gpu() || panel.is_packed || panel.order.back() == panel.own.back();
    };
    if (std::pair(fills_vectors(rows_), has(rows_.own, fastest())) >
        std::pair(fills_vectors(columns_), has(columns_.own, fastest())))
      std::swap(rows_, columns_);
    widen(rows_);
    widen(columns_);
  }

  Tensor assemble(Tensor like, const Epilogue& epilogue) {
    const Panel& heavier = points_of(rows_.order) > points_of(columns_.order) ? rows_ : columns_;
    const TileGrid grid(order_of_tiles(contraction_.result, heavier.is_packed ? Exprs{} : heavier.order),
                        shape_);
    Offsets offsets;
    Exprs indices{grid.spread_flat(rows_.own, offsets), grid.spread_flat(columns_.own, offsets)};
    const Expr product = entry(rows_, grid, offsets) * entry(columns_, grid, offsets);
    hoister_.name = like->name;
    const Tensor sums =
        hoister_.hoist(nest(Op::Add, {term_}, product), joined({grid.tile()}, indices), Purpose::Reduction)
            ->tensor;
    if (columns_.own.back() != fastest()) {
      // The sums change places in local memory, to be stored in the result's order.
      Exprs wide = contraction_.result;
      std::erase_if(wide, [&](Expr variable) { return shape_.along(variable) == 1; });
      offsets.clear();
      indices = grid.spread(wide, offsets);
    }
    const Expr value = read(sums, {grid.tile(), grid.flat_index_at(rows_.own, offsets),
                                   grid.flat_index_at(columns_.own, offsets)});
    return grid.assemble(like, epilogue(value), indices, offsets);
  }

 private:
  Expr fastest() const { return contraction_.result.back(); }

  void widen(const Panel& panel) {
    constexpr i64 run = 8;
    if (!has(panel.own, fastest()) || panel.own.back() == fastest())
      return shape_.widen(panel.own, tile_side);
    // The factor runs along one of these variables and the result along another, and each needs whole lines.
    shape_.widen({fastest()}, run);
    shape_.widen(panel.own, run);
  }

  Expr entry(const Panel& panel, const TileGrid& grid, Offsets offsets) {
    const Expr factor = substitute(panel.factor, summed_, unflatten(term_, extents_of(summed_)));
    std::erase_if(offsets, [&](const auto& offset) { return !has(panel.own, offset.first); });
    if (!panel.is_packed) return grid.at(factor, offsets);

    // Each load of a warp's tensor cores finds its entries side by side: a few terms of each row or column,
    // in the order of the lanes.
    const i64 depth = atom_ != nullptr ? atom_->depth : 1;
    const bool interleaves =
        atom_ != nullptr && &panel == &columns_ && shape_.points(panel.own) % atom_->columns == 0;
    const i64 copies = interleaves ? atom_->columns / depth : 1;
    const TileGrid part(only(contraction_.result, panel.order), shape_);
    Offsets own;
    const Expr index = part.spread_flat(panel.own, own), value = part.at(factor, own);
    const Expr step = graph_.index(graph::ceil_div(term_->extent, depth));
    const Expr within = graph_.index(graph_.integer(depth)), term = step * depth + within;
    // A table's shape is literal.
    const bool is_constant =
        part.tile()->extent->is_sealed() && value->variability <= graph::Variability::Const;
    const Expr tile = is_constant ? graph_.index(part.tile()->extent->operands[0]) : part.tile();
    const Expr body = substitute(value, {part.tile(), term_, index},
                                 {tile, term, interleaved(index, depth, copies)}, less(term, term_->extent));
    hoister_.name = "packed";
    const Exprs variables{tile, step, index, within};
    const Exprs at{part.tile_within(grid), floor_div(term_, depth),
                   interleaved(grid.flat_index_at(panel.own, offsets), copies, depth),
                   mod(term_, within->extent)};
    if (panel.own.size() > 1 || has_known_extent(panel.own[0]))
      return read(hoister_.hoist(body, variables, Purpose::Operand)->tensor, at);

    // A side that turns out to be narrower than a tile must not swell to one. The tile's surplus rows, whose
    // sums are never stored, then read on into the next terms.
    const i64 unit = copies > 1 ? copies * depth : 1;
    const Expr width =
        make(Op::Min, graph::ceil_div(make(Op::Max, panel.own[0]->extent, graph_.integer(1)), unit) * unit,
             index->extent);
    const Expr place = graph_.index((step->extent * width + index->extent) * depth);
    const Exprs parts = unflatten(place, {step->extent, width, within->extent});
    const Expr narrow = substitute(body, {step, index, within}, parts, less(parts[0], step->extent));
    return read(hoister_.hoist(narrow, {tile, place}, Purpose::Operand)->tensor,
                {at[0], (at[1] * width + at[2]) * depth + at[3]});
  }

  const Contraction& contraction_;
  graph::Graph& graph_;
  const MmaAtom* atom_;
  Panel rows_, columns_;
  Exprs summed_;
  Expr term_;  ///< runs over all of `summed_`
  TileShape shape_;
  Hoister hoister_;
};

// Sums stretches of the slowest index apart, as one more batch axis, and then adds them up.
Tensor in_stretches(Contraction contraction, Tensor like, const Epilogue& epilogue, const Target& target) {
  constexpr i64 most_stretches = 256, shortest_stretch = 256, most_partial_sums = 1 << 22;
  graph::Graph& graph = *like->graph;
  const auto at_least_one = [&](Expr number) { return make(Op::Max, number, graph.integer(1)); };
  const Exprs summed = ordered_as(contraction.summed, contraction.sides[0].order);
  const Expr terms = volume(graph, extents_of(summed));
  const Expr affordable =
      floor_div(graph.integer(most_partial_sums), at_least_one(volume(graph, like->shape)));
  const Expr count = at_least_one(make(Op::Min, make(Op::Min, floor_div(terms, shortest_stretch), affordable),
                                       graph.integer(most_stretches)));

  Exprs shape = like->shape;
  shape.insert(shape.begin(), count);
  const Exprs axes = graph.axes(like->shape), wider = graph.axes(shape);
  const Expr turn = graph.index(floor_div(terms + count - 1, count)), term = wider[0] * turn->extent + turn;
  Exprs values = unflatten(term, extents_of(summed));
  values.insert(values.end(), wider.begin() + 1, wider.end());
  const Expr zero = graph.number(0, contraction.type()), exists = less(term, terms);
  graph::Substitution in_stretch(joined(summed, axes), values, exists);
  const auto renamed = [&](const Exprs& variables) {
    Exprs result;
    for (const Expr variable : variables) result = joined(result, in_stretch(variable)->variables);
    return result;
  };
  for (Side& side : contraction.sides)
    side = {select(exists, in_stretch(side.factor), zero), renamed(side.order), renamed(side.own)};
  contraction.summed = {turn};
  contraction.batch = joined({wider[0]}, renamed(contraction.batch));
  contraction.result = joined({wider[0]}, renamed(contraction.result));

  const Tensor partial =
      Tiler(contraction, target).assemble(graph.map(shape, zero, "partial"), std::identity{});
  const Expr stretch = graph.index(count);
  return graph.map(like->shape, epilogue(nest(Op::Add, {stretch}, read(partial, joined({stretch}, axes)))),
                   like->name);
}

}  // namespace

double time_in_tiles(const Contraction& contraction, const Target& target) {
  constexpr double price_of_scattered_entries = 4;
  constexpr double share_of_bandwidth = 0.75;
  const double share_of_speed = target.is_gpu() && !uses_tensor_cores(contraction, target) ? 0.1 : 0.5;
  double moving = contraction.time_to_move() / share_of_bandwidth, packing = 0;
  if (has(contraction.batch, contraction.result.back())) moving *= price_of_scattered_entries;
  for (const int s : {0, 1})
    if (Panel(contraction.sides[s], contraction.sides[1 - s], contraction).is_packed)
      packing += 2 * points_of(contraction.sides[s].order);
  return packing + std::hypot(moving, contraction.time_to_multiply() / share_of_speed);
}

Tensor in_tiles(const Contraction& contraction, Tensor like, const Epilogue& epilogue, const Target& target) {
  if (has_too_few_tiles(contraction)) return in_stretches(contraction, like, epilogue, target);
  return Tiler(contraction, target).assemble(like, epilogue);
}

}  // namespace ricci::passes
