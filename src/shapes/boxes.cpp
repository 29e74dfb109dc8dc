// Boxes of cells of any shape.
#include <numbers>
#include <random>
#include <unordered_map>

#include "fem/point.hpp"
#include "ricci/fem/mixed_mesh.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// A cell within a brick, whose corner i + 2 j + 4 k is at (i, j, k).
struct Piece {
  CellShape shape;
  std::vector<int> corners;
};
using Cutting = std::vector<Piece>;

constexpr int centre = 8;

/// Every face that is cut, is cut from its first corner to its last, so neighbours agree.
Cutting cutting_of(CellShape shape) {
  const auto all = [&](const std::vector<std::vector<int>>& cells) {
    Cutting cutting;
    for (const auto& corners : cells) cutting.push_back({shape, corners});
    return cutting;
  };
  switch (shape) {
    case CellShape::Segment: return all({{0, 1}});
    case CellShape::Quadrilateral: return all({{0, 1, 2, 3}});
    case CellShape::Triangle: return all({{0, 1, 3}, {0, 3, 2}});
    case CellShape::Hexahedron: return all({{0, 1, 2, 3, 4, 5, 6, 7}});
    case CellShape::Tetrahedron:
      return all({{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}});
    case CellShape::Prism: return all({{0, 1, 3, 4, 5, 7}, {0, 3, 2, 4, 7, 6}});
    default:  // The first two stand on the low and the high side along x.
      return all({{0, 2, 4, 6, centre},
                  {1, 5, 3, 7, centre},
                  {0, 4, 1, 5, centre},
                  {2, 3, 6, 7, centre},
                  {0, 1, 2, 3, centre},
                  {4, 6, 5, 7, centre}});
  }
}

/// Pyramids, but for two tetrahedra on one side along x.
Cutting transition(int side) {
  Cutting cutting = cutting_of(CellShape::Pyramid);
  const std::vector<int> base = cutting[side].corners;
  cutting[side] = {CellShape::Tetrahedron, {base[0], base[1], base[3], centre}};
  cutting.push_back({CellShape::Tetrahedron, {base[0], base[3], base[2], centre}});
  return cutting;
}

class BoxBuilder {
 public:
  BoxBuilder(int dimension, std::array<int, 3> bricks, Distortion distortion)
      : bricks_(bricks), distortion_(distortion), mesh_{.dimension = dimension} {
    std::fill(bricks_.begin() + dimension, bricks_.end(), 1);
    if (std::ranges::min(bricks_) < 1 || 1.0 * bricks_[0] * bricks_[1] * bricks_[2] > 1 << 22)
      fail("a box needs at least one brick each way and at most 2^22 in all, not {}x{}x{}", bricks_[0],
           bricks_[1], bricks_[2]);
  }

  /// The cuttings take turns along x.
  MixedMesh build(const std::vector<Cutting>& cuttings) {
    for (const CellShape shape : cell_shapes) {
      CellGroup group{shape, distortion_ == Distortion::Curved ? 2 : 1};
      const std::vector<Point> nodes = reference_cell(shape).nodes(group.order);
      std::vector<std::vector<std::vector<Place>>> cells(cuttings.size());
      for (std::size_t turn = 0; turn < cuttings.size(); ++turn)
        for (const Piece& piece : cuttings[turn])
          if (piece.shape == shape) cells[turn].push_back(places_of(piece, nodes));
      for (int k = 0; k < bricks_[2]; ++k)
        for (int j = 0; j < bricks_[1]; ++j)
          for (int i = 0; i < bricks_[0]; ++i)
            for (const auto& places : cells[i % cells.size()]) add_cell(group, {i, j, k}, places);
      if (group.size() > 0) mesh_.groups.push_back(std::move(group));
    }
    for (int side = 0; side < 2 * mesh_.dimension; ++side)
      mesh_.facet_names[side + 1] = "xyz"[side / 2] + std::string(side % 2 == 0 ? "min" : "max");
    return std::move(mesh_);
  }

