#include "fem/copy_table.hpp"

#include <algorithm>

namespace ricci::fem {

CopyTable::CopyTable(std::span<const std::int32_t> names, std::int64_t name_count,
                     std::span<const std::int32_t> leading) {
  std::vector<std::int32_t> copies(name_count);
  name_in_slot.reserve(std::min(std::ssize(names), name_count));
  for (const std::int32_t name : names)
    if (copies[name]++ == 0) name_in_slot.push_back(name);
  std::vector<bool> leads(leading.empty() ? 0 : name_count);
  for (const std::int32_t name : leading) leads[name] = true;
  if (!leading.empty())
    std::stable_partition(name_in_slot.begin(), name_in_slot.end(),
                          [&](std::int32_t name) { return leads[name]; });

  // Over a longer stretch, the copies would leave the cache between those of corners, edges and faces.
  constexpr std::int64_t stretch = 32 * block_slots;
  const std::int64_t slots = std::ssize(name_in_slot);
#pragma omp parallel for
  for (std::int64_t first = std::ssize(leading); first < slots; first += stretch)
    std::stable_sort(name_in_slot.begin() + first, name_in_slot.begin() + std::min(first + stretch, slots),
                     [&](std::int32_t a, std::int32_t b) { return copies[a] > copies[b]; });
  starts = {0};
  for (std::int64_t slot = 0; slot < slots; ++slot) {
    if (slot % block_slots == 0) starts.push_back(starts.back());
    starts.back() = std::max(starts.back(), starts.end()[-2] + copies[name_in_slot[slot]]);
  }
  slot_of_name = std::move(copies);
  for (std::int32_t slot = 0; slot < slots; ++slot) slot_of_name[name_in_slot[slot]] = slot;

  places = Array(Device::host(), Type::I32, {starts.back(), block_rows, block_lines, line_slots});
  auto* const entries = places.data<std::int32_t>();
  std::fill_n(entries, places.size(), names.size());
  std::vector<std::int32_t> filled(slots);
  for (std::int32_t place = 0; const std::int32_t name : names) {
    const std::int32_t slot = slot_of_name[name];
    entries[(starts[slot / block_slots] + filled[slot]++) * block_slots + slot % block_slots] = place++;
  }
}

std::vector<std::int32_t> CopyTable::places_at(std::int64_t slot, std::int64_t gap) const {
  std::vector<std::int32_t> found;
  for (std::int64_t row = starts[slot / block_slots]; row < starts[slot / block_slots + 1]; ++row)
    if (const std::int32_t place = places.data<const std::int32_t>()[row * block_slots + slot % block_slots];
        place != gap)
      found.push_back(place);
  return found;
}

}  // namespace ricci::fem
