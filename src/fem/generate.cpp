// Meshes that need no file.
#include <map>
#include <numbers>
#include <random>

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// The box whose vertex (i, j, k) lies `shift(i, j, k)` cells from its regular place.
template <class Shift>
Mesh lattice(std::array<int, 3> cells, Shift shift) {
  constexpr int most_cells = 1 << 24;  // They take 4 GiB before any node is placed.
  const auto [nx, ny, nz] = cells;
  if (std::ranges::min(cells) < 1 || 1.0 * nx * ny * nz > most_cells)
    fail("a box needs at least one cell each way and at most 2^24 in all, not {}x{}x{}", nx, ny, nz);
  std::vector<Point> vertices;
  for (int k = 0; k <= nz; ++k)
    for (int j = 0; j <= ny; ++j)
      for (int i = 0; i <= nx; ++i) {
        const Point by = shift(i, j, k);
        vertices.push_back({(i + by[0]) / nx, (j + by[1]) / ny, (k + by[2]) / nz});
      }
  Mesh mesh;
  for (std::int64_t e = 0; e < std::int64_t{nx} * ny * nz; ++e) {
    auto& element = mesh.elements.emplace_back();
    for (int c = 0; c < 8; ++c) {
      const std::int64_t i = e % nx + c % 2, j = e / nx % ny + c / 2 % 2, k = e / nx / ny + c / 4;
      element.vertices[c] = (k * (ny + 1) + j) * (nx + 1) + i;
      element.corners[c] = vertices[element.vertices[c]];
    }
  }
  return mesh;
}

/// Stacks quadrilaterals of the plane z = 0 into layers of unit height.
class Extruder {
 public:
  explicit Extruder(int layers) : layers_(layers) {}

  /// The corners are in tensor order. Unless `radius` is 0, the side from corner 2 to corner 0 is an arc.
  void add(const std::array<Point, 4>& quad, double radius = 0) {
    for (int layer = 0; layer < layers_; ++layer) {
      if (radius != 0)
        for (const int edge : {3, 7})
          mesh_.curved_edges.push_back(
              {static_cast<std::int32_t>(mesh_.size()), edge, CurvedEdge::Arc{radius}});
      auto& element = mesh_.elements.emplace_back();
      for (int c = 0; c < 8; ++c) {
        element.corners[c] = quad[c % 4] + Point{0, 0, layer + (c < 4 ? 0.0 : 1.0)};
        element.vertices[c] = vertices_.try_emplace(element.corners[c], std::ssize(vertices_)).first->second;
      }
    }
  }

  const Mesh& mesh() const { return mesh_; }

 private:
  int layers_;
  Mesh mesh_;
  std::map<Point, std::int64_t> vertices_;
};

}  // namespace

Mesh box(std::array<int, 3> cells) {
  return lattice(cells, [](int, int, int) { return Point{}; });
}

Mesh distorted_box(std::array<int, 3> cells) {
  constexpr double reach = 0.15;  // below a sixth of a cell, no element can invert
  std::mt19937 random(1);         // its raw output, unlike a distribution's, is the same everywhere
  const auto draw = [&] { return reach * (static_cast<double>(random()) / 0x1p31 - 1); };
  return lattice(cells, [&](int i, int j, int k) {
    const bool interior = i % cells[0] != 0 && j % cells[1] != 0 && k % cells[2] != 0;
    return interior ? Point{draw(), draw(), draw()} : Point{};
  });
}

Mesh demo_mesh() {
  Extruder extruder(2);
  // Unit squares fill the channel, except for the 4 x 4 about the origin.
  for (int j = -4; j < 4; ++j)
    for (int i = -4; i < 12; ++i) {
      const Point low{1.0 * i, 1.0 * j, 0};
      if (i < -2 || i >= 2 || j < -2 || j >= 2)
        extruder.add({low, low + Point{1, 0, 0}, low + Point{0, 1, 0}, low + Point{1, 1, 0}});
    }

  // Two rings join the cylinder to the sides of that hole, along spokes that go round anticlockwise.
  constexpr int spokes = 16;
  const auto on_spoke = [](int spoke, double outwards) {
    spoke %= spokes;
    const double angle = 2 * std::numbers::pi * (spoke - 2) / spokes;
    Point side{2, spoke % 4 - 2.0, 0};
    for (int turn = 0; turn < spoke / 4; ++turn) side = {-side[1], side[0], 0};
    return (1 - outwards) * Point{std::cos(angle), std::sin(angle), 0} + outwards * side;
  };
  for (int spoke = 0; spoke < spokes; ++spoke)
    for (const double inner : {0.0, 0.5})
      extruder.add({on_spoke(spoke, inner), on_spoke(spoke, inner + 0.5), on_spoke(spoke + 1, inner),
                    on_spoke(spoke + 1, inner + 0.5)},
                   inner == 0 ? -1 : 0);
  return extruder.mesh();
}

}  // namespace ricci::fem
