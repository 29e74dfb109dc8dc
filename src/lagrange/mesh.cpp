#include <set>

#include "fem/element_map.hpp"
#include "fem/precision.hpp"
#include "lagrange/entities.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using Cells = LagrangeMesh::Cells;

Array checked_coordinates(const View& given, int dimension) {
  if (!is_float(given.type()) || given.rank() != 2 ||
      (given.shape()[1] != dimension && given.shape()[1] != 3))
    fail("the coordinates of a mesh in {0} dimensions must be f64[V,{0}], or f32, not {1}{2}", dimension,
         name_of(given.type()), to_string(given.shape()));
  const std::int64_t count = given.shape()[0], columns = given.shape()[1];
  if (count > std::numeric_limits<std::int32_t>::max()) fail("a mesh may have at most 2^31 - 1 points");
  const Array wide = doubles_on_host(given);
  const double* const entries = wide.data<const double>();
  if (const auto bad = first_where(wide.size(), [&](std::int64_t i) { return !std::isfinite(entries[i]); }))
    fail("coordinates[{},{}] is {}", *bad / columns, *bad % columns, entries[*bad]);
  if (columns > dimension)
    if (const auto bad = first_where(count, [&](std::int64_t i) { return entries[3 * i + 2] != 0; }))
      fail("point {} has z = {}, but surfaces in three dimensions are not supported", *bad,
           entries[3 * *bad + 2]);
  return {Device::host(), wide.slice(1, 0, dimension)};
}

bool repeats_a_vertex(const Cells& cells, std::int64_t cell) {
  for (int a = 1; a < std::ssize(cells.corner_nodes); ++a)
    for (int b = 0; b < a; ++b)
      if (cells.vertex(cell, a) == cells.vertex(cell, b)) return true;
  return false;
}

/// Whether the determinant fails to keep one sign at the points of a table of gradients.
bool is_flat_or_tangled(const Cells& cells, std::int64_t cell, const Matrix& gradients) {
  const int points = gradients.rows / cells.dimension;
  int signs = 0;
  for (int q = 0; q < points; ++q) {
    Tangents tangents{{{}, {}, {0, 0, cells.dimension == 2 ? 1.0 : 0.0}}};
    for (int i = 1; i < cells.node_count; ++i) {
      const Point offset = cells.place(cell, i) - cells.place(cell, 0);
      for (int axis = 0; axis < cells.dimension; ++axis)
        tangents[axis] = tangents[axis] + gradients(axis * points + q, i) * offset;
    }
    const double determinant = jacobian(tangents);
    signs += determinant > 0 ? 1 : determinant < 0 ? -1 : 0;
  }
  return std::abs(signs) != points;
}

void require_sound(const Cells& cells) {
  if (const auto bad =
          first_where(cells.size(), [&](std::int64_t cell) { return repeats_a_vertex(cells, cell); }))
    fail("cell {} has one vertex twice", *bad);
  const LagrangeElement& element = cells.element;
  const int degree = 2 * (element.degree() - (element.is_product() ? 0 : 1));
  const Matrix gradients = element.gradients(QuadratureRule::of_degree(element.shape(), degree).points);
  if (const auto bad = first_where(
          cells.size(), [&](std::int64_t cell) { return is_flat_or_tangled(cells, cell, gradients); }))
    fail("cell {} is flat or tangled{}", *bad,
         element.is_product() ? ": the vertices must come with x fastest, and not go round" : "");
}

const CellGroup& only_group(const MixedMesh& mesh) {
  if (mesh.groups.size() == 1) return mesh.groups[0];
  std::string kinds;
  for (const CellGroup& group : mesh.groups)
    kinds += fmt::format(", {} of order {}", name_of(group.shape), group.order);
  fail("a Lagrange space needs cells of one kind, but the mesh has {} kinds{}", mesh.groups.size(), kinds);
}

LagrangeElement geometry_of(const CellGroup& group) {
  Matrix nodes{0, reference_cell(group.shape).dimension};
  for (const Point& node : reference_cell(group.shape).nodes(group.order)) append_point(nodes, node);
  return {group.shape, group.order, nodes};
}

/// Whether the first copy of each facet bears one of the labels.
std::vector<bool> marks(const LagrangeMesh& mesh, std::span<const int> labels) {
  const std::vector<Slot>& first = mesh.topology().facets().first_copies;
  const std::size_t count = reference_cell(mesh.shape()).facets.size();
  const std::set<int> wanted(labels.begin(), labels.end());
  std::vector<bool> is_marked(first.size());
  for (std::size_t i = 0; i < mesh.labels().facets.size(); ++i)
    if (const CellFacet side = mesh.labels().facets[i]; wanted.contains(mesh.labels().of_facets[i]))
      is_marked[first[side.cell * count + side.facet]] = true;
  return is_marked;
}

template <class Facet>
std::vector<Facet> marked(const LagrangeMesh& mesh, const std::vector<Facet>& facets,
                          std::span<const int> labels, auto first_side) {
  const std::vector<bool> is_marked = marks(mesh, labels);
  const std::size_t count = reference_cell(mesh.shape()).facets.size();
  std::vector<Facet> found;
  for (const Facet& facet : facets)
    if (const CellFacet side = first_side(facet); is_marked[side.cell * count + side.facet])
      found.push_back(facet);
  return found;
}

}  // namespace

