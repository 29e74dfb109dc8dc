// Makes a mesh of what a Gmsh file says. Messages call elements by their tags.
#include "fem/curves.hpp"
#include "fem/draft.hpp"
#include "fem/mesh_formats.hpp"
#include "fem/msh_links.hpp"

namespace ricci::fem {
namespace {

using Cell = MshFile::Cell;

/// Where Gmsh's nodes of second order come in an element, for each of our edges and facets.
constexpr std::array<int, 12> hexahedron_edge_nodes{8, 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15};
constexpr std::array<int, 6> hexahedron_facet_nodes{22, 23, 21, 24, 20, 25};
/// The order of a quadrilateral's nodes once it is turned over.
constexpr std::array<int, 9> turned_over{0, 3, 2, 1, 7, 6, 5, 4, 8};

class MshMesher {
 public:
  MshMesher(MshFile file, const std::string& name)
      : file_(std::move(file)), draft_{name}, vertex_of_node_(file_.nodes.size(), -1) {}

  Mesh build() {
    mesh_.dimension = file_.cells[3].empty() ? 2 : 3;
    const std::vector<Cell>& cells = file_.cells[mesh_.dimension];
    if (cells.empty())
      draft_.refuse(
          "it has no quadrilaterals or hexahedra; Gmsh saves only physical groups, if there are any");
    if (std::ssize(cells) > most_elements) draft_.refuse("it has more than {} elements", most_elements);
    if (mesh_.dimension == 2) lay_flat();
    mesh_.elements.reserve(cells.size());
    for (const Cell* previous = nullptr; const Cell& cell : cells) {
      if (previous == nullptr || !file_.repeats(*previous, cell)) add_element(cell);
      previous = &cell;
    }
    require_upright(draft_);
    const FacetTable facets = match_facets(draft_);
    add_periodic_zones(facets);
    add_labelled_zones(facets);
    complete_boundary(draft_, facets);
    return std::move(mesh_);
  }

 private:
  /// A surface runs clockwise as often as not. One that does is turned over whole, so that an element which
  /// disagrees with the rest is still found to be inverted.
  void lay_flat() {
    const double height = file_.nodes[file_.nodes_of(file_.cells[2][0])[0]][2];
    std::map<int, std::int64_t> votes;
    for (const Cell& cell : file_.cells[2]) {
      const auto nodes = file_.nodes_of(cell);
      const auto at = [&](int corner) { return file_.nodes[nodes[corner]]; };
      for (const std::int32_t node : nodes)
        if (std::abs(file_.nodes[node][2] - height) > 1e-6 * length(at(2) - at(0)))
          draft_.refuse(
              "there are no hexahedra, and element {} leaves the plane z = {}; has the volume no physical "
              "group?",
              cell.tag, height);
      votes[cell.entity] += cross(at(2) - at(0), at(3) - at(1))[2] < 0 ? -1 : 1;
    }
    for (const Cell& cell : file_.cells[2]) {
      if (votes[cell.entity] >= 0) continue;
      auto* const nodes = &file_.cell_nodes[cell.first_node];
      for (int node = 0; node < cell.node_count; ++node)
        if (node < turned_over[node]) std::swap(nodes[node], nodes[turned_over[node]]);
    }
  }

  Point position(std::int32_t node) const {
    const auto [x, y, z] = file_.nodes[node];
    return {x, y, mesh_.dimension == 2 ? 0 : z};
  }

  void add_element(const Cell& cell) {
    const auto nodes = file_.nodes_of(cell);
    Hexahedron& element = mesh_.elements.emplace_back();
    draft_.tags.push_back(cell.tag);
    for (int c = 0; c < 1 << mesh_.dimension; ++c) {
      std::int32_t& vertex = vertex_of_node_[nodes[c]];
      if (vertex < 0) vertex = vertex_count_++;
      element.vertices[tensor_corner[c]] = vertex;
      element.corners[tensor_corner[c]] = file_.nodes[nodes[c]];
    }
    if (mesh_.dimension == 2) give_unit_depth(element);
    if (cell.node_count > 1 << mesh_.dimension) add_curves(nodes);
  }

