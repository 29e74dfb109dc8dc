// Structured grids that are cut into patches, which the ranks share out.
#pragma once

#include <array>

#include "ricci/communicator.hpp"

namespace ricci::grid {

/// A number for each axis, in the order of an array's subscripts: z, y, x. One number stands for all three.
struct Triple : std::array<std::int64_t, 3> {
  Triple(std::int64_t all = 0) : array{all, all, all} {}
  Triple(std::int64_t z, std::int64_t y, std::int64_t x) : array{z, y, x} {}
};

/// The cells from `first` up to before `end`.
struct Box {
  Triple first, end;

  Shape shape() const { return {end[0] - first[0], end[1] - first[1], end[2] - first[2]}; }
  /// The number of cells.
  std::int64_t size() const;
  bool contains(const Box& other) const;
  Box grown(const Triple& width) const;
  bool operator==(const Box&) const = default;
};

/// Such as "[0:4,8:12,-1:5]".
std::string to_string(const Box& box);

class Tiling;

/// A domain at one resolution. Two levels of a domain work together if along each axis the cells of one are a
/// multiple of the other's.
class Level {
 public:
  struct Options {
    Triple cells;
    /// The last patches of a box may be shorter.
    Triple patch = 32;
    std::array<bool, 3> periodic{};
    /// What the patches cover, if not the whole domain.
    std::vector<Box> boxes;
    /// The domain's corners.
    std::array<double, 3> lower{}, upper{1, 1, 1};
  };

  /// Collective.
  Level(const Communicator& communicator, const Options& options);
  /// Collective. The same domain, boxes and patches, in cells that are so many times as wide.
  Level coarsened(const Triple& ratio) const;

  const Communicator& communicator() const;
  const Options& options() const;
  Box domain() const { return {0, options().cells}; }
  /// The widths of a cell.
  std::array<double, 3> spacing() const;
  /// This rank's.
  const std::vector<Box>& patches() const;

  const Tiling& tiling() const { return *tiling_; }
  bool operator==(const Level&) const = default;

 private:
  std::shared_ptr<const Tiling> tiling_;
};

}  // namespace ricci::grid
