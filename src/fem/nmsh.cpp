// Neko's mesh format: packed, little-endian, and counting from 1, as the messages here do.
#include <limits>

#include "fem/byte_reader.hpp"
#include "fem/curves.hpp"
#include "fem/draft.hpp"
#include "fem/mesh_formats.hpp"

namespace ricci::fem {
namespace {

using Kind = ZoneFacet::Kind;
/// What a periodic zone calls its corners, in order round the facet. Joined corners have the same id.
using JoinedIds = std::array<std::int32_t, 4>;

constexpr int zone_bytes = 9 * 4;
constexpr int curve_bytes = 4 + 12 * 5 * 8 + 12 * 4;
constexpr int straight_edge = 0, arc_edge = 3, midpoint_edge = 4;

constexpr std::array<std::array<int, 4>, 6> corners_of_joined_ids{
    {{0, 4, 6, 2}, {1, 5, 7, 3}, {0, 1, 5, 4}, {2, 3, 7, 6}, {0, 1, 3, 2}, {4, 5, 7, 6}}};

/// Reads a number from 1 to `count`.
std::int32_t read_ordinal(ByteReader& reader, std::string_view what, std::int64_t count) {
  return static_cast<std::int32_t>(reader.in_range(reader.next<std::int32_t>(what), what, 1, count));
}

std::int32_t read_count(ByteReader& reader, std::string_view what, int bytes_each) {
  const auto records = reader.next<std::int32_t>(fmt::format("the count of {}", what));
  reader.require_records(what, records, bytes_each);
  return records;
}

void read_elements(ByteReader& reader, Mesh& mesh) {
  const auto count = reader.next<std::int32_t>("the count of elements");
  mesh.dimension = reader.next<std::int32_t>("the dimension");
  if (mesh.dimension == 2 << 24 || mesh.dimension == 3 << 24)
    reader.refuse("the dimension is big-endian; a .nmsh file is little-endian");
  if (mesh.dimension != 2 && mesh.dimension != 3)
    reader.refuse("the dimension is {}, so this is no .nmsh file; other formats must be named .re2 or .msh",
                  mesh.dimension);
  const int corners = 1 << mesh.dimension;
  if (count > 0) reader.require_records("elements", count, 4 + corners * (4 + 3 * 8));
  if (count < 1 || count > most_elements)
    fail("{}: at byte 0, the count of elements is {}", reader.name(), count);

  mesh.elements.reserve(count);
  while (mesh.size() < count) {
    Hexahedron& element = mesh.elements.emplace_back();
    reader.next<std::int32_t>("an element's id");
    for (const int corner : std::span(tensor_corner).first(corners)) {
      element.vertices[corner] =
          read_ordinal(reader, "a vertex id", std::numeric_limits<std::int32_t>::max());
      element.corners[corner] = reader.next<Point>("a corner");
      if (!is_finite(element.corners[corner]))
        reader.refuse("a corner of element {} is not finite", mesh.size());
    }
    if (mesh.dimension == 2) give_unit_depth(element);
  }
}

/// Slots that a kind of zone does not use hold garbage in real files.
JoinedIds read_zone(ByteReader& reader, Mesh& mesh) {
  ZoneFacet& zone = mesh.zones.emplace_back();
  const int facets = 2 * mesh.dimension;
  zone.element = read_ordinal(reader, "a zone's element", mesh.size()) - 1;
  zone.facet = read_ordinal(reader, "a zone's facet", facets) - 1;
  const auto partner = reader.next<std::int32_t>("a zone's partner");
  const auto detail = reader.next<std::int32_t>("a zone's label");
  const auto ids = reader.next<JoinedIds>("a zone's vertices");
  zone.kind = static_cast<Kind>(read_ordinal(reader, "a zone's type", static_cast<int>(Kind::Labelled)));
  if (zone.kind == Kind::Labelled) zone.label = detail;
  if (zone.kind == Kind::Periodic) {
    if (partner < 1 || partner > mesh.size() || detail < 1 || detail > facets)
      reader.refuse("element {} is periodic with facet {} of element {}, which does not exist",
                    zone.element + 1, detail, partner);
    zone.partner_element = partner - 1;
    zone.partner_facet = detail - 1;
  }
  return ids;
}

void read_curves(ByteReader& reader, Mesh& mesh) {
  const auto element = read_ordinal(reader, "a curved element", mesh.size()) - 1;
  const auto parameters = reader.next<std::array<std::array<double, 5>, 12>>("the shapes of edges");
  for (int edge = 0; edge < 12; ++edge) {
    const auto kind = reader.next<std::int32_t>("the kind of an edge");
    if (kind == straight_edge || (mesh.dimension == 2 && edge >= 4)) continue;
    if (kind != arc_edge && kind != midpoint_edge)
      reader.refuse(
          "edge {} of element {} has kind {}, but must be straight ({}), an arc ({}) or through a midpoint "
          "({})",
          edge + 1, element + 1, kind, straight_edge, arc_edge, midpoint_edge);
    const auto& p = parameters[edge];
    CurvedEdge curve{element, edge, CurvedEdge::Arc{p[0]}};
    if (kind == midpoint_edge)
      curve.shape = CurvedEdge::Midpoint{{p[0], p[1], mesh.dimension == 2 ? 0 : p[2]}};
    if (const std::string fault = fault_of(curve, mesh.elements[element]); !fault.empty())
      reader.refuse("edge {} of element {} {}", edge + 1, element + 1, fault);
    mesh.curved_edges.push_back(curve);
  }
}

void label_legacy_zones(Mesh& mesh) {
  constexpr std::array<std::pair<Kind, const char*>, 5> names{{{Kind::Wall, "wall"},
                                                               {Kind::Inlet, "inlet"},
                                                               {Kind::Outlet, "outlet"},
                                                               {Kind::Symmetry, "symmetry"},
                                                               {Kind::NormalOutlet, "normal_outlet"}}};
  for (const auto& [kind, name] : names)
    for (int label = 0; ZoneFacet & zone : mesh.zones) {
      if (zone.kind != kind) continue;
      if (label == 0) label = add_boundary_name(mesh, name);
      zone.label = label;
    }
}

}  // namespace

Mesh parse_nmsh(std::string_view bytes, const std::string& name) {
  ByteReader reader(bytes, name);
  Draft draft{name};
  Mesh& mesh = draft.mesh;
  read_elements(reader, mesh);
  std::map<std::pair<std::int64_t, int>, std::int32_t> joined_ids;  // by facet and corner
  for (auto left = read_count(reader, "zone facets", zone_bytes); left > 0; --left) {
    const JoinedIds ids = read_zone(reader, mesh);
    if (const ZoneFacet& zone = mesh.zones.back(); zone.kind == Kind::Periodic)
      for (int c = 0; c < 4; ++c)
        joined_ids[{Facet{zone.element, zone.facet}.index(), corners_of_joined_ids[zone.facet][c]}] = ids[c];
  }
  for (auto left = read_count(reader, "curved elements", curve_bytes); left > 0; --left)
    read_curves(reader, mesh);

  require_upright(draft);
  renumber_vertices(draft);
  const FacetTable facets = match_facets(draft);
  join_periodic(draft, facets, Hints::Advisory, [&](std::size_t number, int corner, int partner_corner) {
    const ZoneFacet& zone = mesh.zones[number];
    const Facet here{zone.element, zone.facet}, there{zone.partner_element, zone.partner_facet};
    return joined_ids[{here.index(), corner}] == joined_ids[{there.index(), partner_corner}];
  });
  label_legacy_zones(mesh);
  complete_boundary(draft, facets);
  return std::move(mesh);
}

}  // namespace ricci::fem