  void add_curves(std::span<const std::int32_t> nodes) {
    const auto e = static_cast<std::int32_t>(mesh_.size() - 1);
    const bool is_flat = mesh_.dimension == 2;
    const auto& x = mesh_.elements[e].corners;
    const auto differ = [](const Point& a, const Point& b, double width) {
      return length(a - b) > negligible_bulge * width;
    };

    const std::size_t first = mesh_.curved_edges.size();
    for (int edge = 0; edge < (is_flat ? 4 : 12); ++edge) {
      const Point &start = x[edge_corners[edge][0]], &end = x[edge_corners[edge][1]];
      const Point middle = position(nodes[is_flat ? 4 + edge : hexahedron_edge_nodes[edge]]);
      if (differ(middle, 0.5 * (start + end), length(end - start)))
        mesh_.curved_edges.push_back({e, edge, CurvedEdge::Midpoint{middle}});
    }
    if (nodes.size() != (is_flat ? 9 : 27)) return;

    CurvedMap map(mesh_.elements[e], mesh_.dimension);
    for (const CurvedEdge& edge : std::span(mesh_.curved_edges).subspan(first)) map.add(edge);
    for (int facet = 0; facet < (is_flat ? 0 : 6); ++facet) {
      const auto [a, b, c, d] = facet_corners[facet];
      const Point& middle = file_.nodes[nodes[hexahedron_facet_nodes[facet]]];
      if (differ(middle, map(middle_of(facet)), std::max(length(x[d] - x[a]), length(x[c] - x[b]))))
        map.add(mesh_.curved_facets.emplace_back(CurvedFacet{e, facet, CurvedFacet::Midpoint{middle}}));
    }
    const Point centre = position(nodes.back());
    if (differ(centre, map(map.centre()), length(x[is_flat ? 3 : 7] - x[0])))
      mesh_.centre_nodes.push_back({e, centre});
  }

  /// A group that lies inside the mesh is no boundary, and is left out.
  void add_labelled_zones(const FacetTable& facets) {
    const int dimension = mesh_.dimension - 1;
    for (const Cell& cell : file_.cells[dimension]) {
      const std::vector<int> groups = file_.groups_of(dimension, cell);
      if (groups.empty()) continue;
      FacetTable::Cycle cycle{};
      for (int c = 0; c < 2 * dimension; ++c) cycle[c] = vertex_of_node_[file_.nodes_of(cell)[c]];
      const auto facet = facets.find(cycle);
      if (!facet)
        draft_.refuse("element {}, of physical group {}, is no facet of the mesh", cell.tag, groups[0]);
      if (facets.is_exterior(*facet))
        for (const int group : groups)
          mesh_.zones.push_back({ZoneFacet::Kind::Labelled, facet->element, facet->facet, group});
    }
    for (const auto& [key, name] : file_.group_names)
      if (key.first == dimension) mesh_.boundary_names[key.second] = name;
  }

  /// A facet is periodic if one link has all of its corners.
  void add_periodic_zones(const FacetTable& facets) {
    auto masters = masters_of_vertices(file_, draft_, vertex_of_node_);
    if (masters.empty()) return;

    std::vector<std::size_t> link_of_zone;
    for (const Facet facet : facets.exterior())
      for (const auto& [link, first_master] : masters[cycle_of(mesh_, facet)[0]]) {
        FacetTable::Cycle images = cycle_of(mesh_, facet);
        int found = 0;
        for (; found < 4 && masters[images[found]].contains(link); ++found)
          images[found] = masters[images[found]][link];
        if (found < 4) continue;
        const auto partner = facets.find(images);
        if (!partner)
          draft_.refuse("$Periodic takes a facet of element {} to nodes that are no facet",
                        draft_.number(facet.element));
        mesh_.zones.push_back(
            {ZoneFacet::Kind::Periodic, facet.element, facet.facet, 0, partner->element, partner->facet});
        link_of_zone.push_back(link);
      }
    join_periodic(draft_, facets, Hints::Binding, [&](std::size_t number, int corner, int partner_corner) {
      const ZoneFacet& zone = mesh_.zones[number];
      return masters[mesh_.elements[zone.element].vertices[corner]][link_of_zone[number]] ==
             mesh_.elements[zone.partner_element].vertices[partner_corner];
    });
  }

  MshFile file_;
  Draft draft_;
  Mesh& mesh_ = draft_.mesh;
  std::vector<std::int32_t> vertex_of_node_;
  std::int32_t vertex_count_ = 0;
};

}  // namespace

Mesh parse_msh(std::string_view bytes, const std::string& name) {
  return MshMesher(parse_msh_file(bytes, name), name).build();
}

}  // namespace ricci::fem
