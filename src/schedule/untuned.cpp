#include "schedule/untuned.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "schedule/choose.hpp"
#include "schedule/staging.hpp"
#include "schedule/tiling.hpp"

namespace ricci::schedule {
namespace {

/// What a thread can hold of one kind, in doubles, with room left for the rest.
constexpr i64 most_values_held = 48;
constexpr i64 most_columns_without_tiles = 8;

i64 points_of(Tensor tensor, const passes::Kernel& kernel) {
  const AxisRoles roles = AxisRoles::of(tensor, kernel);
  return count_of(tensor, joined(roles.points, roles.components));
}

void suggest(int& knob, i64 value) {
  if (knob == 0) knob = static_cast<int>(value);
}

bool has_tiny_elements(const passes::Kernel& kernel) {
  const bool is_single = widest_entry(kernel) < 8;
  const i64 most_points = is_single ? 48 : 24;
  const double most_operations = is_single ? 4000 : 1500;
  double operations = 0;
  for (const Tensor tensor : kernel.tensors) {
    const bool has_long_sum =
        tensor->body->reduces && size_of_point(tensor, true) == size_of_point(tensor, false);
    if (points_of(tensor, kernel) > most_points || has_long_sum || tensor->collides) return false;
    operations += static_cast<double>(points_of(tensor, kernel)) * size_of_point(tensor, true);
  }
  const auto contracts = [&](Tensor tensor) { return !AxisRoles::of(tensor, kernel).reused.empty(); };
  return operations <= most_operations && std::ranges::any_of(kernel.tensors, contracts);
}

/// Whether each thread would run along a row of its own in global memory.
bool sums_rows_in_memory(const passes::Kernel& kernel) {
  return std::ranges::any_of(kernel.tensors, [&](Tensor tensor) {
    return is_reduction(tensor) && std::ranges::any_of(reads_of(tensor), [&](Expr read) {
             return kernel.sources.contains(read->tensor) && read->tensor->rank() > 1 &&
                    read->subscripts().back() == tensor->body->operands[0] &&
                    passes::is_short_variable(read->subscripts().back()) &&
                    passes::stays_in_element(read, tensor, read->tensor) &&
                    read->variables.size() > tensor->domain.size();
           });
  });
}

/// Whether a warp's lines belong to several elements, so that each of its loads would take short rows.
bool has_small_planes(const passes::Kernel& kernel, const Target& target) {
  bool contracts = false;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    if (roles.points.size() > 2) return false;
    if (roles.reused.empty()) continue;
    const i64 lines = count_of(tensor, without(roles.points, roles.reused));
    if (lines == 1 || 2 * lines > target.warp_lanes) return false;
    contracts = true;
  }
  return contracts;
}

bool has_tiles_of_a_large_product(const passes::Kernel& kernel) {
  return std::ranges::any_of(kernel.tensors, [](Tensor tensor) { return tensor->covers; });
}

/// The share of its lanes that the style `lines` would keep busy, over all of its multiplications.
double busy_share_of_lines(const passes::Kernel& kernel) {
  double work = 0, turns = 0, most_lines = 1;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    if (roles.reused.empty()) continue;
    const auto lines = static_cast<double>(count_of(tensor, without(roles.points, roles.reused)));
    const double operations = static_cast<double>(points_of(tensor, kernel)) * size_of_point(tensor, true);
    work += operations;
    turns += operations / lines;
    most_lines = std::max(most_lines, lines);
  }
  return turns > 0 ? work / (turns * most_lines) : 1;
}

bool suits_tensor_cores(const passes::Kernel& kernel, const Tiling& tiling, const Target& target) {
  if (has_tiles_of_a_large_product(kernel)) return true;
  if (tiling.rows_are_elements) return tiling.columns > most_columns_without_tiles;
  // Lines get a table's entries for nothing, and any other coefficient for a load each.
  if (!tiling.has_tables) return tiling.useful >= 0.4 * tiling.padded;
  // Tiles lay all other arithmetic out worse than lines do, and keep fewer loads in flight.
  constexpr double least_share_of_operations = 0.12;
  constexpr std::size_t most_arrays = 5;
  constexpr i64 most_planes = 8;
  double operations = 0;
  std::set<Expr> streams;
  for (const Tensor tensor : kernel.tensors) {
    if (!is_reduction(tensor))
      operations += static_cast<double>(points_of(tensor, kernel)) * size_of_point(tensor, true);
    for (const Expr read : reads_of(tensor))
      if (kernel.sources.contains(read->tensor) && read->variables.size() == tensor->domain.size())
        streams.insert(read);
  }
  const i64 tiles =
      ceil_div(tiling.rows, target.atoms[0].rows) * ceil_div(tiling.columns, target.atoms[0].columns);
  // A plane has too few lines to fill a warp, and no sum that tensor cores leave undone.
  const bool is_plane = tiles > 1 && tiling.values <= target.atoms[0].sums() * tiles;
  return tiling.useful >= (is_plane ? 0.4 : 0.7) * busy_share_of_lines(kernel) * tiling.padded &&
         tiling.useful >= least_share_of_operations * operations && streams.size() <= most_arrays &&
         tiling.values <= most_planes * target.atoms[0].sums() * tiles;
}

