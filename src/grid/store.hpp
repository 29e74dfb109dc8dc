#pragma once

#include "grid/tiling.hpp"
#include "ricci/grid/task.hpp"

namespace ricci::grid {

/// All that a rank holds of a variable, in one array, so that one launch reaches any cells. The array is cut
/// into rooms. The first are the level's blocks, within which patches are each other's ghosts with no copy.
/// The others take copies for tasks on other levels.
class Store {
 public:
  struct Room {
    Box core;
    Box held;  ///< with the ghosts
    bool is_own = false;
    std::int64_t offset = 0;
  };

  explicit Store(Variable variable);

  /// Makes room for a box and its ghosts.
  void reserve(const Box& core, const Triple& ghosts);
  void allocate(Device device);

  const Variable& variable() const { return variable_; }
  /// [components,cells].
  const Array& pool() const { return pool_; }

  /// The one that reserve() made or found.
  const Room& room_for(const Box& core, const Triple& ghosts) const;
  /// The block that these cells of this rank's lie in.
  const Room& home_of(const Box& cells) const;
  View view(const Room& room, const Box& cells) const;
  /// Appends the cells' places in the pool.
  static void list(const Room& room, const Box& cells, std::vector<std::int32_t>& places);

 private:
  std::size_t find(const Box& core, const Triple& ghosts) const;
  std::size_t find_home(const Box& cells) const;

  Variable variable_;
  std::vector<Room> rooms_;
  Array pool_;
};

}  // namespace ricci::grid
