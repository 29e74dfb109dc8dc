#include "ricci/fem/mesh.hpp"

#include <limits>

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Mesh replicate(const Mesh& mesh, std::int64_t copies) {
  const std::int64_t most = std::numeric_limits<std::int32_t>::max() / std::max<std::int64_t>(mesh.size(), 1);
  if (copies < 1 || copies > most)
    fail("a mesh of {} elements can have 1 to {} copies, not {}", mesh.size(), most, copies);
  std::int64_t vertices = 0;
  for (const auto& element : mesh.elements)
    vertices = std::max(vertices, std::ranges::max(element.vertices) + 1);

  Mesh whole;
  whole.elements.reserve(mesh.size() * copies);
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    const auto first = static_cast<std::int32_t>(whole.size());
    for (const auto& element : mesh.elements)
      for (auto& vertex : whole.elements.emplace_back(element).vertices) vertex += copy * vertices;
    for (const auto& edge : mesh.curved_edges) whole.curved_edges.emplace_back(edge).element += first;
    for (ZoneFacet facet : mesh.zones) {
      facet.element += first;
      if (facet.kind == ZoneFacet::Kind::Periodic) facet.partner_element += first;
      whole.zones.push_back(facet);
    }
  }
  return whole;
}

double rounding_gain(const Hexahedron& element) {
  double shortest = std::numeric_limits<double>::infinity();
  for (const auto [from, to] : edge_corners) {
    const Point edge = element.corners[to] - element.corners[from];
    shortest = std::min(shortest, std::sqrt(dot(edge, edge)));
  }
  return std::max(1.0, largest_coordinate(element.corners) / shortest);
}

}  // namespace ricci::fem
