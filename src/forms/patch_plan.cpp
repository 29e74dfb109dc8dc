#include "forms/patch_plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "support/fail.hpp"

namespace ricci::forms {
namespace {

/// A dof with more takes several slots, so that one odd vertex does not lengthen the code of all.
constexpr int most_pairs = 12;

struct Slot {
  std::int32_t dof = 0;
  int first = 0, count = 0;  ///< of the patch's copies
  bool is_shared = false;

  int pairs() const { return (count + 1) / 2; }
};

struct Patch {
  std::vector<std::pair<std::int32_t, std::uint32_t>> copies;  ///< dofs and codes
  std::vector<Slot> slots;

  void find_slots(std::span<const std::int32_t> copies_in_all) {
    std::sort(copies.begin(), copies.end());
    slots.clear();
    for (int copy = 0; copy < std::ssize(copies); ++copy) {
      if (slots.empty() || slots.back().dof != copies[copy].first || slots.back().count == 2 * most_pairs)
        slots.push_back({copies[copy].first, copy});
      Slot& slot = slots.back();
      slot.is_shared = ++slot.count < copies_in_all[slot.dof];
    }
    std::ranges::stable_sort(slots, std::greater{}, &Slot::pairs);
  }

  std::uint32_t pair(const Slot& slot, int number) const {
    const auto code = [&](int copy) {
      return copy < slot.count ? copies[slot.first + copy].second : PatchPlan::no_copy;
    };
    return code(2 * number) | code(2 * number + 1) << 16;
  }
};

}  // namespace

PatchPlan::PatchPlan(const Array& dofs, std::int64_t size, std::span<const int> nodes, int cells) {
  const std::int64_t count = dofs.shape()[0], each = dofs.shape()[1], patches = (count + cells - 1) / cells;
  const std::span all(dofs.data<const std::int32_t>(), dofs.size());
  std::vector<std::int32_t> copies_in_all(size);
  for (std::int64_t cell = 0; cell < count; ++cell)
    for (const int node : nodes) ++copies_in_all[all[cell * each + node]];
  const auto for_each_patch = [&](const auto& visit) {
    Patch patch;
#pragma omp parallel for firstprivate(patch) if (patches > 64)
    for (std::int64_t number = 0; number < patches; ++number) {
      patch.copies.clear();
      for (int cell = 0; cell < std::min<std::int64_t>(cells, count - number * cells); ++cell)
        for (const int node : nodes)
          patch.copies.emplace_back(all[(number * cells + cell) * each + node], node * cells + cell);
      patch.find_slots(copies_in_all);
      visit(number, patch);
    }
  };

  std::vector<std::array<int, most_pairs>> lengths(patches);
  std::vector<std::int64_t> first_shared(patches + 1);
  for_each_patch([&](std::int64_t number, const Patch& patch) {
    for (const Slot& slot : patch.slots) {
      for (int row = 0; row < slot.pairs(); ++row) ++lengths[number][row];
      first_shared[number + 1] += slot.is_shared ? 1 : 0;
    }
  });
  std::partial_sum(first_shared.begin(), first_shared.end(), first_shared.begin());
  if (first_shared.back() >= std::numeric_limits<std::int32_t>::max() - 1)
    fail("the patches of an integral have {} shared nodes in all, but the limit is 2^31",
         first_shared.back());
  rows.resize(most_pairs);
  for (const auto& own : lengths)
    for (int row = 0; row < most_pairs; ++row) rows[row] = std::max<std::int64_t>(rows[row], own[row]);
  std::erase(rows, 0);

  const std::int64_t lines = (std::reduce(rows.begin(), rows.end()) + line - 1) / line, words = lines * line,
                     slots = (rows[0] + line - 1) / line * line;
  pairs = Array(Device::host(), Type::U32, {patches, lines, line});
  targets = Array(Device::host(), Type::I32, {patches, slots / line, line});
  shared.resize(first_shared.back());
  auto* const all_pairs = pairs.data<std::uint32_t>();
  auto* const all_targets = targets.data<std::int32_t>();
  for_each_patch([&](std::int64_t number, const Patch& patch) {
    const auto slot_at = [&](std::int64_t s) {
      return s < std::ssize(patch.slots) ? patch.slots[s] : Slot{-1};
    };
    std::uint32_t* pair = all_pairs + number * words;
    for (int row = 0; row < std::ssize(rows); ++row)
      for (std::int64_t s = 0; s < rows[row]; ++s) *pair++ = patch.pair(slot_at(s), row);
    std::fill(pair, all_pairs + (number + 1) * words, 0);
    for (std::int64_t s = 0, place = first_shared[number]; s < slots; ++s) {
      const Slot slot = slot_at(s);
      all_targets[number * slots + s] = slot.is_shared ? static_cast<std::int32_t>(-2 - place) : slot.dof;
      if (slot.is_shared) shared[place++] = slot.dof;
    }
  });
}

}  // namespace ricci::forms
