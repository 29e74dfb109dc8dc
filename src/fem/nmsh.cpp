// Neko's mesh format: packed, little-endian, and counting from 1, as the messages here do.
#include <limits>

#include "fem/byte_reader.hpp"
#include "fem/curves.hpp"
#include "fem/file_share.hpp"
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

Records pass_counted(ByteReader& reader, std::string_view what, int bytes_each) {
  return reader.pass_records(what, reader.next<std::int32_t>(fmt::format("the count of {}", what)),
                             bytes_each);
}

/// The records of a file, in any order.
class NmshFile {
 public:
  NmshFile(std::string_view bytes, const std::string& name) : reader_(bytes, name) {
    const auto count = reader_.next<std::int32_t>("the count of elements");
    dimension = reader_.next<std::int32_t>("the dimension");
    if (dimension == 2 << 24 || dimension == 3 << 24)
      reader_.refuse("the dimension is big-endian; a .nmsh file is little-endian");
    if (dimension != 2 && dimension != 3)
      reader_.refuse(
          "the dimension is {}, so this is no .nmsh file; other formats must be named .re2 or .msh",
          dimension);
    if (count > 0) elements = reader_.pass_records("elements", count, 4 + (4 + 3 * 8) * (1 << dimension));
    if (count < 1 || count > most_elements) fail("{}: at byte 0, the count of elements is {}", name, count);
    zones = pass_counted(reader_, "zone facets", zone_bytes);
    curves = pass_counted(reader_, "curved elements", curve_bytes);
  }

  Hexahedron element(std::int64_t number) {
    reader_.go_to(elements, number);
    Hexahedron element{};
    reader_.next<std::int32_t>("an element's id");
    for (const int corner : std::span(tensor_corner).first(1 << dimension)) {
      element.vertices[corner] =
          read_ordinal(reader_, "a vertex id", std::numeric_limits<std::int32_t>::max());
      element.corners[corner] = reader_.next<Point>("a corner");
      if (!is_finite(element.corners[corner]))
        reader_.refuse("a corner of element {} is not finite", number + 1);
    }
    if (dimension == 2) give_unit_depth(element);
    return element;
  }

  /// Slots that a kind of zone does not use hold garbage in real files.
  std::pair<ZoneFacet, JoinedIds> zone(std::int64_t record) {
    reader_.go_to(zones, record);
    ZoneFacet zone;
    const int facets = 2 * dimension;
    zone.element = read_ordinal(reader_, "a zone's element", elements.count) - 1;
    zone.facet = read_ordinal(reader_, "a zone's facet", facets) - 1;
    const auto partner = reader_.next<std::int32_t>("a zone's partner");
    const auto detail = reader_.next<std::int32_t>("a zone's label");
    const auto ids = reader_.next<JoinedIds>("a zone's vertices");
    zone.kind = static_cast<Kind>(read_ordinal(reader_, "a zone's type", static_cast<int>(Kind::Labelled)));
    if (zone.kind == Kind::Labelled) zone.label = detail;
    if (zone.kind == Kind::Periodic) {
      if (partner < 1 || partner > elements.count || detail < 1 || detail > facets)
        reader_.refuse("element {} is periodic with facet {} of element {}, which does not exist",
                       zone.element + 1, detail, partner);
      zone.partner_element = partner - 1;
      zone.partner_facet = detail - 1;
    }
    return {zone, ids};
  }

  std::int32_t curved_element(std::int64_t record) {
    reader_.go_to(curves, record);
    return read_ordinal(reader_, "a curved element", elements.count) - 1;
  }

  void add_curves(std::int64_t record, const FileShare& share, Mesh& mesh) {
    const std::int32_t number = curved_element(record), element = share.place_of(number);
    const auto parameters = reader_.next<std::array<std::array<double, 5>, 12>>("the shapes of edges");
    for (int edge = 0; edge < 12; ++edge) {
      const auto kind = reader_.next<std::int32_t>("the kind of an edge");
      if (kind == straight_edge || (dimension == 2 && edge >= 4)) continue;
      if (kind != arc_edge && kind != midpoint_edge)
        reader_.refuse(
            "edge {} of element {} has kind {}, but must be straight ({}), an arc ({}) or through a midpoint "
            "({})",
            edge + 1, number + 1, kind, straight_edge, arc_edge, midpoint_edge);
      const auto& p = parameters[edge];
      CurvedEdge curve{element, edge, CurvedEdge::Arc{p[0]}};
      if (kind == midpoint_edge) curve.shape = CurvedEdge::Midpoint{{p[0], p[1], dimension == 2 ? 0 : p[2]}};
      if (const std::string fault = fault_of(curve, mesh.elements[element]); !fault.empty())
        reader_.refuse("edge {} of element {} {}", edge + 1, number + 1, fault);
      mesh.curved_edges.push_back(curve);
    }
  }

  int dimension = 3;
  Records elements, zones, curves;

 private:
  ByteReader reader_;
};

void label_legacy_zones(Draft& draft) {
  constexpr std::array<std::pair<Kind, const char*>, 5> names{{{Kind::Wall, "wall"},
                                                               {Kind::Inlet, "inlet"},
                                                               {Kind::Outlet, "outlet"},
                                                               {Kind::Symmetry, "symmetry"},
                                                               {Kind::NormalOutlet, "normal_outlet"}}};
  std::vector<ZoneFacet>& zones = draft.mesh.zones;
  for (const auto& [kind, name] : names) {
    if (draft.communicator.reduced(std::ranges::count(zones, kind, &ZoneFacet::kind)) == 0) continue;
    for (const int label = add_boundary_name(draft, name); ZoneFacet & zone : zones)
      if (zone.kind == kind) zone.label = label;
  }
}

}  // namespace

Mesh parse_nmsh(std::string_view bytes, const std::string& name, const Communicator& communicator) {
  NmshFile file(bytes, name);
  Draft draft{.name = name, .mesh = {.dimension = file.dimension}, .communicator = communicator};
  Mesh& mesh = draft.mesh;
  const FileShare share(draft,
                        {file.elements.count, [&](std::int64_t number) { return file.element(number); }, true,
                         file.zones.count, [&](std::int64_t record) { return file.zone(record).first; }});
  std::map<std::pair<std::int64_t, int>, std::int32_t> joined_ids;  // by facet and corner
  share.for_each_record(
      file.zones.count, [&](std::int64_t record) { return file.zone(record).first.element; },
      [&](std::int64_t record) {
        auto [zone, ids] = file.zone(record);
        if (!share.renumber(zone)) return;
        mesh.zones.push_back(zone);
        for (int c = 0; zone.kind == Kind::Periodic && c < 4; ++c)
          joined_ids[{Facet{zone.element, zone.facet}.index(), corners_of_joined_ids[zone.facet][c]}] =
              ids[c];
      });
  share.for_each_record(
      file.curves.count, [&](std::int64_t record) { return file.curved_element(record); },
      [&](std::int64_t record) { file.add_curves(record, share, mesh); });

  require_upright(draft);
  renumber_vertices(draft);
  const FacetTable facets = match_facets(draft);
  join_periodic(draft, facets, Hints::Advisory, [&](std::size_t number, int corner, int partner_corner) {
    const ZoneFacet& zone = mesh.zones[number];
    const Facet here{zone.element, zone.facet}, there{zone.partner_element, zone.partner_facet};
    return joined_ids[{here.index(), corner}] == joined_ids[{there.index(), partner_corner}];
  });
  label_legacy_zones(draft);
  complete_boundary(draft, facets);
  return finish(std::move(draft));
}

}  // namespace ricci::fem
