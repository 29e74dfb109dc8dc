// Numbers the vertices of a file's elements, from its ids or from their coordinates.
#include <bit>
#include <map>

#include "fem/draft.hpp"
#include "fem/point.hpp"

namespace ricci::fem {
namespace {

/// Vertices in a hashed grid of equal cells.
class Grid {
 public:
  /// For vertices of about this many elements.
  Grid(double cell, std::size_t elements) : scale_(1 / cell), heads_(std::bit_ceil(4 * elements), -1) {}

  void add(const Point& point, std::int32_t vertex) {
    std::int32_t& head = heads_[bucket({cell_of(point[0]), cell_of(point[1]), cell_of(point[2])})];
    entries_.push_back({point, vertex, head});
    head = static_cast<std::int32_t>(entries_.size()) - 1;
  }

  /// A vertex within `reach`, which is less than half a cell, or -1. Counts the others that it `passed`.
  std::int32_t find(const Point& point, double reach, int& passed) const {
    std::array<Point, 2> ends{};
    int straddled = 0;
    for (int axis = 0; axis < 3; ++axis) {
      ends[0][axis] = cell_of(point[axis] - reach);
      ends[1][axis] = cell_of(point[axis] + reach);
      if (ends[0][axis] != ends[1][axis]) straddled |= 1 << axis;
    }
    for (int side = straddled;; side = (side - 1) & straddled) {
      const Point cell{ends[side & 1][0], ends[side >> 1 & 1][1], ends[side >> 2][2]};
      for (std::int32_t at = heads_[bucket(cell)]; at >= 0; at = entries_[at].next, ++passed)
        if (const Point gap = entries_[at].point - point; dot(gap, gap) <= reach * reach)
          return entries_[at].vertex;
      if (side == 0) return -1;
    }
  }

 private:
  struct Entry {
    Point point;
    std::int32_t vertex, next;
  };

  /// The offset keeps round coordinates away from the walls between cells.
  double cell_of(double coordinate) const { return std::floor(coordinate * scale_ + 0.382); }

  std::size_t bucket(const Point& cell) const {
    std::uint64_t hash = 0;
    for (const double index : cell)
      hash = (std::rotl(hash, 27) ^ std::rotl(std::bit_cast<std::uint64_t>(index), 32)) * 0x9e3779b97f4a7c15;
    return hash >> std::countl_zero(heads_.size() - 1);
  }

  double scale_;
  std::vector<std::int32_t> heads_;
  std::vector<Entry> entries_;
};

}  // namespace

DenseNumbers::DenseNumbers(std::vector<std::int64_t> ids) {
  const std::int64_t largest = ids.empty() ? 0 : std::ranges::max(ids);
  if (largest <= 4 * std::ssize(ids)) {
    table_.assign(largest + 1, -1);
    for (const std::int64_t id : ids) table_[id] = 0;
    for (std::int32_t count = 0; std::int32_t & number : table_)
      if (number == 0) number = count++;
  } else {
    std::sort(ids.begin(), ids.end());
    sorted_.assign(ids.begin(), std::unique(ids.begin(), ids.end()));
  }
}

std::int64_t DenseNumbers::operator()(std::int64_t id) const {
  if (id >= 0 && id < std::ssize(table_)) return table_[id];
  const auto found = std::lower_bound(sorted_.begin(), sorted_.end(), id);
  return found != sorted_.end() && *found == id ? found - sorted_.begin() : -1;
}

void renumber_vertices(Draft& draft) {
  auto& elements = draft.mesh.elements;
  std::vector<std::int64_t> ids;
  ids.reserve(8 * elements.size());
  for (const Hexahedron& element : elements)
    ids.insert(ids.end(), element.vertices.begin(), element.vertices.end());
  const DenseNumbers numbers(std::move(ids));

  std::vector<std::int32_t> first_corner(8 * elements.size(), -1);
  for (std::int32_t e = 0; e < std::ssize(elements); ++e)
    for (int c = 0; c < 8; ++c) {
      const std::int64_t id = elements[e].vertices[c];
      std::int32_t& first = first_corner[elements[e].vertices[c] = numbers(id)];
      if (c >= 1 << draft.mesh.dimension) continue;
      if (first < 0) first = 8 * e + c;
      const Point &here = elements[e].corners[c], &there = elements[first / 8].corners[first % 8];
      if (here != there &&
          length(here - there) > closeness * shortest_edge(elements[e], draft.mesh.dimension))
        draft.refuse("elements {} and {} put vertex {} in places that are {} apart", draft.number(first / 8),
                     draft.number(e), id, length(here - there));
    }
}

void merge_vertices(Draft& draft) {
  // No one grid suits a graded mesh. So elements are taken in levels of size, the largest first, and each
  // looks for its corners in the grids of its own level and those before it.
  constexpr int bits_per_level = 3, crowd = 4096;
  Mesh& mesh = draft.mesh;
  std::vector<double> sizes(mesh.size());
  std::map<int, std::vector<std::int32_t>, std::greater<>> levels;
  for (std::int32_t e = 0; e < mesh.size(); ++e) {
    sizes[e] = shortest_edge(mesh.elements[e], mesh.dimension);
    levels[static_cast<int>(std::floor(std::logb(sizes[e]) / bits_per_level))].push_back(e);
  }

  std::vector<Grid> grids;
  std::int32_t count = 0;
  for (const auto& [level, members] : levels) {
    grids.emplace_back(std::ldexp(2, level * bits_per_level), members.size());
    for (const std::int32_t e : members) {
      Hexahedron& element = mesh.elements[e];
      for (int c = 0; c < 1 << mesh.dimension; ++c) {
        std::int32_t vertex = -1;
        int passed = 0;
        for (auto grid = grids.rbegin(); vertex < 0 && grid != grids.rend(); ++grid)
          vertex = grid->find(element.corners[c], closeness * sizes[e], passed);
        if (passed > crowd) draft.refuse("element {} overlaps hundreds of others", draft.number(e));
        if (vertex < 0) grids.back().add(element.corners[c], vertex = count++);
        element.vertices[c] = vertex;
      }
      if (mesh.dimension == 2) give_unit_depth(element);
    }
  }
}

}  // namespace ricci::fem
