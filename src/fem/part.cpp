#include "ricci/fem/part.hpp"

#include <numeric>

#include "fem/collective.hpp"
#include "fem/file_share.hpp"
#include "ricci/records.hpp"

namespace ricci::fem {
namespace {

bool is_periodic(const ZoneFacet& zone) { return zone.kind == ZoneFacet::Kind::Periodic; }

/// `vertices` are those of the partner.
PeriodicJoint joint_of(const Mesh& mesh, const ZoneFacet& zone, const std::array<std::int64_t, 8>& vertices) {
  PeriodicJoint joint{zone.element, zone.facet};
  for (int k = 0; k < 4; ++k) {
    joint.vertices[k] = vertices.at(zone.partner_corners[k]);
    joint.corners[k] = mesh.elements.at(zone.partner_element).corners[zone.partner_corners[k]];
  }
  return joint;
}

/// The elements `chosen`, which increase. `vertices_of` gives an element's in the whole mesh.
Mesh cut_out(const Mesh& mesh, std::span<const std::int64_t> chosen, Part part, const auto& vertices_of) {
  Mesh own{.boundary_names = mesh.boundary_names, .dimension = mesh.dimension};
  for (const std::int64_t e : chosen) own.elements.push_back({mesh.elements[e].corners, vertices_of(e)});
  const auto keep = [&](const auto& all, auto& kept) {
    for (const auto& item : all)
      if (const std::int32_t place = place_in(chosen, item.element); place >= 0)
        kept.emplace_back(item).element = place;
  };
  keep(mesh.curved_edges, own.curved_edges);
  keep(mesh.curved_facets, own.curved_facets);
  keep(mesh.centre_nodes, own.centre_nodes);
  keep(mesh.zones, own.zones);
  for (const ZoneFacet& zone : own.zones)
    if (is_periodic(zone)) part.joints.push_back(joint_of(mesh, zone, vertices_of(zone.partner_element)));
  std::erase_if(own.zones, is_periodic);
  return as_part(std::move(own), std::move(part));
}

void number_vertices(Mesh& own, Part& part) {
  part.vertices.clear();
  for (const Hexahedron& element : own.elements)
    part.vertices.insert(part.vertices.end(), element.vertices.begin(), element.vertices.end());
  part.vertices = distinct(std::move(part.vertices));
  if (!part.vertices.empty() && (part.vertices.front() < 0 || part.vertices.back() >> 51 != 0))
    fail("the numbers of vertices must be from 0 to below 2^51");
  for (Hexahedron& element : own.elements)
    for (std::int64_t& vertex : element.vertices) vertex = place_in(part.vertices, vertex);
}

}  // namespace

Mesh as_part(Mesh own, Part part) {
  const Communicator ranks = part.communicator;
  ranks.together([&] {
    if (own.part) fail("the mesh is a part already");
    if (ranks.reduced(own.dimension, Reduction::Max) != own.dimension)
      fail("the ranks' meshes differ in dimension");
    for (const ZoneFacet& zone : own.zones)
      if (is_periodic(zone))
        part.joints.push_back(joint_of(own, zone, own.elements.at(zone.partner_element).vertices));
    std::erase_if(own.zones, is_periodic);
    for (const PeriodicJoint& joint : part.joints)
      if (joint.element < 0 || joint.element >= own.size() || joint.facet < 0 ||
          joint.facet >= 2 * own.dimension)
        fail("the part has no facet {} of element {} to join, counting from 0", joint.facet, joint.element);
    number_vertices(own, part);

    const std::vector<std::int64_t> sizes = all_gather(ranks, std::vector{own.size()});
    part.whole_size = std::reduce(sizes.begin(), sizes.end());
    if (part.elements.empty()) {
      part.elements.resize(own.size());
      std::iota(part.elements.begin(), part.elements.end(),
                std::reduce(sizes.begin(), sizes.begin() + ranks.rank()));
    }
    if (std::ssize(part.elements) != own.size())
      fail("the part has {} elements, but {} numbers for them", own.size(), part.elements.size());

    std::vector<Filed<int, std::int64_t>> labels;
    for (const auto& [label, facets] : boundary_sizes(own)) labels.push_back({label, facets});
    part.whole_boundary_sizes.clear();
    for (const auto& [label, facets] : all_gather(ranks, labels)) part.whole_boundary_sizes[label] += facets;
  });
  own.part = std::make_shared<const Part>(std::move(part));
  return own;
}

Mesh part_of(const Mesh& whole, const Communicator& communicator) {
  if (communicator.size() == 1) return whole;
  return collectively(communicator, [&] {
    if (whole.part) fail("the mesh is a part already");
    if (const auto most = communicator.reduced(whole.size(), Reduction::Max); most != whole.size())
      fail("every rank must have the whole mesh, but this has {} elements and another {}", whole.size(),
           most);
    const auto chosen =
        own_elements(communicator, whole.size(), [&](std::int64_t e) { return whole.elements[e]; });
    return cut_out(whole, chosen, {communicator, chosen},
                   [&](std::int64_t e) { return whole.elements.at(e).vertices; });
  });
}

Mesh finish(Draft draft) {
  if (draft.communicator.size() == 1) return std::move(draft.mesh);
  Mesh& mesh = draft.mesh;
  // A vertex is named after the first corner that lies there, which is known only where all of them are
  // present.
  std::vector<std::int64_t> names(mesh.vertex_count(), std::numeric_limits<std::int64_t>::max());
  for (std::int64_t e = 0; e < mesh.size(); ++e)
    for (int c = 0; c < 8; ++c) {
      std::int64_t& name = names[mesh.elements[e].vertices[c]];
      name = std::min(name, 8 * draft.number(e) + c);
    }
  for (Hexahedron& element : mesh.elements)
    for (std::int64_t& vertex : element.vertices) vertex = names[vertex];

  std::vector<Filed<std::int64_t, std::array<std::int64_t, 8>>> joined;
  std::vector<std::int64_t> partners;
  for (const ZoneFacet& zone : mesh.zones)
    if (is_periodic(zone) && zone.element < draft.own) {
      joined.push_back({draft.number(zone.element), mesh.elements[zone.element].vertices});
      partners.push_back(draft.number(zone.partner_element));
    }
  const auto found = look_up(draft.communicator, std::move(joined), std::move(partners));

  Part part{draft.communicator};
  std::vector<std::int64_t> own(draft.own);
  std::iota(own.begin(), own.end(), 0);
  for (const std::int64_t e : own) part.elements.push_back(draft.number(e) - 1);
  return cut_out(mesh, own, std::move(part), [&](std::int64_t e) {
    if (e < draft.own) return mesh.elements[e].vertices;
    const auto theirs = found[draft.number(e)];
    ensure(!theirs.empty(), "a periodic joint is known on one side only");
    return theirs[0].value;
  });
}

Communicator communicator_of(const Mesh& mesh) {
  return mesh.part ? mesh.part->communicator : Communicator();
}

}  // namespace ricci::fem
