// Meshes that need no file.
#include <map>
#include <numbers>
#include <random>

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using Cell = std::array<int, 3>;

/// The shape of a box. In two dimensions it has one cell along z.
struct Lattice {
  Cell cells;
  std::array<bool, 3> periodic;
  int dimension = 3;
};

Lattice flat(std::array<int, 2> cells, std::array<bool, 2> periodic) {
  return {{cells[0], cells[1], 1}, {periodic[0], periodic[1], false}, 2};
}

/// Adds the zones of the element in this cell.
void add_sides(Mesh& mesh, const Lattice& lattice, const Cell& cell, std::int32_t element) {
  for (int axis = 0, stride = 1; axis < lattice.dimension; stride *= lattice.cells[axis++])
    for (const int high : {0, 1}) {
      const int last = lattice.cells[axis] - 1, facet = 2 * axis + high;
      if (cell[axis] != high * last) continue;
      if (lattice.periodic[axis]) {
        mesh.zones.push_back({ZoneFacet::Kind::Periodic, element, facet, 0,
                              element + (1 - 2 * high) * last * stride, facet ^ 1, facet_corners[facet ^ 1]});
      } else {
        mesh.zones.push_back({ZoneFacet::Kind::Labelled, element, facet, facet + 1});
        mesh.boundary_names.try_emplace(facet + 1, "xyz"[axis] + std::string(high != 0 ? "max" : "min"));
      }
    }
}

/// The box whose vertex (i, j, k) lies at `place({i, j, k})`.
template <class Place>
Mesh fill(const Lattice& lattice, Place place) {
  constexpr int most_cells = 1 << 24;  // They take 4 GiB before any node is placed.
  const auto [nx, ny, nz] = lattice.cells;
  const bool is_flat = lattice.dimension == 2;
  if (std::ranges::min(lattice.cells) < 1 || 1.0 * nx * ny * nz > most_cells)
    fail("a box needs at least one cell each way and at most 2^24 in all, not {}x{}{}", nx, ny,
         is_flat ? "" : fmt::format("x{}", nz));
  std::vector<Point> vertices;
  for (int k = 0; k <= (is_flat ? 0 : nz); ++k)
    for (int j = 0; j <= ny; ++j)
      for (int i = 0; i <= nx; ++i) vertices.push_back(place(Cell{i, j, k}));
  Mesh mesh{.dimension = lattice.dimension};
  mesh.elements.reserve(std::int64_t{nx} * ny * nz);
  for (std::int32_t e = 0; e < nx * ny * nz; ++e) {
    const Cell cell{e % nx, e / nx % ny, e / nx / ny};
    auto& element = mesh.elements.emplace_back();
    for (int c = 0; c < 8; ++c) {
      const std::int64_t i = cell[0] + c % 2, j = cell[1] + c / 2 % 2, k = is_flat ? 0 : cell[2] + c / 4;
      element.vertices[c] = (k * (ny + 1) + j) * (nx + 1) + i;
      element.corners[c] = vertices[element.vertices[c]];
      if (is_flat && c >= 4) element.corners[c][2] = 1;
    }
    add_sides(mesh, lattice, cell, e);
  }
  return mesh;
}

/// Where a vertex lies in the unit cube, once it is moved by some cells.
Point position(const Lattice& lattice, const Cell& vertex, const Point& shift = {}) {
  Point point{};
  for (int axis = 0; axis < lattice.dimension; ++axis)
    point[axis] = (vertex[axis] + shift[axis]) / lattice.cells[axis];
  return point;
}

Mesh regular(const Lattice& lattice) {
  return fill(lattice, [&](const Cell& vertex) { return position(lattice, vertex); });
}

Mesh distorted(const Lattice& lattice) {
  constexpr double reach = 0.15;  // below a sixth of a cell, no element can invert
  std::mt19937 random(1);         // its raw output, unlike a distribution's, is the same everywhere
  const auto draw = [&] { return reach * (static_cast<double>(random()) / 0x1p31 - 1); };
  return fill(lattice, [&](const Cell& vertex) {
    for (int axis = 0; axis < lattice.dimension; ++axis)
      if (vertex[axis] % lattice.cells[axis] == 0) return position(lattice, vertex);
    return position(lattice, vertex, {draw(), draw(), draw()});
  });
}

/// Where Kershaw's map takes y, or z, in the plane at x.
double squeezed(double x, double y, double epsilon) {
  const auto upwards = [&](double v) { return v <= 0.5 ? (2 - epsilon) * v : 1 + epsilon * (v - 1); };
  // How far the map has gone from downwards to upwards, at the ends of the six layers.
  constexpr std::array<double, 7> progress{0, 0, 1, 0.5, 0, 1, 1};
  const int layer = std::min(static_cast<int>(6 * x), 5);
  return std::lerp(1 - upwards(1 - y), upwards(y),
                   std::lerp(progress[layer], progress[layer + 1], 6 * x - layer));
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

Mesh with_channel_boundaries(Mesh mesh) {
  mesh.boundary_names = {{1, "inlet"}, {2, "outlet"}, {3, "walls"}, {4, "cylinder"}};
  for (std::int32_t e = 0; e < mesh.size(); ++e)
    for (int facet = 0; facet < 6; ++facet) {
      Point sum{};
      for (const int corner : facet_corners[facet]) sum = sum + mesh.elements[e].corners[corner];
      const auto [x, y, z] = 0.25 * sum;
      const std::array lies_on{x == -4, x == 12, std::abs(y) == 4 || z == 0 || z == 2, std::hypot(x, y) < 1};
      for (int label = 1; label <= 4; ++label)
        if (lies_on[label - 1]) mesh.zones.push_back({ZoneFacet::Kind::Labelled, e, facet, label});
    }
  return mesh;
}

}  // namespace

Mesh box(std::array<int, 3> cells, std::array<bool, 3> periodic) { return regular({cells, periodic}); }

Mesh distorted_box(std::array<int, 3> cells, std::array<bool, 3> periodic) {
  return distorted({cells, periodic});
}

Mesh rectangle(std::array<int, 2> cells, std::array<bool, 2> periodic) {
  return regular(flat(cells, periodic));
}

Mesh distorted_rectangle(std::array<int, 2> cells, std::array<bool, 2> periodic) {
  return distorted(flat(cells, periodic));
}

Mesh kershaw(std::array<int, 3> cells, double epsilon) {
  if (!(epsilon > 0 && epsilon <= 1))
    fail("Kershaw's epsilon must be above 0 and at most 1, not {}", epsilon);
  const Lattice lattice{cells, {}};
  return fill(lattice, [&](const Cell& vertex) {
    const auto [x, y, z] = position(lattice, vertex);
    return Point{x, squeezed(x, y, epsilon), squeezed(x, z, epsilon)};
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
  return with_channel_boundaries(extruder.mesh());
}

}  // namespace ricci::fem
