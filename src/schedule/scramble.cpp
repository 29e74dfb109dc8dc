#include <algorithm>
#include <random>

#include "schedule/axis_roles.hpp"
#include "schedule/even_odd.hpp"
#include "schedule/schedule.hpp"
#include "schedule/tile_product.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 most_copies = 12;

class Scrambler {
 public:
  explicit Scrambler(std::uint64_t seed) : random_(seed) {}

  i64 below(i64 bound) { return static_cast<i64>(random_() % bound); }

  Recipe recipe() {
    Recipe recipe;
    for (const Knob& knob : knobs())
      if (below(3) != 0) recipe.*knob.field = static_cast<int>(below(knob.words.empty() ? 4 : knob.most + 1));
    recipe.elements *= below(2) == 0 ? 1 : 16;
    recipe.registers *= 64;
    return recipe;
  }

  /// Its digits of the slot cover `elements`.
  Layout layout(Tensor tensor, const AxisRoles& roles, i64 elements, bool may_use_lanes,
                const Target& target) {
    const bool may_pad = target.is_gpu() || can_pad_vectors(tensor);
    Layout layout;
    for (const auto& axes : {roles.components, roles.points, {element_axis}})
      for (const int axis : axes) {
        const i64 extent = axis == element_axis
                               ? elements
                               : extent_of(tensor, axis) + (may_pad && below(4) == 0 ? below(3) : 0);
        i64 minor = 1 + below(extent);
        while (extent % minor != 0) ++minor;
        for (const i64 part : {extent / minor, minor}) {
          auto place = static_cast<Place>(below(3));
          const bool has_lanes =
              may_use_lanes && (target.is_gpu() || (axis != element_axis && can_vectorise(tensor, axis)));
          if (place == Place::Lane && !has_lanes) place = Place::Serial;
          if (place == Place::Register && layout.count(place) * part > most_copies) place = Place::Serial;
          const auto at = layout.digits.begin() + below(static_cast<i64>(layout.digits.size()) + 1);
          if (part > 1) layout.digits.insert(at, {axis, part, place});
        }
      }
    return layout;
  }

  /// Any two axes as a tile, in any order of significance, if tensor cores can do the sum that way.
  void try_tiles(Stage& stage, const Schedule& schedule, const Target& target) {
    const AxisRoles roles = AxisRoles::of(stage.tensor, schedule.kernel);
    std::vector<int> axes = roles.points;
    axes.insert(axes.end(), roles.components.begin(), roles.components.end());
    if (target.atoms.empty()) return;
    const MmaAtom& atom = target.atoms[0];
    if (schedule.elements % atom.rows == 0) axes.push_back(element_axis);
    if (axes.size() < 2 || schedule.lanes % target.warp_lanes != 0) return;
    std::shuffle(axes.begin(), axes.end(), random_);
    Layout layout;
    for (const int axis : axes) {
      const i64 rest = axis == element_axis ? 1
                                            : ceil_div(extent_of(stage.tensor, axis),
                                                       axis == axes[0] || axis == axes[1] ? atom.rows : 1);
      auto place = static_cast<Place>(below(3));
      if (place == Place::Register && layout.count(place) * rest > most_copies) place = Place::Serial;
      if (rest > 1) layout.digits.push_back({axis, rest, place});
    }
    const Digit rows{axes[0], atom.rows, Place::Lane}, columns{axes[1], atom.depth, Place::Lane};
    layout.digits.insert(layout.digits.end(),
                         {atom.has_rows_fastest ? columns : rows, atom.has_rows_fastest ? rows : columns});
    layout.digits.insert(layout.digits.end() - 2 * below(2), {axes[1], atom.sums(), Place::Register});
    if (why_no_mma(stage.tensor, layout, target).empty()) stage.layout = layout;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace

Schedule scramble(const passes::Kernel& kernel, const Target& target, int most_elements, std::uint64_t seed) {
  Scrambler scrambler(seed);
  Schedule schedule =
      choose(kernel, target, scrambler.below(2) == 0 || most_elements == 1 ? Recipe{} : scrambler.recipe(),
             most_elements);
  const auto has_slot_digits = [](const Stage& stage) { return stage.layout.cover(element_axis) > 1; };
  if (target.is_gpu() && scrambler.below(2) == 0 && std::ranges::none_of(schedule.stages, has_slot_digits)) {
    schedule.elements =
        kernel.batch().empty() ? 1 : static_cast<int>(1 + scrambler.below(std::min(most_elements, 8)));
    schedule.lanes = static_cast<int>(scrambler.below(2) == 0 ? 1 + scrambler.below(96)
                                                              : target.warp_lanes * (1 + scrambler.below(3)));
  }
  if (scrambler.below(4) == 0) schedule.depth_first = !schedule.depth_first;
  const bool may_use_lanes = target.is_gpu() || !schedule.has_elements_in_lanes();
  for (std::size_t s = 0; s < schedule.stages.size(); ++s) {
    Stage& stage = schedule.stages[s];
    // Equal layouts, and the usual ones, are what lets values stay in registers and share memory.
    const AxisRoles roles = AxisRoles::of(stage.tensor, schedule.kernel);
    const i64 style = scrambler.below(4);
    const Stage& earlier = schedule.stages[scrambler.below(static_cast<i64>(s) + 1)];
    const bool covers_elements = target.is_gpu() ? scrambler.below(3) == 0 : may_use_lanes;
    if (style == 0)
      stage.layout = scrambler.layout(stage.tensor, roles, covers_elements ? schedule.elements : 1,
                                      may_use_lanes, target);
    if (style == 1 && target.is_gpu() && earlier.tensor->domain == stage.tensor->domain &&
        schedule.kernel.part_axes.empty())
      stage.layout = earlier.layout;
    if (style == 2 && target.is_gpu()) scrambler.try_tiles(stage, schedule, target);
    const i64 rounds = ceil_div(stage.layout.lanes_for(schedule.elements), schedule.lanes);
    stage.layout.loops_rounds = rounds > 4 || (rounds > 1 && scrambler.below(2) == 0);
    stage.unrolls_sums = stage.unrolls_sums && scrambler.below(4) != 0;
    stage.defers_stores = !stage.tensor->collides && scrambler.below(2) == 0;
    stage.uses_mma = why_no_mma(stage.tensor, stage.layout, target).empty() &&
                     schedule.lanes % target.warp_lanes == 0 && scrambler.below(8) != 0;
    stage.even_odd = !stage.uses_mma && MirroredProduct::match(stage.tensor) && scrambler.below(2) == 0;
  }
  return schedule;
}

}  // namespace ricci::schedule
