#include "fem/copy_table.hpp"

#include <algorithm>

namespace ricci::fem {

CopyTable::CopyTable(std::span<const std::int32_t> names, std::int64_t name_count) {
  struct Node {
    std::int32_t copies = 0, slot = 0;
  };
  std::vector<Node> nodes(name_count);
  for (const std::int32_t name : names)
    if (nodes[name].copies++ == 0) name_in_slot.push_back(name);

  // Over a longer stretch, the copies would leave the cache between those of corners, edges and faces.
  constexpr std::int64_t stretch = 32 * block_slots;
  const std::int64_t slots = std::ssize(name_in_slot);
  for (std::int64_t first = 0; first < slots; first += stretch)
    std::stable_sort(name_in_slot.begin() + first, name_in_slot.begin() + std::min(first + stretch, slots),
                     [&](std::int32_t a, std::int32_t b) { return nodes[a].copies > nodes[b].copies; });
  starts = {0};
  for (std::int32_t slot = 0; slot < slots; ++slot) {
    Node& node = nodes[name_in_slot[slot]];
    if (slot % block_slots == 0) starts.push_back(starts.back() + node.copies);
    node = {0, slot};
  }

  places = Array(Device::host(), Type::I32, {starts.back(), block_rows, block_lines, line_slots});
  auto* const entries = places.data<std::int32_t>();
  std::fill_n(entries, places.size(), names.size());
  for (std::int32_t place = 0; const std::int32_t name : names) {
    Node& node = nodes[name];
    entries[(starts[node.slot / block_slots] + node.copies++) * block_slots + node.slot % block_slots] =
        place++;
  }
}

}  // namespace ricci::fem