// The matrix stays in registers while a block persists: a small one in every warp, and a large one shared
// out.
void complete_dense(Recipe& recipe, const passes::Kernel& kernel, const Tiling& tiling,
                    const Target& target) {
  constexpr i64 sector_entries = 4, most_warps = 16;
  const i64 column_tiles = ceil_div(tiling.columns, target.atoms[0].columns);
  const bool is_small = tiling.coefficients <= most_values_held && tiling.values <= most_values_held;
  // More warps than the narrowest product has tiles would stand idle in it.
  if (const i64 fewest = ceil_div(tiling.fewest_columns, target.atoms[0].columns);
      !is_small && std::max(tiling.coefficients, tiling.values) <= most_values_held * fewest &&
      fewest <= most_warps)
    suggest(recipe.warps, fewest);
  else if (fewest < column_tiles && tiling.values <= most_values_held &&
           tiling.coefficients * target.warp_lanes * size_of(Type::F64) <= target.local_bytes / 4)
    suggest(recipe.warps, 1);

  suggest(recipe.warps, is_small ? 1 : ceil_div(column_tiles, ceil_div(column_tiles, most_warps)));
  suggest(recipe.pipeline, target.copies_asynchronously ? Recipe::Double : Recipe::Persistent);
  // Left alone, the assembler spills a large matrix to make room for a second block.
  constexpr i64 warps_with_all_registers = 8, values_that_leave_room = 32;
  if (recipe.warps > warps_with_all_registers && tiling.coefficients > values_that_leave_room * recipe.warps)
    suggest(recipe.registers, target.thread_registers);
  if (tiling.coefficients > 2 * most_values_held * recipe.warps) suggest(recipe.operands, Recipe::Loaded);

  suggest(recipe.elements, recipe.warps == 1 ? 64 : 1);
  // Stores of part of a sector are slow, which matters where most of the traffic is stores.
  const auto entries_of = [](const auto& arrays) {
    double entries = 0;
    for (const auto& [array, storage] : arrays)
      if (passes::has_elements(array)) entries += passes::local_points(array->graph->axes(array->shape));
    return entries;
  };
  const bool splits_sectors = tiling.columns % sector_entries != 0 &&
                              entries_of(kernel.destinations) >= entries_of(kernel.sources) / 2;
  const bool gains_from_more_rows = recipe.warps > 5 || (recipe.warps == 5 && splits_sectors);
  suggest(recipe.work, gains_from_more_rows && tiling.values <= most_values_held * recipe.warps / 2 ? 2 : 1);
  suggest(recipe.copies, recipe.warps == 1 || splits_sectors ? Recipe::Both : Recipe::Inputs);
}

// No copy can fetch a gather ahead, so many small blocks hide its latency, with the matrices in the cache.
void complete_gathering(Recipe& recipe, const Tiling& tiling, const Target& target) {
  constexpr i64 most_warps = 16, warps_of_a_block = 4, most_sums = 64;
  const MmaAtom& atom = target.atoms[0];
  const i64 column_tiles = ceil_div(tiling.columns, atom.columns),
            sums = tiling.sums * atom.rows / elements_of_a_warp;
  suggest(recipe.rows, recipe.work > 0 ? 0 : atom.rows);
  suggest(recipe.warps, column_tiles <= 2 && sums <= most_sums ? 1 : std::min(column_tiles, most_warps));
  suggest(recipe.elements, atom.rows * (recipe.warps == 1 ? warps_of_a_block : 1));
  suggest(recipe.pipeline, Recipe::Off);
  suggest(recipe.copies, recipe.pipeline >= Recipe::Double ? Recipe::Inputs : Recipe::Neither);
  suggest(recipe.operands, Recipe::Loaded);
  const bool holds_little = recipe.warps >= warps_of_a_block && 2 * sums <= most_values_held * recipe.warps;
  if (recipe.warps > 1)
    suggest(recipe.registers, (target.thread_registers + 1) * (holds_little ? 16 : 21) / 32);
}

