// The checks of a file's elements, and the labels of its boundary.
#include "fem/draft.hpp"

#include <set>

#include "fem/collective.hpp"
#include "fem/element_map.hpp"
#include "fem/hanging_nodes.hpp"

namespace ricci::fem {

void give_unit_depth(Hexahedron& element) {
  for (int c = 0; c < 4; ++c) {
    element.corners[c][2] = 0;
    element.corners[c + 4] = element.corners[c] + Point{0, 0, 1};
    element.vertices[c + 4] = element.vertices[c];
  }
}

void require_upright(const Draft& draft) {
  const Mesh& mesh = draft.mesh;
  const NodePlacer placer(mesh, 1);
  const auto is_positive = [](double value) { return value > 0 && std::isfinite(value); };
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    const auto& x = mesh.elements[e].corners;
    bool is_upright = is_positive(shortest_edge(mesh.elements[e], mesh.dimension));
    // A curved edge may still open a corner that is flat, so then only the centre can be judged.
    if (placer.is_straight(e))
      for (int c = 0; c < 1 << mesh.dimension; ++c)
        is_upright &= is_positive(jacobian({x[c | 1] - x[c & 6], x[c | 2] - x[c & 5], x[c | 4] - x[c & 3]}));
    else
      is_upright &= is_positive(jacobian(TrilinearMap(x).tangents({0, 0, 0})));
    if (!is_upright) draft.refuse("element {} is inverted or flat", draft.number(e));
  }
}

FacetTable match_facets(const Draft& draft) {
  const Mesh& mesh = draft.mesh;
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    const auto& vertices = mesh.elements[e].vertices;
    for (int a = 1; a < 1 << mesh.dimension; ++a)
      for (int b = 0; b < a; ++b)
        if (vertices[a] == vertices[b])
          draft.refuse("element {} has the same vertex at two corners", draft.number(e));
  }
  FacetTable facets(mesh);
  if (const auto& pair = facets.overlap())
    draft.refuse("elements {} and {} overlap: they lie on the same side of a facet that they share",
                 draft.number(std::ranges::min(*pair)), draft.number(std::ranges::max(*pair)));
  return facets;
}

int add_boundary_name(Draft& draft, std::string name) {
  Mesh& mesh = draft.mesh;
  std::vector<int> taken(mesh.zones.size());
  std::ranges::transform(mesh.zones, taken.begin(), &ZoneFacet::label);
  taken = distinct(draft.communicator, std::move(taken));
  int label = 1;
  while (std::ranges::binary_search(taken, label) || mesh.boundary_names.contains(label)) ++label;
  mesh.boundary_names[label] = std::move(name);
  return label;
}

void complete_boundary(Draft& draft, const FacetTable& facets) {
  Mesh& mesh = draft.mesh;
  // The outside of other ranks' elements passes for a wall, which only this rank's own can hang on.
  for (const Facet facet : facets.exterior())
    if (facet.element >= draft.own) mesh.zones.push_back({ZoneFacet::Kind::Wall, facet.element, facet.facet});
  const std::string fault =
      fault_of_hanging_nodes(mesh, facets.exterior(), [&](std::int32_t e) { return draft.number(e); });
  if (!fault.empty()) draft.refuse("{}", fault);

  const auto index_of = [](const ZoneFacet& zone) { return Facet{zone.element, zone.facet}.index(); };
  const auto is_periodic = [](const ZoneFacet& zone) { return zone.kind == ZoneFacet::Kind::Periodic; };
  std::vector<bool> has_zone(6 * mesh.size());
  for (const ZoneFacet& zone : mesh.zones)
    if (is_periodic(zone)) has_zone[index_of(zone)] = true;
  std::set<std::pair<std::int64_t, int>> seen;
  std::erase_if(mesh.zones, [&](const ZoneFacet& zone) {
    return !is_periodic(zone) &&
           (has_zone[index_of(zone)] || !seen.emplace(index_of(zone), zone.label).second);
  });

  for (const ZoneFacet& zone : mesh.zones) has_zone[index_of(zone)] = true;
  const std::size_t labelled = mesh.zones.size();
  for (const Facet facet : facets.exterior())
    if (!has_zone[facet.index()])
      mesh.zones.push_back({ZoneFacet::Kind::Labelled, facet.element, facet.facet, 0});
  if (draft.communicator.reduced(mesh.zones.size() > labelled, Reduction::Max))
    mesh.boundary_names.try_emplace(0, "unlabelled");
  std::vector<int> labels;
  for (const auto& [label, size] : boundary_sizes(mesh)) labels.push_back(label);
  labels = distinct(draft.communicator, std::move(labels));
  std::erase_if(mesh.boundary_names, [&](const auto& named) { return place_in(labels, named.first) < 0; });
}

}  // namespace ricci::fem
