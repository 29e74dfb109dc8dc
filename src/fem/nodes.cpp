// Places the nodes of elements.
#include <numeric>

#include "fem/curves.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Calls `visit` with a curve, counting through the edges, the facets and the centres in turn.
void with_curve(const Mesh& mesh, std::int64_t number, const auto& visit) {
  const std::int64_t edges = std::ssize(mesh.curved_edges), facets = std::ssize(mesh.curved_facets);
  if (number < edges) return visit(mesh.curved_edges[number]);
  if (number < edges + facets) return visit(mesh.curved_facets[number - edges]);
  visit(mesh.centre_nodes[number - edges - facets]);
}

void require_possible_curves(const Mesh& mesh) {
  const auto require_part = [&](std::string_view what, int part, int parts, std::int32_t element) {
    if (element < 0 || element >= mesh.size() || part < 0 || part >= parts)
      fail("a mesh of {} elements has no {} {} of element {} to curve", mesh.size(), what, part, element);
  };
  const auto require = [&](const auto& curve, std::string_view what, int part, int parts) {
    require_part(what, part, parts, curve.element);
    if (const std::string fault = fault_of(curve, mesh.elements[curve.element]); !fault.empty())
      fail("{} {} of element {} (counting from 0) {}", what, part, curve.element, fault);
  };
  const bool is_flat = mesh.dimension == 2;
  for (const CurvedEdge& edge : mesh.curved_edges) require(edge, "edge", edge.edge, is_flat ? 4 : 12);
  for (const CurvedFacet& facet : mesh.curved_facets) require(facet, "facet", facet.facet, is_flat ? 0 : 6);
  for (const CentreNode& centre : mesh.centre_nodes) require_part("centre", 0, 1, centre.element);
}

}  // namespace

NodePlacer::NodePlacer(const Mesh& mesh, int order) : mesh_(&mesh), first_curve_(mesh.size() + 1) {
  if (order < 1 || order > max_order) fail("the order must be 1 to {}, not {}", max_order, order);
  if (mesh.dimension != 2 && mesh.dimension != 3)
    fail("a mesh has 2 or 3 dimensions, not {}", mesh.dimension);
  require_possible_curves(mesh);
  basis_ = Basis::gauss_lobatto(order + 1);

  curves_.resize(mesh.curved_edges.size() + mesh.curved_facets.size() + mesh.centre_nodes.size());
  for (std::int64_t number = 0; number < std::ssize(curves_); ++number)
    with_curve(mesh, number, [&](const auto& curve) { ++first_curve_[curve.element]; });
  std::partial_sum(first_curve_.begin(), first_curve_.end(), first_curve_.begin());
  for (std::int64_t number = std::ssize(curves_); number-- > 0;)
    with_curve(mesh, number, [&](const auto& curve) { curves_[--first_curve_[curve.element]] = number; });
}

int NodePlacer::nodes_per_element() const {
  return basis_.size() * basis_.size() * (mesh_->dimension == 2 ? 1 : basis_.size());
}

void NodePlacer::place(std::int64_t element, std::span<Point> nodes) const {
  const Hexahedron& hexahedron = mesh_->elements[element];
  const auto fill = [&](const auto& map) {
    const auto& x = basis_.points;
    const int n = basis_.size(), depth = nodes_per_element() / (n * n);
    for (int k = 0, node = 0; k < depth; ++k)
      for (int j = 0; j < n; ++j)
        for (int i = 0; i < n; ++i) nodes[node++] = map(Point{x[i], x[j], x[k]});
  };
  if (is_straight(element)) {
    fill(TrilinearMap(hexahedron.corners));
  } else {
    CurvedMap map(hexahedron, mesh_->dimension);
    for (std::int64_t at = first_curve_[element]; at < first_curve_[element + 1]; ++at)
      with_curve(*mesh_, curves_[at], [&](const auto& curve) { map.add(curve); });
    fill(map);
  }
  // Corners are copied, so that classification sees the mesh's own numbers.
  for (int c = 0; c < 1 << mesh_->dimension; ++c) nodes[corner_node(basis_, c)] = hexahedron.corners[c];
}

Array node_coordinates(const Mesh& mesh, int order, std::span<const std::int32_t> elements) {
  const NodePlacer placer(mesh, order);
  for (const std::int32_t element : elements)
    if (element < 0 || element >= mesh.size())
      fail("a mesh of {} elements has no element {}", mesh.size(), element);
  const std::int64_t n = order + 1, each = placer.nodes_per_element(), count = std::ssize(elements);
  Array coordinates(Device::host(), Type::F64, {3, count, each / (n * n), n, n});
  auto* const xyz = coordinates.data<double>();
#pragma omp parallel
  {
    std::vector<Point> nodes(each);
#pragma omp for schedule(dynamic, 64)
    for (std::int64_t e = 0; e < count; ++e) {
      placer.place(elements[e], nodes);
      for (int d = 0; d < 3; ++d)
        for (std::int64_t node = 0; node < each; ++node) xyz[(d * count + e) * each + node] = nodes[node][d];
    }
  }
  return coordinates;
}

Array node_coordinates(const Mesh& mesh, int order) {
  std::vector<std::int32_t> all(mesh.size());
  std::iota(all.begin(), all.end(), 0);
  return node_coordinates(mesh, order, all);
}

}  // namespace ricci::fem