// A gather makes a block wait for memory twice before it can start, so it should not wait again later.
void complete_gathering_lines(Recipe& recipe, const passes::Kernel& kernel, const Target& target) {
  constexpr i64 few_numbers = 96, fewest_points_for_copies = 6, most_points_for_cap = 7;
  i64 held = 0;
  bool mixes_products = false;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    if (!roles.reused.empty())
      held = std::max(held, count_of(tensor, joined(roles.reused, without(roles.components, roles.reused))));
    mixes_products |= std::ranges::count_if(operands_of(tensor),
                                            [&](Tensor operand) { return kernel.computes(operand); }) >= 3;
  }
  const bool streams = std::ranges::any_of(kernel.tensors, [&](Tensor tensor) {
    return std::ranges::any_of(reads_of(tensor), [&](Expr read) {
      return is_float(read->type) && kernel.sources.contains(read->tensor) &&
             passes::stays_in_element(read, tensor, read->tensor) &&
             passes::local_points(tensor->graph->axes(read->tensor->shape)) > few_numbers;
    });
  });
  if (held == 0 || streams) return;
  if (held >= fewest_points_for_copies) suggest(recipe.copies, Recipe::Inputs);
  if (mixes_products && held >= fewest_points_for_copies && held <= most_points_for_cap)
    suggest(recipe.registers, (target.thread_registers + 1) * 3 / 8);
}

/// The most points that a loop of varying length has.
i64 points_of_varying_loops(const passes::Kernel& kernel) {
  i64 most = 0;
  for (const Tensor tensor : kernel.tensors)
    if (is_reduction(tensor) && !tensor->body->operands[0]->extent)
      most = std::max(most, points_of(tensor, kernel));
  return most;
}

/// Whether all lanes of an element read more of the same numbers than scalar registers hold beside a table.
bool overflows_scalar_registers(const passes::Kernel& kernel, const Target& target) {
  std::map<Tensor, double> bytes;
  for (const Tensor tensor : kernel.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, kernel);
    for (const Expr read : reads_of(tensor)) {
      const auto varies = [&](int axis) {
        return depends_on(read, tensor->graph->axis(axis, tensor->domain[axis]));
      };
      if (kernel.sources.contains(read->tensor) && passes::has_elements(read->tensor) &&
          !is_reduction(tensor) && std::ranges::none_of(roles.points, varies))
        bytes[read->tensor] += passes::local_points(read->variables) * size_of(read->type);
    }
  }
  return target.scalar_table_bytes > 0 && std::ranges::any_of(bytes, [&](const auto& array) {
           return array.second > 3 * target.scalar_table_bytes;
         });
}

// A warp holds its members' gathered values and results, while what lies between them streams past. If those
// are too many, warps share the columns.
void complete_tiles_of_members(Recipe& recipe, const passes::Kernel& work, const Tiling& tiling,
                               const Target& target, int members) {
  constexpr i64 most_held = 60, most_warps = 8;
  const MmaAtom& atom = target.atoms[0];
  i64 entries = 0;
  for (const Tensor tensor : work.tensors) {
    const AxisRoles roles = AxisRoles::of(tensor, work);
    if (!roles.points.empty() && (copies_in(tensor, work) || tensor == work.tensors.back()))
      entries += count_of(tensor, roles.components) * round_up(count_of(tensor, roles.points), atom.columns);
  }
  const i64 held = entries * elements_of_a_warp / target.warp_lanes;
  // Several fields make up the rows of a tall atom by themselves.
  const bool has_fields = tiling.matrix_entries < tiling.coefficients;
  const bool takes_few = has_fields && (held > most_held || tiling.sums > 2 * most_values_held) &&
                         held * atom.rows <= most_held * elements_of_a_warp;
  suggest(recipe.rows, takes_few ? atom.rows : elements_of_a_warp);
  suggest(recipe.warps, takes_few || held <= most_held ? 1 : has_fields ? 4 : 2);
  if (recipe.warps > 1) suggest(recipe.operands, Recipe::Loaded);
  suggest(recipe.copies,
          recipe.warps > 1 || tiling.sums > 4 * most_values_held ? Recipe::Inputs : Recipe::Outputs);
  suggest(recipe.elements, std::min<i64>(members, std::max<i64>(most_warps / recipe.warps, 1) * recipe.rows));
  // Or a second block would not fit beside one of all those warps.
  if (recipe.warps == 1 && recipe.elements >= most_warps * recipe.rows)
    suggest(recipe.registers, (target.thread_registers + 1) / 2);
}