 private:
  using Place = std::array<int, 3>;  ///< in quarters of a brick

  static std::vector<Place> places_of(const Piece& piece, const std::vector<Point>& nodes) {
    std::vector<Place> places;
    for (const Point& node : nodes) {
      Point place{};
      const auto weights = node_functions(piece.shape, 1, node);
      for (std::size_t vertex = 0; vertex < weights.size(); ++vertex)
        for (int axis = 0, corner = piece.corners[vertex]; axis < 3; ++axis)
          place[axis] += weights[vertex].value * (corner == centre ? 2 : 4 * (corner >> axis & 1));
      places.push_back({static_cast<int>(place[0]), static_cast<int>(place[1]), static_cast<int>(place[2])});
    }
    return places;
  }

  void add_cell(CellGroup& group, const std::array<int, 3>& brick, std::vector<Place> places) {
    for (Place& place : places) {
      for (int axis = 0; axis < 3; ++axis) place[axis] += 4 * brick[axis];
      const std::int64_t key =
          (place[2] * (4L * bricks_[1] + 1) + place[1]) * (4L * bricks_[0] + 1) + place[0];
      const auto [entry, is_new] = numbers_.try_emplace(key, static_cast<std::int32_t>(mesh_.points.size()));
      if (is_new) mesh_.points.push_back(position(place));
      group.nodes.push_back(entry->second);
    }
    const auto& facets = reference_cell(group.shape).facets;
    for (int facet = 0; facet < std::ssize(facets); ++facet)
      for (int side = 0; side < 2 * mesh_.dimension; ++side)
        if (std::ranges::all_of(facets[facet], [&](int vertex) {
              return places[vertex][side / 2] == side % 2 * 4 * bricks_[side / 2];
            }))
          mesh_.facets.push_back({static_cast<int>(mesh_.groups.size()),
                                  static_cast<std::int32_t>(group.size()), facet, side + 1});
    group.labels.push_back(0);
  }

  Point position(const Place& place) {
    Point point{};
    bool is_inside = true;
    for (int axis = 0; axis < mesh_.dimension; ++axis) {
      point[axis] = place[axis] / (4.0 * bricks_[axis]);
      is_inside = is_inside && point[axis] > 0 && point[axis] < 1;
    }
    if (distortion_ == Distortion::None || !is_inside) return point;
    double bulge = 0.06;
    for (int axis = 0; axis < mesh_.dimension; ++axis) bulge *= std::sin(std::numbers::pi * point[axis]);
    for (int axis = 0; axis < mesh_.dimension; ++axis)
      point[axis] += distortion_ == Distortion::Curved
                         ? bulge * (1 - 0.8 * axis)
                         : 0.1 * (static_cast<double>(random_()) / 0x1p31 - 1) / bricks_[axis];
    return point;
  }

  std::array<int, 3> bricks_;
  Distortion distortion_;
  MixedMesh mesh_;
  std::unordered_map<std::int64_t, std::int32_t> numbers_;
  std::mt19937 random_{1};  // its raw output, unlike a distribution's, is the same everywhere
};

}  // namespace

MixedMesh box_of(CellShape shape, std::array<int, 3> bricks, Distortion distortion) {
  return BoxBuilder(reference_cell(shape).dimension, bricks, distortion).build({cutting_of(shape)});
}

MixedMesh mixed_box(int dimension, std::array<int, 3> bricks, Distortion distortion) {
  if (dimension != 2 && dimension != 3) fail("a mixed box has 2 or 3 dimensions, not {}", dimension);
  BoxBuilder builder(dimension, bricks, distortion);
  if (dimension == 2)
    return builder.build({cutting_of(CellShape::Quadrilateral), cutting_of(CellShape::Triangle)});
  return builder.build({cutting_of(CellShape::Hexahedron), cutting_of(CellShape::Prism), transition(1),
                        cutting_of(CellShape::Tetrahedron), transition(0)});
}

}  // namespace ricci::fem
