#include "passes/tile_permutations.hpp"

#include <unordered_set>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/hoister.hpp"
#include "passes/passes.hpp"
#include "passes/tile_grid.hpp"

namespace ricci::passes {
namespace {

// Whether a read takes an entry of its own for each point, and has its neighbours along a variable so slow
// that the first cache would not keep them.
bool runs_across(Expr read, const Exprs& axes) {
  constexpr double shortest_side = 8, points_in_cache = 1024;
  if (read->op != Op::Read || read->variability <= graph::Variability::Const ||
      !without(axes, read->variables).empty() ||
      std::ranges::any_of(read->operands, [](Expr operand) { return operand->reads; }))
    return false;
  const Exprs order = only(Hoister::order_in_memory(read), axes);
  if (order.size() != axes.size() || order.back() == axes.back()) return false;
  const Exprs span(std::ranges::find(axes, order.back()), axes.end());
  return std::min(extent_of(order.back()), extent_of(axes.back())) >= shortest_side &&
         points_of(span) > points_in_cache;
}

}  // namespace

Tensor tiled_if_permuting(Tensor map) {
  constexpr double fewest_points = 1 << 15;
  constexpr i64 run = 32;
  constexpr std::size_t most_staged = 4;
  if (map->kind != TensorNode::Kind::Map || map->body->reduces || is_table(map)) return map;
  const Exprs all_axes = map->graph->axes(map->domain), axes = varying(all_axes);
  Exprs reads = reads_of(map);
  if (points_of(axes) < fewest_points) return map;
  std::erase_if(reads, [&](Expr read) { return !runs_across(read, axes); });
  if (reads.empty()) return map;

  const Exprs order = only(Hoister::order_in_memory(reads[0]), axes);
  TileShape shape;
  shape.widen(axes, run);
  shape.widen(order, run);
  const TileGrid grid(joined(without(all_axes, axes), order_of_tiles(axes, order)), shape);
  const auto is_narrow = [&](Expr axis) { return shape.along(axis) == 1; };
  Exprs as_read = order, as_written = axes;
  std::erase_if(as_read, is_narrow);
  std::erase_if(as_written, is_narrow);

  Offsets source, destination;
  const Exprs staging = joined({grid.tile()}, grid.spread(as_read, source));
  const Exprs indices = grid.spread(as_written, destination);
  const Exprs place = joined({grid.tile()}, TileGrid::indices_at(as_read, destination));
  reads.resize(std::min(reads.size(), most_staged));
  Hoister hoister;
  hoister.name = "tile";
  graph::Rewriter through_tiles([&](Expr expr) {
    if (!has(reads, expr)) return expr;
    return read(hoister.hoist(grid.at(expr, source), staging, Purpose::LocalOperand)->tensor, place);
  });
  return grid.assemble(map, through_tiles(map->body), indices, destination);
}

void tile_permutations(graph::Program& program) {
  // A map that shares its element with a neighbour already has its data in the block.
  std::unordered_set<Tensor> fused;
  for (const Tensor tensor : topological_order(program.roots()))
    for (const Expr read : reads_of(tensor))
      if (read->tensor->kind == TensorNode::Kind::Map && !is_table(read->tensor) &&
          stays_in_element(read, tensor, read->tensor))
        fused.insert({tensor, read->tensor});
  transform(program, [&](Tensor current, Tensor original) {
    return fused.contains(original) ? current : tiled_if_permuting(current);
  });
}

}  // namespace ricci::passes
