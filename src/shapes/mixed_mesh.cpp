// Checks and conversions of mixed meshes.
#include "shapes/cell_map.hpp"
#include "shapes/middle_nodes.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

void verify_numbers(const MixedMesh& mesh, int number) {
  const CellGroup& group = mesh.groups[number];
  if (reference_cell(group.shape).dimension != mesh.dimension)
    fail("group {} has the shape {}, but the mesh has {} dimensions", number, name_of(group.shape),
         mesh.dimension);
  const int count = group.nodes_per_cell();
  if (std::ssize(group.nodes) != group.size() * count)
    fail("group {} has {} labels and {} nodes, but each cell needs a label and {} nodes", number,
         group.size(), group.nodes.size(), count);
  for (std::int64_t place = 0; place < std::ssize(group.nodes); ++place)
    if (group.nodes[place] < 0 || group.nodes[place] >= std::ssize(mesh.points))
      fail("{} {} of group {} has node {}, but there are {} points", name_of(group.shape), place / count,
           number, group.nodes[place], mesh.points.size());
}

/// The facet of the reference cell that is facet 0 to 5 of a Mesh.
int reference_facet(CellShape shape, int facet) {
  const auto& facets = reference_cell(shape).facets;
  const auto has_its_corners = [&](const std::vector<int>& vertices) {
    return std::equal(vertices.begin(), vertices.end(), facet_corners[facet].begin());
  };
  return static_cast<int>(std::ranges::find_if(facets, has_its_corners) - facets.begin());
}

}  // namespace

int CellGroup::nodes_per_cell() const {
  return static_cast<int>(reference_cell(shape).node_vertices(order).size());
}

std::int64_t MixedMesh::size() const {
  std::int64_t count = 0;
  for (const CellGroup& group : groups) count += group.size();
  return count;
}

std::vector<bool> affine_cells(const MixedMesh& mesh, const CellGroup& group) {
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  const std::vector<Point> places = reference_cell(group.shape).nodes(group.order);
  const auto functions = node_functions(group.shape, 1, {});
  std::vector<bool> are_affine(group.size());
  for (std::int64_t cell = 0; cell < group.size(); ++cell) {
    const auto nodes = group.nodes_of(cell);
    const CellMap map(mesh, nodes, functions);
    double largest = 0, departure = 0;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      Point miss = mesh.points[nodes[node]] - map.position;
      for (int axis = 0; axis < 3; ++axis) miss = miss - places[node][axis] * map.tangents[axis];
      departure = std::max(departure, largest_coordinate({&miss, 1}));
      largest = std::max(largest, largest_coordinate({&mesh.points[nodes[node]], 1}));
    }
    are_affine[cell] = departure <= rounding * largest;
  }
  return are_affine;
}

std::int64_t first_inverted(const MixedMesh& mesh, const CellGroup& group) {
  const ReferenceCell& reference = reference_cell(group.shape);
  Point centre{};
  for (const Point& vertex : reference.vertices)
    centre = centre + 1.0 / static_cast<double>(reference.vertices.size()) * vertex;
  // A curved cell may well be flat at a corner, where two of its sides lie on one smooth boundary.
  const double reach = group.order == 1 ? 1 : 0.8;
  std::vector<std::vector<NodeFunction>> samples;
  for (const Point& vertex : reference.vertices)
    samples.push_back(node_functions(group.shape, group.order, vertex + (1 - reach) * (centre - vertex)));
  for (std::int64_t cell = 0; cell < group.size(); ++cell)
    for (const auto& functions : samples)
      if (!(CellMap(mesh, group.nodes_of(cell), functions).jacobian() > 0)) return cell;
  return -1;
}

