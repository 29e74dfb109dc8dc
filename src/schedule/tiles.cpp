// The GPU style in which all tensors lie as the accumulators of tensor cores do.
#include <algorithm>

#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"
#include "schedule/staging.hpp"
#include "schedule/tile_product.hpp"
#include "schedule/tiling.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 most_copies = 160;
constexpr double most_unrolled_instructions = 1024;

/// How the warps of a block share the tiles.
struct Grid {
  i64 row_warps = 1;
  i64 column_warps = 1;
  i64 row_tiles = 1;  ///< for each warp, where the rows are elements
};

Grid grid_for(const Tiling& tiling, const Recipe& recipe, const Target& target, int most_elements) {
  const MmaAtom& atom = target.atoms[0];
  const i64 warps = std::min(std::max(recipe.warps, 1), target.max_block_threads / target.warp_lanes);
  const i64 row_tiles = ceil_div(tiling.rows, atom.rows),
            column_tiles = ceil_div(tiling.columns, atom.columns);
  if (tiling.rows_are_elements && recipe.rows > 0)
    return {1, std::min(warps, column_tiles), std::max(std::min(recipe.rows, most_elements) / atom.rows, 1)};
  if (tiling.rows_are_elements)
    return {1, std::min(warps, column_tiles),
            elements_of_a_warp / atom.rows *
                std::clamp<i64>(recipe.work, 1, std::max<i64>(most_elements / elements_of_a_warp, 1))};
  // The fewest tiles for the busiest warp, and then the fewest loads for them.
  Grid best;
  const auto burden = [&](const Grid& grid) {
    const i64 rows = ceil_div(row_tiles, grid.row_warps), columns = ceil_div(column_tiles, grid.column_warps);
    return std::tuple(rows * columns, rows + columns, grid.row_warps * grid.column_warps);
  };
  for (i64 across = 1; across <= warps; ++across)
    for (i64 down = 1; down * across <= warps; ++down)
      if (const Grid grid{down, across}; burden(grid) < burden(best)) best = grid;
  return best;
}

Layout tile_layout(Tensor tensor, const AxisRoles& roles, int rows, int columns, const Grid& grid,
                   const MmaAtom& atom) {
  const i64 row_tiles =
      rows == element_axis ? grid.row_tiles : ceil_div(extent_of(tensor, rows), grid.row_warps * atom.rows);
  const i64 column_tiles = ceil_div(extent_of(tensor, columns), grid.column_warps * atom.columns);
  Layout layout;
  const auto add = [&](int axis, i64 extent, Place place) {
    if (extent > 1) layout.digits.push_back({axis, extent, place});
  };
  i64 copies = row_tiles * column_tiles * atom.sums();
  const auto add_others = [&](const Axes& axes) {
    for (const int axis : without(axes, {rows, columns})) {
      const bool fits = copies * extent_of(tensor, axis) <= most_copies;
      add(axis, extent_of(tensor, axis), fits ? Place::Register : Place::Serial);
      if (fits) copies *= extent_of(tensor, axis);
    }
  };
  const Place tiles = copies <= most_copies ? Place::Register : Place::Serial;
  add(rows, grid.row_warps, Place::Lane);
  add(columns, grid.column_warps, Place::Lane);
  add_others(roles.points);
  add(columns, column_tiles, tiles);
  add(rows, row_tiles, Place::Register);
  add(columns, atom.sums(), Place::Register);
  add_others(roles.components);
  add(rows, atom.rows, Place::Lane);
  add(columns, atom.depth, Place::Lane);
  if (atom.has_rows_fastest) std::iter_swap(layout.digits.end() - 2, layout.digits.end() - 1);
  return layout;
}

}  // namespace

Schedule in_tiles(const passes::Kernel& kernel, const Target& target, const Recipe& recipe,
                  int most_elements) {
  const std::optional<Tiling> tiling = Tiling::find(kernel, target);
  if (!tiling) return in_lines(kernel, target, recipe, most_elements);
  const MmaAtom& atom = target.atoms[0];
  const Grid grid = grid_for(*tiling, recipe, target, most_elements);
  const i64 group_elements = tiling->rows_are_elements ? grid.row_tiles * atom.rows : 1;
  const i64 group_lanes = grid.row_warps * grid.column_warps * target.warp_lanes;
  const i64 groups = kernel.batch().empty()
                         ? 1
                         : std::clamp<i64>(std::min(recipe.elements, most_elements) / group_elements, 1,
                                           target.max_block_threads / group_lanes);
  Schedule schedule{kernel, static_cast<int>(groups * group_lanes),
                    static_cast<int>(groups * group_elements)};
  const double budget = code_budget(kernel, 1);
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    const auto axes = tiling->axes_of(roles);
    // A scatter that takes its values in another order does so to store them in whole lines.
    const bool reorders = tensor->covers && std::ranges::any_of(reads_of(tensor), [&](Expr read) {
                            return kernel.computes(read->tensor) && !passes::is_pointwise(read, tensor);
                          });
    // An operand that goes through local memory in any case should not leave most warps idle. But the order
    // of memory would part the entries of a point's small matrix, which share their work.
    const bool is_narrow = axes && !is_reduction(tensor) && !kernel.destinations.contains(tensor) &&
                           tiling->rows_are_elements && grid.column_warps > 1 &&
                           (roles.components.size() < 2 || !passes::batch_axes(tensor).front()) &&
                           3 * extent_of(tensor, axes->second) < 2 * tiling->columns;
    // What is worked out once for each element takes one lane, in which its components share their work.
    if (tiling->rows_are_elements && roles.points.empty() && !tensor->body->reduces &&
        !copies_in(tensor, kernel) && !kernel.destinations.contains(tensor)) {
      schedule.stages.push_back(make_stage(tensor, roles, {}, roles.components, 1, budget));
      continue;
    }
    if (!axes || is_narrow || reorders || is_spread_copy(tensor, kernel, recipe)) {
      schedule.stages.push_back(in_memory_order(tensor, schedule));
      continue;
    }
    Stage& stage = schedule.stages.emplace_back(
        Stage{tensor, tile_layout(tensor, roles, axes->first, axes->second, grid, atom)});
    const auto copies = static_cast<double>(stage.layout.count(Place::Register));
    if (const auto product = TileProduct::match(tensor, axes->first, axes->second)) {
      const double instructions = copies * product->terms(atom.depth) / atom.columns;
      stage.uses_mma = true;
      stage.loads_operands = recipe.operands == Recipe::Loaded;
      stage.unrolls_sums = product->can_unroll() && instructions <= most_unrolled_instructions;
    } else {
      stage.unrolls_sums = tensor->body->reduces && size_of_point(tensor, true) * copies <= budget;
      stage.even_odd = recipe.operands != Recipe::Loaded && gains_from_even_odd(stage);
    }
  }
  const bool persists = recipe.pipeline > Recipe::Off && !kernel.batch().empty();
  schedule.depth_first = tiling->rows_are_elements && kernel.destinations.size() > 1 && !persists;
  if (persists && recipe.operands == Recipe::Loaded)
    schedule.parked_entries =
        static_cast<int>(std::min<i64>(tiling->matrix_entries * target.warp_lanes *
                                           round_up(tiling->columns, grid.column_warps * atom.columns) /
                                           round_up(tiling->columns, atom.columns),
                                       target.local_bytes / 2 / size_of(Type::F64)));
  return schedule;
}

}  // namespace ricci::schedule