void complete_planar(Recipe& recipe, const passes::Kernel& kernel, const Tiling& tiling) {
  constexpr i64 most_warps = 16, values_of_a_full_warp = 16, most_elements = 8;
  if (has_tiles_of_a_large_product(kernel)) return suggest(recipe.warps, 4);
  suggest(recipe.warps, std::min(ceil_div(tiling.values, values_of_a_full_warp), most_warps));
  suggest(recipe.elements, std::clamp<i64>(values_of_a_full_warp / tiling.values, 1, most_elements));
}

}  // namespace

Recipe completed(Recipe recipe, const passes::Kernel& kernel, const Target& target, int most_elements) {
  const std::optional<Tiling> tiling = Tiling::find(kernel, target);
  const bool has_room = most_elements >= elements_of_a_warp;
  const bool gathers = tiling && tiling->rows_are_elements && tiling->has_tables && gathers_points(kernel) &&
                       !has_lines(kernel);
  if (gathers && most_elements >= target.atoms[0].rows) suggest(recipe.style, Recipe::Tiles);
  if (has_room && !kernel.batch().empty() && has_tiny_elements(kernel) &&
      (!tiling || tiling->columns <= most_columns_without_tiles))
    suggest(recipe.style, Recipe::Elements);
  if (tiling && (has_room || !tiling->rows_are_elements) && suits_tensor_cores(kernel, *tiling, target))
    suggest(recipe.style, Recipe::Tiles);
  suggest(recipe.style, Recipe::Lines);

  if (recipe.style == Recipe::Lines && has_room && !kernel.batch().empty() && sums_rows_in_memory(kernel) &&
      target.copies_asynchronously)
    suggest(recipe.pipeline, Recipe::Double);
  if (recipe.style == Recipe::Lines && has_room && !kernel.batch().empty() &&
      has_small_planes(kernel, target))
    suggest(recipe.copies, Recipe::Inputs);
  const bool has_element_to_lane = recipe.style == Recipe::Elements ||
                                   (recipe.style == Recipe::Tiles && tiling && tiling->rows_are_elements);
  if (!has_element_to_lane && overflows_scalar_registers(kernel, target))
    suggest(recipe.copies, Recipe::Inputs);
  if (recipe.style == Recipe::Lines && gathers_points(kernel)) {
    if (has_lines(kernel)) complete_gathering_lines(recipe, kernel, target);
    // With more threads, what they gather at one time overflows the cache; with fewer, they wait too long.
    if (const i64 points = points_of_varying_loops(kernel); points > 256)
      suggest(recipe.registers, (target.thread_registers + 1) / (points > 1024 ? 2 : 4));
  }
  if (recipe.style == Recipe::Elements && has_room) suggest(recipe.copies, Recipe::Both);
  if (recipe.style == Recipe::Tiles && tiling) {
    if (gathers)
      complete_gathering(recipe, *tiling, target);
    else if (tiling->rows_are_elements)
      complete_dense(recipe, kernel, *tiling, target);
    else
      complete_planar(recipe, kernel, *tiling);
  }
  if (recipe.pipeline >= Recipe::Double) suggest(recipe.copies, Recipe::Inputs);
  return recipe;
}

// Nothing comes in whole lines, so a thread or a warp takes each member from its gather to its result in
// registers.
Recipe completed_for_members(Recipe recipe, const passes::Kernel& work, const Target& target, int members) {
  constexpr i64 most_points = 30, most_threads = 256;
  constexpr double most_constants = 384;  // which the constant bank's first cache holds
  i64 points = 1;
  std::set<Tensor> tables;
  double constants = 0;
  for (const Tensor tensor : work.tensors) {
    points = std::max(points, points_of(tensor, work));
    for (const Tensor operand : operands_of(tensor))
      if (passes::is_table(operand) && tables.insert(operand).second)
        constants += passes::local_points(tensor->graph->axes(operand->shape));
  }
  const std::optional<Tiling> tiling = Tiling::find(work, target);
  const bool has_tiles = tiling && tiling->rows_are_elements && !has_lines(work);
  suggest(recipe.style, points <= most_points && constants <= most_constants ? Recipe::Elements
                        : has_tiles                                          ? Recipe::Tiles
                                                                             : Recipe::Lines);
  suggest(recipe.pipeline, Recipe::Off);
  if (recipe.style == Recipe::Elements) suggest(recipe.elements, std::min<i64>(members, most_threads));
  if (recipe.style == Recipe::Tiles && has_tiles)
    complete_tiles_of_members(recipe, work, *tiling, target, members);
  suggest(recipe.copies, recipe.pipeline >= Recipe::Double ? Recipe::Inputs : Recipe::Neither);
  return recipe;
}

}  // namespace ricci::schedule