void verify(const MixedMesh& mesh) {
  if (mesh.dimension < 1 || mesh.dimension > 3) fail("a mesh has 1 to 3 dimensions, not {}", mesh.dimension);
  for (std::size_t point = 0; point < mesh.points.size(); ++point) {
    if (!is_finite(mesh.points[point])) fail("point {} is not finite", point);
    for (int axis = mesh.dimension; axis < 3; ++axis)
      if (mesh.points[point][axis] != 0)
        fail("the mesh has {} dimensions, but {} of point {} is not 0", mesh.dimension, "xyz"[axis], point);
  }
  for (int number = 0; number < std::ssize(mesh.groups); ++number) {
    verify_numbers(mesh, number);
    if (const std::int64_t cell = first_inverted(mesh, mesh.groups[number]); cell >= 0)
      fail("{} {} of group {} is inverted or flat", name_of(mesh.groups[number].shape), cell, number);
  }
  for (const auto& [group, cell, facet, label] : mesh.facets)
    if (group < 0 || group >= std::ssize(mesh.groups) || cell < 0 || cell >= mesh.groups[group].size() ||
        facet < 0 || facet >= std::ssize(reference_cell(mesh.groups[group].shape).facets))
      fail("label {} is on facet {} of cell {} of group {}, which does not exist", label, facet, cell, group);
}

MixedMesh separate_regular(MixedMesh mesh) {
  verify(mesh);
  std::vector<CellGroup> groups;
  std::vector<std::vector<std::pair<int, std::int32_t>>> moves;
  for (const CellGroup& old : mesh.groups) {
    const std::vector<bool> are_affine = affine_cells(mesh, old);
    auto& places = moves.emplace_back(old.size());
    for (const bool is_affine : {true, false}) {
      CellGroup group{old.shape, old.order};
      for (std::int64_t cell = 0; cell < old.size(); ++cell) {
        if (are_affine[cell] != is_affine) continue;
        places[cell] = {static_cast<int>(groups.size()), static_cast<std::int32_t>(group.size())};
        group.nodes.insert(group.nodes.end(), old.nodes_of(cell).begin(), old.nodes_of(cell).end());
        group.labels.push_back(old.labels[cell]);
      }
      if (group.size() > 0) groups.push_back(std::move(group));
    }
  }
  mesh.groups = std::move(groups);
  for (LabelledFacet& facet : mesh.facets) std::tie(facet.group, facet.cell) = moves[facet.group][facet.cell];
  return mesh;
}

MixedMesh to_mixed(const Mesh& mesh) {
  if (mesh.part) fail("mixed meshes and weak forms run on one rank, but this is a part of a mesh");
  const bool is_straight =
      mesh.curved_edges.empty() && mesh.curved_facets.empty() && mesh.centre_nodes.empty();
  CellGroup group{mesh.dimension == 2 ? CellShape::Quadrilateral : CellShape::Hexahedron,
                  is_straight ? 1 : 2};
  const auto around = reference_cell(group.shape).node_vertices(group.order);
  const std::vector<Point> places = reference_cell(group.shape).nodes(group.order);
  MixedMesh mixed{.dimension = mesh.dimension, .points = std::vector<Point>(mesh.vertex_count())};
  const NodePlacer placer(mesh, 2);
  std::vector<Point> placed(placer.nodes_per_element());
  MiddleNodes middles(mixed);
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    placer.place(e, placed);
    for (std::size_t node = 0; node < around.size(); ++node) {
      std::vector<std::int32_t> vertices;
      for (const int corner : around[node])
        vertices.push_back(static_cast<std::int32_t>(mesh.elements[e].vertices[corner]));
      const Point& point = placed[static_cast<int>(dot(places[node], {2, 6, 18}))];
      if (vertices.size() == 1) mixed.points[vertices[0]] = point;
      group.nodes.push_back(vertices.size() == 1 ? vertices[0] : middles.find_or_add(vertices, point));
    }
    group.labels.push_back(0);
  }
  for (const ZoneFacet& zone : mesh.zones)
    if (zone.kind != ZoneFacet::Kind::Periodic && zone.label != 0)
      mixed.facets.push_back({0, zone.element, reference_facet(group.shape, zone.facet), zone.label});
  mixed.facet_names = mesh.boundary_names;
  mixed.groups.push_back(std::move(group));
  return mixed;
}

}  // namespace ricci::fem
