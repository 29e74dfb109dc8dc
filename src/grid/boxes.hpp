#pragma once

#include "ricci/grid/level.hpp"

namespace ricci::grid {

/// It may be empty.
Box intersection(const Box& a, const Box& b);
Box hull(const Box& a, const Box& b);
Box shifted(Box box, const Triple& shift);
/// The cells that meet a box, where the domain has `to` cells in place of `from`.
Box rescaled(Box box, const Triple& from, const Triple& to);
/// The same cells in fewer boxes, which are as long as they can be along x, then y and then z.
std::vector<Box> joined(std::vector<Box> boxes);

/// With x fastest.
void for_each_cell(const Box& box, auto visit) {
  for (std::int64_t z = box.first[0]; z < box.end[0]; ++z)
    for (std::int64_t y = box.first[1]; y < box.end[1]; ++y)
      for (std::int64_t x = box.first[2]; x < box.end[2]; ++x) visit(Triple(z, y, x));
}

/// How many cells for_each_cell() visits before this one.
inline std::int64_t place_in(const Box& box, const Triple& cell) {
  std::int64_t place = 0;
  for (int d = 0; d < 3; ++d) place = place * (box.end[d] - box.first[d]) + cell[d] - box.first[d];
  return place;
}

}  // namespace ricci::grid
