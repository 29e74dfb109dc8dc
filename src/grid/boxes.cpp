#include "grid/boxes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace ricci::grid {

std::int64_t Box::size() const {
  std::int64_t cells = 1;
  for (int d = 0; d < 3; ++d) cells *= std::max<std::int64_t>(end[d] - first[d], 0);
  return cells;
}

bool Box::contains(const Box& other) const { return intersection(*this, other) == other; }

Box Box::grown(const Triple& width) const {
  Box box = *this;
  for (int d = 0; d < 3; ++d) box.first[d] -= width[d], box.end[d] += width[d];
  return box;
}

std::string to_string(const Box& box) {
  return fmt::format("[{}:{},{}:{},{}:{}]", box.first[0], box.end[0], box.first[1], box.end[1], box.first[2],
                     box.end[2]);
}

Box intersection(const Box& a, const Box& b) {
  Box box;
  for (int d = 0; d < 3; ++d)
    box.first[d] = std::max(a.first[d], b.first[d]), box.end[d] = std::min(a.end[d], b.end[d]);
  return box;
}

Box hull(const Box& a, const Box& b) {
  Box box;
  for (int d = 0; d < 3; ++d)
    box.first[d] = std::min(a.first[d], b.first[d]), box.end[d] = std::max(a.end[d], b.end[d]);
  return box;
}

Box shifted(Box box, const Triple& shift) {
  for (int d = 0; d < 3; ++d) box.first[d] += shift[d], box.end[d] += shift[d];
  return box;
}

Box rescaled(Box box, const Triple& from, const Triple& to) {
  for (int d = 0; d < 3; ++d) {
    box.first[d] = box.first[d] * to[d] / from[d];
    box.end[d] = (box.end[d] * to[d] + from[d] - 1) / from[d];
  }
  return box;
}

std::vector<Box> joined(std::vector<Box> boxes) {
  for (const int axis : {2, 1, 0}) {
    const auto section = [&](const Box& box) {
      const int a = (axis + 1) % 3, b = (axis + 2) % 3;
      return std::tuple(box.first[a], box.end[a], box.first[b], box.end[b]);
    };
    std::ranges::sort(boxes, {}, [&](const Box& box) { return std::pair(section(box), box.first[axis]); });
    for (const Box& box : std::exchange(boxes, {}))
      if (!boxes.empty() && section(boxes.back()) == section(box) &&
          boxes.back().end[axis] == box.first[axis])
        boxes.back().end[axis] = box.end[axis];
      else
        boxes.push_back(box);
  }
  return boxes;
}

}  // namespace ricci::grid