LagrangeMesh::LagrangeMesh(const LagrangeElement& element, const View& coordinates, const View& cells)
    : labels_(std::make_shared<const MeshLabels>()) {
  const Array points = checked_coordinates(coordinates, element.dimension());
  cells_ = std::make_shared<const Cells>(element, points,
                                         checked_indices(cells, "cells", element.size(), points.shape()[0]));
  require_sound(*cells_);
}

LagrangeMesh::LagrangeMesh(const MixedMesh& mesh) {
  const CellGroup& group = only_group(mesh);
  const LagrangeElement element = geometry_of(group);
  MeshLabels labels{.of_cells = group.labels, .facet_names = mesh.facet_names};
  for (const LabelledFacet& facet : mesh.facets) {
    labels.facets.push_back({facet.cell, facet.facet});
    labels.of_facets.push_back(facet.label);
  }
  const View points(reinterpret_cast<const double*>(mesh.points.data()), {std::ssize(mesh.points), 3});
  *this = LagrangeMesh(element, points, View(group.nodes, {group.size(), element.size()}))
              .with_labels(std::move(labels));
}

const LagrangeElement& LagrangeMesh::element() const { return cells_->element; }
const Array& LagrangeMesh::coordinates() const { return cells_->coordinates; }
const Array& LagrangeMesh::cells() const { return cells_->nodes; }

bool LagrangeMesh::is_affine() const {
  if (is_simplex(shape()) && element().degree() == 1) return true;
  const Cells& cells = *cells_;
  const Matrix& nodes = element().nodes();
  const auto is_bent = [&, is_product = element().is_product()](std::int64_t cell) {
    const auto corner = [&](int k) { return cells.place(cell, cells.corner_nodes[k]); };
    double largest = 0, gap = 0;
    for (int i = 0; i < cells.node_count; ++i) {
      Point miss = cells.place(cell, i) - corner(0);
      for (int axis = 0; axis < cells.dimension; ++axis)
        miss = miss - nodes(i, axis) * (corner(is_product ? 1 << axis : axis + 1) - corner(0));
      largest = std::max(largest, length(cells.place(cell, i)));
      gap = std::max(gap, length(miss));
    }
    return gap > 8 * epsilon_of(Type::F64) * largest;
  };
  return cells.is_affine.get([&] { return !first_where(size(), is_bent); });
}

LagrangeMesh LagrangeMesh::with_labels(MeshLabels labels) const {
  if (!labels.of_cells.empty() && std::ssize(labels.of_cells) != size())
    fail("there are {} labels for {} cells", labels.of_cells.size(), size());
  if (labels.of_facets.size() != labels.facets.size())
    fail("there are {} labels for {} facets", labels.of_facets.size(), labels.facets.size());
  const std::int64_t count = std::ssize(reference_cell(shape()).facets);
  for (const auto [cell, facet] : labels.facets)
    if (cell < 0 || cell >= size() || facet < 0 || facet >= count)
      fail("facet {} of cell {} has a label, but the mesh has {} cells with {} facets each", facet, cell,
           size(), count);
  LagrangeMesh labelled = *this;
  labelled.labels_ = std::make_shared<const MeshLabels>(std::move(labels));
  return labelled;
}

std::vector<CellFacet> LagrangeMesh::find_facets(const View& vertices) const {
  const Entities& facets = reference_cell(shape()).facets;
  const std::int64_t width = std::ssize(facets[0]);
  const Array rows = checked_indices(vertices, "facets", width, coordinates().shape()[0]);
  const Incidence& incidence = cells_->incidence();
  std::vector<CellFacet> found(rows.shape()[0]);
  const auto is_missing = [&](std::int64_t row) {
    const std::span wanted(rows.data<const std::int32_t>() + row * width, width);
    for (const Slot corner : incidence.at(wanted[0])) {
      const auto cell = static_cast<std::int32_t>(corner / cells_->corner_nodes.size());
      const auto is_wanted = [&](int k) { return std::ranges::count(wanted, cells_->vertex(cell, k)) > 0; };
      for (int facet = 0; facet < std::ssize(facets); ++facet)
        if (std::ranges::all_of(facets[facet], is_wanted)) return found[row] = {cell, facet}, false;
    }
    return true;
  };
  if (const auto bad = first_where(rows.shape()[0], is_missing))
    fail("no cell has a facet with the vertices of facets[{}]", *bad);
  return found;
}

std::vector<std::int32_t> LagrangeMesh::cells_with(std::span<const int> labels) const {
  const std::set<int> wanted(labels.begin(), labels.end());
  std::vector<std::int32_t> found;
  for (std::int32_t cell = 0; cell < std::ssize(labels_->of_cells); ++cell)
    if (wanted.contains(labels_->of_cells[cell])) found.push_back(cell);
  return found;
}

const std::vector<CellFacet>& LagrangeMesh::exterior_facets() const { return cells_->facets().exterior; }
const std::vector<InteriorFacet>& LagrangeMesh::interior_facets() const { return cells_->facets().interior; }

std::vector<CellFacet> LagrangeMesh::exterior_facets(std::span<const int> labels) const {
  return marked(*this, exterior_facets(), labels, std::identity());
}

std::vector<InteriorFacet> LagrangeMesh::interior_facets(std::span<const int> labels) const {
  return marked(*this, interior_facets(), labels, [](const InteriorFacet& facet) { return facet.sides[0]; });
}

}  // namespace ricci::fem
