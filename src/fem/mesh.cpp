#include "ricci/fem/mesh.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "fem/point.hpp"
#include "ricci/fem/part.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

std::int64_t Mesh::vertex_count() const {
  std::int64_t count = 0;
  for (const auto& element : elements) count = std::max(count, std::ranges::max(element.vertices) + 1);
  return count;
}

std::map<int, std::int64_t> boundary_sizes(const Mesh& mesh) {
  if (mesh.part) return mesh.part->whole_boundary_sizes;
  std::map<int, std::int64_t> sizes;
  for (const ZoneFacet& zone : mesh.zones)
    if (zone.kind != ZoneFacet::Kind::Periodic) ++sizes[zone.label];
  return sizes;
}

std::vector<int> boundary_labels(const Mesh& mesh, std::string_view word) {
  std::vector<int> by_name, by_number;
  std::vector<std::string> known;
  for (const auto& [label, facets] : boundary_sizes(mesh)) {
    known.push_back(std::to_string(label));
    if (known.back() == word) by_number.push_back(label);
    const auto name = mesh.boundary_names.find(label);
    if (name == mesh.boundary_names.end()) continue;
    if (name->second == word) by_name.push_back(label);
    known.back() += " (" + name->second + ")";
  }
  if (known.empty()) fail("the mesh has no boundary '{}', and no other with a label", word);
  if (by_name.empty() && by_number.empty())
    fail("the mesh has no boundary '{}'; it has {}", word, fmt::join(known, ", "));
  return by_name.empty() ? by_number : by_name;
}

Mesh replicate(const Mesh& mesh, std::int64_t copies) {
  if (mesh.part) fail("a part of a mesh cannot be replicated: replicate the whole, and then share it out");
  const std::int64_t most = std::numeric_limits<std::int32_t>::max() / std::max<std::int64_t>(mesh.size(), 1);
  if (copies < 1 || copies > most)
    fail("a mesh of {} elements can have 1 to {} copies, not {}", mesh.size(), most, copies);
  const std::int64_t vertices = mesh.vertex_count();

  Mesh whole{.boundary_names = mesh.boundary_names, .dimension = mesh.dimension};
  whole.elements.reserve(mesh.size() * copies);
  for (std::int64_t copy = 0; copy < copies; ++copy) {
    const auto first = static_cast<std::int32_t>(whole.size());
    for (const auto& element : mesh.elements)
      for (auto& vertex : whole.elements.emplace_back(element).vertices) vertex += copy * vertices;
    for (const auto& edge : mesh.curved_edges) whole.curved_edges.emplace_back(edge).element += first;
    for (const auto& facet : mesh.curved_facets) whole.curved_facets.emplace_back(facet).element += first;
    for (const auto& centre : mesh.centre_nodes) whole.centre_nodes.emplace_back(centre).element += first;
    for (ZoneFacet facet : mesh.zones) {
      facet.element += first;
      if (facet.kind == ZoneFacet::Kind::Periodic) facet.partner_element += first;
      whole.zones.push_back(facet);
    }
  }
  return whole;
}

double rounding_gain(const Hexahedron& element) {
  return std::max(1.0, largest_coordinate(element.corners) / shortest_edge(element, 3));
}

}  // namespace ricci::fem
