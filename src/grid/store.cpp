#include "grid/store.hpp"

#include <limits>

#include "support/fail.hpp"

namespace ricci::grid {

Store::Store(Variable variable) : variable_(std::move(variable)) {
  const Shape& components = variable_.options().components;
  if (std::ssize(components) > max_rank - 3 || std::ranges::any_of(components, [](auto n) { return n < 1; }))
    fail("the variable '{}' cannot have the components {}", variable_.name(), to_string(components));
  for (const Box& block : variable_.level().tiling().blocks) rooms_.push_back({block, block, true});
}

std::size_t Store::find_home(const Box& cells) const {
  const auto holds = [&](const Room& room) { return room.is_own && room.core.contains(cells); };
  return std::ranges::find_if(rooms_, holds) - rooms_.begin();
}

/// A room's ghosts serve only its own core, so that no two boxes ask for one entry of the pool.
std::size_t Store::find(const Box& core, const Triple& ghosts) const {
  const std::size_t home = find_home(core.grown(ghosts));
  return home < rooms_.size() ? home : std::ranges::find(rooms_, core, &Room::core) - rooms_.begin();
}

void Store::reserve(const Box& core, const Triple& ghosts) {
  const std::size_t found = find(core, ghosts);
  if (found == rooms_.size()) rooms_.push_back({core, core});
  rooms_[found].held = hull(rooms_[found].held, core.grown(ghosts));
}

void Store::allocate(Device device) {
  std::int64_t cells = 0;
  for (Room& room : rooms_) {
    room.offset = cells;
    cells += room.held.size();
    if (cells > std::numeric_limits<std::int32_t>::max())
      fail("a rank can hold up to 2^31 - 1 cells of '{}', with the ghosts", variable_.name());
  }
  const auto& [type, components, outside] = variable_.options();
  // Nothing ever writes the cells that no patch has.
  pool_ = Array::full(device, type, {View(nullptr, type, components).size(), cells}, outside);
}

const Store::Room& Store::room_for(const Box& core, const Triple& ghosts) const {
  return rooms_.at(find(core, ghosts));
}

const Store::Room& Store::home_of(const Box& cells) const {
  const std::size_t found = find_home(cells);
  if (found == rooms_.size())
    fail("the cells {} of '{}' are not within a patch of this rank", to_string(cells), variable_.name());
  return rooms_[found];
}

View Store::view(const Room& room, const Box& cells) const {
  Shape shape = variable_.options().components;
  shape.push_back(pool_.shape()[1]);
  const View rows = pool_.reshape(shape);
  const int z = rows.rank() - 1;
  Shape strides = rows.strides();
  const Shape held = room.held.shape();
  shape[z] = held[0], strides[z] = held[1] * held[2];
  shape.push_back(held[1]), strides.push_back(held[2]);
  shape.push_back(held[2]), strides.push_back(1);
  void* const start = rows.slice(z, room.offset, room.offset + 1).data();
  View values = View(start, rows.type(), shape, strides).on(rows.device());
  for (int d = 0; d < 3; ++d)
    values = values.slice(z + d, cells.first[d] - room.held.first[d], cells.end[d] - room.held.first[d]);
  return values;
}

void Store::list(const Room& room, const Box& cells, std::vector<std::int32_t>& places) {
  for_each_cell(cells, [&](const Triple& cell) {
    places.push_back(static_cast<std::int32_t>(room.offset + place_in(room.held, cell)));
  });
}

}  // namespace ricci::grid
