#include "lagrange/reference.hpp"

#include <numeric>
#include <utility>

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

void require_lagrange_shape(CellShape shape) {
  if (!is_simplex(shape) && shape != CellShape::Quadrilateral && shape != CellShape::Hexahedron)
    fail("Lagrange elements lie on triangles, tetrahedra, quadrilaterals and hexahedra, not on a {}",
         name_of(shape));
}

void require_points(const Matrix& points, int dimension, std::string_view what) {
  if (points.columns != dimension || std::ssize(points.entries) != std::int64_t{points.rows} * dimension)
    fail("{} must have {} coordinates each, but there are {} numbers for {} of them", what, dimension,
         points.entries.size(), points.rows);
  if (!std::ranges::all_of(points.entries, [](double x) { return std::isfinite(x); }))
    fail("{} must be finite", what);
}

int node_count(CellShape shape, int degree) {
  int count = 1;
  for (int axis = 1; axis <= reference_cell(shape).dimension; ++axis)
    count = is_simplex(shape) ? count * (degree + axis) / axis : count * (degree + 1);
  return count;
}

Point point_at(const Matrix& points, int row) {
  Point point{};
  for (int axis = 0; axis < points.columns; ++axis) point[axis] = points(row, axis);
  return point;
}

void append_point(Matrix& points, const Point& point) {
  points.entries.insert(points.entries.end(), point.begin(), point.begin() + points.columns);
  ++points.rows;
}

Entities entities_of(CellShape shape, int dimension) {
  const ReferenceCell& cell = reference_cell(shape);
  std::vector<int> all(cell.vertices.size());
  std::iota(all.begin(), all.end(), 0);
  if (dimension == cell.dimension) return {all};
  if (dimension == cell.dimension - 1) return cell.facets;
  Entities entities;
  if (dimension == 0)
    for (const int vertex : all) entities.push_back({vertex});
  else
    for (const auto& [from, to] : cell.edges) entities.push_back({from, to});
  return entities;
}

std::vector<std::vector<int>> symmetries(std::size_t vertices) {
  std::vector<int> order(vertices);
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::vector<int>> all;
  do {
    // A square's opposite corners stay opposite.
    if (vertices < 4 || order[0] + order[3] == 3) all.push_back(order);
  } while (std::next_permutation(order.begin(), order.end()));
  return all;
}

Matrix vertex_weights(CellShape shape, const Matrix& points) {
  Matrix weights{points.rows, static_cast<int>(reference_cell(shape).vertices.size())};
  for (int i = 0; i < points.rows; ++i)
    for (const NodeFunction& vertex : node_functions(shape, 1, point_at(points, i)))
      weights.entries.push_back(vertex.value);
  return weights;
}

std::optional<Product> as_product(const Matrix& points) {
  constexpr double rounding = 1e-14;
  std::vector<double> line = points.entries;
  std::sort(line.begin(), line.end());
  line.erase(std::unique(line.begin(), line.end(), [](double a, double b) { return b - a <= rounding; }),
             line.end());
  if (std::pow(line.size(), points.columns) != points.rows) return std::nullopt;
  std::vector<int> order(points.rows, -1);
  for (int i = 0; i < points.rows; ++i) {
    std::size_t place = 0;
    for (int axis = points.columns; axis-- > 0;)
      place = place * line.size() +
              (std::upper_bound(line.begin(), line.end(), points(i, axis)) - line.begin() - 1);
    if (std::exchange(order[place], i) >= 0) return std::nullopt;
  }
  return Product{line, order};
}

Matrix product_points(const std::vector<double>& line, int dimension) {
  Matrix points{0, dimension};
  const std::vector<double> flat{0};
  for (const double z : dimension > 2 ? line : flat)
    for (const double y : dimension > 1 ? line : flat)
      for (const double x : line) append_point(points, {x, y, z});
  return points;
}

ReferenceFacets::ReferenceFacets(CellShape cell) : cell(cell), vertices(reference_cell(cell).facets) {
  require_lagrange_shape(cell);
  const ReferenceCell& reference = reference_cell(cell);
  const std::size_t corners = vertices[0].size();
  shape = corners == 2 ? CellShape::Segment : corners == 3 ? CellShape::Triangle : CellShape::Quadrilateral;
  orientations = symmetries(corners);
  normals.columns = reference.dimension;
  for (const std::vector<int>& facet : vertices) {
    const auto at = [&](int k) { return reference.vertices[facet[k]]; };
    const Point normal = cross(at(1) - at(0), corners == 2 ? Point{0, 0, 1} : at(2) - at(0));
    const Point inside{0.25, 0.25, 0.25};
    append_point(normals, dot(normal, at(0) - inside) > 0 ? normal : Point{} - normal);
  }
}

Matrix ReferenceFacets::embed(const Matrix& points, int facet, int orientation) const {
  require_points(points, normals.columns - 1, "points on a facet");
  if (facet < 0 || facet >= size() || orientation < 0 || orientation >= std::ssize(orientations))
    fail("a {} has no facet {} in orientation {}", name_of(cell), facet, orientation);
  const auto at = [&](int k) {
    return reference_cell(cell).vertices[vertices[facet][orientations[orientation][k]]];
  };
  Matrix embedded{0, normals.columns};
  for (int i = 0; i < points.rows; ++i) {
    Point point = at(0);
    for (int axis = 0; axis < points.columns; ++axis)
      point = point + points(i, axis) * (at(axis + 1) - at(0));
    append_point(embedded, point);
  }
  return embedded;
}

}  // namespace ricci::fem
