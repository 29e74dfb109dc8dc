#include <algorithm>
#include <random>

#include "schedule/axis_roles.hpp"
#include "schedule/even_odd.hpp"
#include "schedule/schedule.hpp"

namespace ricci::schedule {
namespace {

constexpr i64 most_copies = 12;

class Scrambler {
 public:
  explicit Scrambler(std::uint64_t seed) : random_(seed) {}

  i64 below(i64 bound) { return static_cast<i64>(random_() % bound); }

  Layout layout(Tensor tensor, bool may_use_lanes, const Target& target) {
    const AxisRoles roles = AxisRoles::of(tensor);
    Layout layout;
    for (const auto& axes : {roles.components, roles.points})
      for (const int axis : axes) {
        const i64 extent = extent_of(tensor, axis);
        i64 minor = 1 + below(extent);
        while (extent % minor != 0) ++minor;
        for (const i64 part : {extent / minor, minor}) {
          auto place = static_cast<Place>(below(3));
          const bool has_lanes = may_use_lanes && (target.is_gpu() || can_vectorise(tensor, axis));
          if (place == Place::Lane && !has_lanes) place = Place::Serial;
          if (place == Place::Register && layout.count(place) * part > most_copies) place = Place::Serial;
          const auto at = layout.digits.begin() + below(static_cast<i64>(layout.digits.size()) + 1);
          if (part > 1) layout.digits.insert(at, {axis, part, place});
        }
      }
    return layout;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace

Schedule scramble(const passes::Kernel& kernel, const Target& target, int most_elements, std::uint64_t seed) {
  Scrambler scrambler(seed);
  Schedule schedule = choose(kernel, target, {}, most_elements);
  if (target.is_gpu() && scrambler.below(2) == 0) {
    schedule.elements =
        kernel.batch().empty() ? 1 : static_cast<int>(1 + scrambler.below(std::min(most_elements, 5)));
    schedule.lanes = static_cast<int>(1 + scrambler.below(96));
  }
  const bool may_use_lanes = target.is_gpu() || schedule.elements == 1;
  for (std::size_t s = 0; s < schedule.stages.size(); ++s) {
    Stage& stage = schedule.stages[s];
    // Equal layouts, and the usual ones, are what lets values stay in registers and share memory.
    const i64 style = scrambler.below(3);
    const Stage& earlier = schedule.stages[scrambler.below(static_cast<i64>(s) + 1)];
    if (style == 0) stage.layout = scrambler.layout(stage.tensor, may_use_lanes, target);
    if (style == 1 && target.is_gpu() && earlier.tensor->domain == stage.tensor->domain)
      stage.layout = earlier.layout;
    const i64 rounds = ceil_div(stage.layout.count(Place::Lane) * schedule.elements, schedule.lanes);
    stage.layout.loops_rounds = rounds > 4 || (rounds > 1 && scrambler.below(2) == 0);
    stage.unrolls_sums = stage.unrolls_sums && scrambler.below(4) != 0;
    stage.defers_stores = !stage.tensor->collides && scrambler.below(2) == 0;

    stage.even_odd = MirroredProduct::match(stage.tensor) && scrambler.below(2) == 0;
  }
  return schedule;
}

}  // namespace ricci::schedule
