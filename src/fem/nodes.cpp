// Places the nodes of every element.
#include "fem/element_map.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// How far a curved edge lies from its chord, at `along` from -1 (its start) to 1 (its end).
Point bulge(const CurvedEdge& edge, const Point& start, const Point& end, double along) {
  if (const auto* middle = std::get_if<CurvedEdge::Midpoint>(&edge.shape))
    return (1 - along * along) * (middle->point - 0.5 * (start + end));

  const double radius = std::get<CurvedEdge::Arc>(edge.shape).radius;
  const double chord = std::hypot(end[0] - start[0], end[1] - start[1]);
  if (!(chord > 0 && chord <= 2 * std::abs(radius) && std::isfinite(radius)))
    fail("edge {} of element {} (counting from 0) spans {}, so it is no arc of radius {}", edge.edge,
         edge.element, chord, radius);
  const Point forward{(end[0] - start[0]) / chord, (end[1] - start[1]) / chord, 0};
  const Point right{forward[1], -forward[0], 0};
  const double half_angle = std::asin(chord / (2 * std::abs(radius))), angle = along * half_angle;
  return std::abs(radius) * (std::sin(angle) - along * std::sin(half_angle)) * forward +
         radius * (std::cos(angle) - std::cos(half_angle)) * right;
}

/// The bulge of an edge at a point of its element: it fades linearly towards the other three parallel edges.
Point blended_bulge(const CurvedEdge& edge, const Hexahedron& element, const Point& reference) {
  const auto [from, to] = edge_corners[edge.edge];
  const Point start = reference_corner(from), end = reference_corner(to);
  double along = 0, share = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (start[axis] == end[axis])
      share *= (1 + start[axis] * reference[axis]) / 2;
    else
      along = end[axis] * reference[axis];
  }
  return share * bulge(edge, element.corners[from], element.corners[to], along);
}

}  // namespace

Array node_coordinates(const Mesh& mesh, int order) {
  if (order < 1 || order > max_order) fail("the order must be 1 to {}, not {}", max_order, order);
  const Basis basis = Basis::gauss_lobatto(order + 1);
  const std::int64_t n = basis.size(), nodes = n * n * n, elements = mesh.size();
  Array coordinates(Device::host(), Type::F64, {3, elements, n, n, n});
  auto* const xyz = coordinates.data<double>();
  const auto coordinate = [&](int d, std::int64_t e, int node) -> double& {
    return xyz[(d * elements + e) * nodes + node];
  };

#pragma omp parallel for
  for (std::int64_t e = 0; e < elements; ++e) {
    const TrilinearMap map(mesh.elements[e].corners);
    for_each_node(basis, [&](int node, const Point& reference, double /*weight*/) {
      const Point position = map(reference);
      for (int d = 0; d < 3; ++d) coordinate(d, e, node) = position[d];
    });
    // Corners are copied, so that classification sees the mesh's own numbers.
    for (int c = 0; c < 8; ++c)
      for (int d = 0; d < 3; ++d) coordinate(d, e, corner_node(basis, c)) = mesh.elements[e].corners[c][d];
  }

  for (const CurvedEdge& edge : mesh.curved_edges) {
    if (edge.element < 0 || edge.element >= elements || edge.edge < 0 ||
        edge.edge >= std::ssize(edge_corners))
      fail("a mesh of {} elements has no edge {} of element {} to curve", elements, edge.edge, edge.element);
    for_each_node(basis, [&](int node, const Point& reference, double /*weight*/) {
      const Point shift = blended_bulge(edge, mesh.elements[edge.element], reference);
      for (int d = 0; d < 3; ++d) coordinate(d, edge.element, node) += shift[d];
    });
  }
  return coordinates;
}

}  // namespace ricci::fem
