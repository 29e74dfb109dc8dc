#include "passes/tile_grid.hpp"

#include <cmath>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::passes {
namespace {

// Near `wanted`, in whole vectors and fragments where it can be, and with little overhang.
i64 size_along(Expr variable, i64 wanted) {
  constexpr i64 vector = 8;
  constexpr double price_of_straying = 0.1;
  const i64 step = wanted >= vector ? vector : 1;
  const std::optional<i64> extent = constant(variable->extent);
  if (!extent) return round_up(wanted, step);
  if (*extent <= wanted + wanted / 4) return *extent;
  const auto cost = [&](i64 size) {
    return std::log(round_up(*extent, size)) +
           price_of_straying * std::abs(std::log(size) - std::log(wanted));
  };
  i64 best = round_up(wanted, step);
  for (i64 size = round_up(ceil_div(wanted, 2), step); size <= wanted + wanted / 2; size += step)
    if (cost(size) < cost(best)) best = size;
  if (*extent < 2 * wanted && cost(*extent) < cost(best)) return *extent;
  return std::min(best, *extent);
}

}  // namespace

i64 TileShape::points(const Exprs& variables) const {
  i64 points = 1;
  for (const Expr variable : variables) points *= along(variable);
  return points;
}

void TileShape::widen(const Exprs& variables, i64 points) {
  for (auto variable = variables.rbegin(); variable != variables.rend() && points > 1; ++variable) {
    const i64 size = sizes_[*variable] = std::max(along(*variable), size_along(*variable, points));
    points = constant((*variable)->extent) == size ? (points + size / 2) / size : 1;
  }
}

Exprs order_of_tiles(const Exprs& written, Exprs read) {
  read = only(read, written);
  Exprs order;
  for (std::size_t rank = 1; rank <= written.size(); ++rank) {
    order = joined(order, {written[written.size() - rank]});
    if (rank <= read.size()) order = joined(order, {read[read.size() - rank]});
  }
  return {order.rbegin(), order.rend()};
}

TileGrid::TileGrid(Exprs variables, TileShape shape)
    : graph_(*variables[0]->graph), variables_(std::move(variables)), shape_(std::move(shape)) {
  for (const Expr variable : variables_)
    counts_.push_back(graph::ceil_div(variable->extent, shape_.along(variable)));
  Expr count = volume(graph_, counts_);
  // A few tiles would pass for a local axis, and share one block. Sealed, their number is no literal.
  if (count->op == Op::Literal) count = graph_.intern({.op = Op::Cast, .operands = {count}});
  tile_ = graph_.index(count);
}

Expr TileGrid::tile_within(const TileGrid& larger) const {
  return substitute(flatten(graph_, variables_, counts_), larger.variables_,
                    unflatten(larger.tile_, larger.counts_));
}

Exprs TileGrid::sizes_of(const Exprs& variables) const {
  Exprs sizes;
  for (const Expr variable : variables) sizes.push_back(graph_.integer(shape_.along(variable)));
  return sizes;
}

Exprs TileGrid::spread(const Exprs& variables, Offsets& offsets) const {
  for (const Expr variable : variables) spread_flat({variable}, offsets);
  return indices_at(variables, offsets);
}

Expr TileGrid::spread_flat(const Exprs& variables, Offsets& offsets) const {
  const Expr index = graph_.index(graph_.integer(shape_.points(variables)));
  const Exprs digits = unflatten(index, sizes_of(variables));
  for (std::size_t d = 0; d < digits.size(); ++d) offsets[variables[d]] = digits[d];
  return index;
}

Exprs TileGrid::indices_at(const Exprs& variables, const Offsets& offsets) {
  Exprs indices;
  for (const Expr variable : variables)
    indices.push_back(offsets.contains(variable) ? offsets.at(variable) : variable->graph->integer(0));
  return indices;
}

Expr TileGrid::flat_index_at(const Exprs& variables, const Offsets& offsets) const {
  return flatten(graph_, indices_at(variables, offsets), sizes_of(variables));
}

std::pair<Exprs, Expr> TileGrid::point_at(const Offsets& offsets) const {
  const Exprs corner = unflatten(tile_, counts_);
  Exprs point = indices_at(variables_, offsets);
  Expr inside = graph_.boolean(true);
  for (std::size_t v = 0; v < point.size(); ++v) {
    const Expr extent = variables_[v]->extent;
    const i64 size = shape_.along(variables_[v]);
    point[v] = corner[v] * size + point[v];
    if (offsets.contains(variables_[v]) && counts_[v] * size != extent)
      inside = both(inside, less(point[v], extent));
  }
  return {point, inside};
}

Expr TileGrid::at(Expr expr, const Offsets& offsets) const {
  const auto [point, inside] = point_at(offsets);
  return substitute(expr, variables_, point, inside);
}

Tensor TileGrid::assemble(Tensor like, Expr body, const Exprs& indices, const Offsets& offsets) const {
  const Exprs variables = joined({tile_}, indices), domain = extents_of(variables),
              axes = graph_.axes(like->shape);
  const Exprs constants = without(axes, variables_);
  graph::Substitution fix(constants, Exprs(constants.size(), graph_.integer(0)));
  graph::Substitution in_domain(variables, graph_.axes(domain));
  Exprs targets;
  for (const Expr axis : axes) targets.push_back(in_domain(at(fix(axis), offsets)));
  return graph_.scatter({.domain = domain,
                         .body = in_domain(at(fix(body), offsets)),
                         .base = graph_.map(like->shape, graph_.number(0, body->type), "blank"),
                         .targets = targets,
                         .guard = in_domain(point_at(offsets).second),
                         .covers = true,
                         .name = like->name});
}

}  // namespace ricci::passes
