#include "schedule/strides.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "schedule/axis_roles.hpp"

namespace ricci::schedule {
namespace {

constexpr int most_banks = 64;
constexpr i64 most_lanes_counted = 256;

std::vector<int> local_axes(Tensor tensor, const Schedule& schedule) {
  const AxisRoles roles = AxisRoles::of(tensor, schedule.kernel);
  std::vector<int> axes = roles.components;
  axes.insert(axes.end(), roles.points.begin(), roles.points.end());
  return axes;
}

/// Lays out `axes`, slowest first, with `pads[i]` entries of padding after the i-th fastest.
LocalArray lay_out(Tensor tensor, const std::vector<int>& axes, std::array<i64, 2> pads, i64 unit = 1) {
  LocalArray array{std::vector<i64>(tensor->rank()), unit};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int axis = axes[axes.size() - 1 - i];
    array.strides[axis] = array.element_stride;
    array.element_stride =
        array.element_stride * extent_of(tensor, axis) + (i < pads.size() ? pads.at(i) : 0);
  }
  return array;
}

/// Counts the passes that shared memory needs to serve some accesses.
class BankModel {
 public:
  BankModel(Tensor tensor, const std::set<LanePattern>& accesses, const Target& target)
      : accesses_(accesses),
        banks_(std::min(target.shared_banks * 4 / std::max(size_of(tensor->type), 4), most_banks)) {}

  i64 banks() const { return banks_; }

  /// The passes beyond the one that each group of lanes must have. It stops counting at `enough`.
  i64 conflicts(const LocalArray& array, int elements, i64 enough) {
    i64 conflicts = 0;
    for (const LanePattern& pattern : accesses_) {
      list_addresses(array, pattern, elements);
      for (auto group = addresses_.begin(); group < addresses_.end() && conflicts < enough;
           group += std::min(banks_, addresses_.end() - group))
        conflicts += passes({group, group + std::min(banks_, addresses_.end() - group)}) - 1;
      if (conflicts >= enough) break;
    }
    return conflicts;
  }

 private:
  void list_addresses(const LocalArray& array, const LanePattern& pattern, int elements) {
    addresses_.assign(1, 0);
    const auto repeat = [&](i64 times, i64 step) {
      const i64 period = std::ssize(addresses_);
      for (i64 lane = period; lane < std::min(period * times, most_lanes_counted); ++lane)
        addresses_.push_back(addresses_[lane - period] + step);
    };
    for (auto digit = pattern.digits.rbegin(); digit != pattern.digits.rend(); ++digit)
      repeat(digit->extent, std::inner_product(array.strides.begin(), array.strides.end(),
                                               digit->steps.begin(), digit->slots * array.element_stride));
    repeat(elements / pattern.elements, pattern.elements * array.element_stride);
  }

  // Lanes that ask for the same address are served together.
  i64 passes(std::span<const i64> group) const {
    std::array<i64, most_banks> last{};
    std::array<std::uint8_t, most_banks> load{};
    for (const i64 address : group) {
      const auto bank = static_cast<std::size_t>(address & (banks_ - 1));
      if (load[bank] == 0 || last[bank] != address) ++load[bank];
      last[bank] = address;
    }
    return std::ranges::max(load);
  }

  const std::set<LanePattern>& accesses_;
  i64 banks_;
  std::vector<i64> addresses_;
};

LocalArray avoid_conflicts(Tensor tensor, std::vector<int> axes, const std::set<LanePattern>& accesses,
                           int elements, const Target& target) {
  BankModel model(tensor, accesses, target);

  LocalArray best = lay_out(tensor, axes, {});
  const i64 largest = best.element_stride + best.element_stride / 4;
  i64 fewest = model.conflicts(best, 1, most_lanes_counted * std::ssize(accesses));
  const auto consider = [&](const LocalArray& array, int counted_elements) {
    const i64 enough = fewest + (array.element_stride < best.element_stride ? 1 : 0);
    if (enough == 0) return;
    if (const i64 conflicts = model.conflicts(array, counted_elements, enough); conflicts < enough)
      std::tie(best, fewest) = std::pair(array, conflicts);
  };
  const auto permuted = axes.end() - std::min<i64>(std::ssize(axes), 3);
  do {
    for (i64 row = 0; row < (axes.size() > 1 ? model.banks() : 0); ++row)
      for (i64 plane = 0; plane < (axes.size() > 2 ? model.banks() : 1); ++plane) {
        const LocalArray array = lay_out(tensor, axes, {row, plane});
        if (array.element_stride > largest) break;
        consider(array, 1);
      }
  } while (std::next_permutation(permuted, axes.end()));

  if (elements > 1) {
    fewest = model.conflicts(best, elements, most_lanes_counted * std::ssize(accesses));
    LocalArray array = best;
    for (i64 pad = 1; pad < model.banks(); ++pad) {
      ++array.element_stride;
      consider(array, elements);
    }
  }
  best.count = best.element_stride * elements;
  return best;
}

LocalArray for_vectors(Tensor tensor, const std::set<LanePattern>& accesses, const Schedule& schedule) {
  const std::vector<int> axes = local_axes(tensor, schedule);
  const auto is_along_rows = [&](const LanePattern& pattern) { return pattern.digits.size() <= 1; };
  const bool interleaves = schedule.has_elements_in_lanes();
  const bool pads = !interleaves && !axes.empty() && std::ranges::all_of(accesses, is_along_rows);
  const i64 row = pads ? extent_of(tensor, axes.back()) : 0;
  const i64 padded = row < schedule.lanes ? static_cast<i64>(std::bit_ceil<std::uint64_t>(row))
                                          : round_up(row, schedule.lanes);
  LocalArray array = lay_out(tensor, axes, {pads ? padded - row : 0, 0}, interleaves ? schedule.elements : 1);
  array.has_padded_rows = pads;
  array.count =
      interleaves ? std::exchange(array.element_stride, 1) : array.element_stride * schedule.elements;
  return array;
}

}  // namespace

LocalArray StrideChooser::operator()(Tensor tensor, const std::set<LanePattern>& accesses) {
  if (!target_.is_gpu()) return for_vectors(tensor, accesses, schedule_);
  const std::vector<int> axes = local_axes(tensor, schedule_);
  const auto [entry, is_new] = known_.try_emplace({tensor->shape, axes, tensor->type, accesses});
  if (is_new) entry->second = avoid_conflicts(tensor, axes, accesses, schedule_.elements, target_);
  return entry->second;
}

}  // namespace ricci::schedule
