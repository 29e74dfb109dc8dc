// The reference cells, and the functions that map them to a mesh's cells.

#include "fem/point.hpp"
#include "ricci/fem/mixed_mesh.hpp"
#include "shapes/names.hpp"

namespace ricci::fem {
namespace {

constexpr std::array shape_names{"segment",     "quadrilateral", "triangle", "hexahedron",
                                 "tetrahedron", "prism",         "pyramid"};

using fem::operator+, fem::operator-, fem::operator*;

NodeFunction operator+(const NodeFunction& a, const NodeFunction& b) {
  return {a.value + b.value, a.gradient + b.gradient};
}
NodeFunction operator-(const NodeFunction& a, const NodeFunction& b) {
  return {a.value - b.value, a.gradient - b.gradient};
}
NodeFunction operator*(const NodeFunction& a, const NodeFunction& b) {
  return {a.value * b.value, a.value * b.gradient + b.value * a.gradient};
}
NodeFunction constant(double value) { return {value}; }

/// The affine functions that vanish on the facets of a product of simplices.
std::vector<NodeFunction> barycentric(CellShape shape, const Point& point) {
  const NodeFunction x{point[0], {1, 0, 0}}, y{point[1], {0, 1, 0}}, z{point[2], {0, 0, 1}}, one{1};
  switch (shape) {
    case CellShape::Segment: return {x, one - x};
    case CellShape::Quadrilateral: return {x, one - x, y, one - y};
    case CellShape::Triangle: return {x, y, one - x - y};
    case CellShape::Hexahedron: return {x, one - x, y, one - y, z, one - z};
    case CellShape::Tetrahedron: return {x, y, z, one - x - y - z};
    default: return {x, y, one - x - y, z, one - z};
  }
}

NodeFunction lagrange(CellShape shape, int order, const Point& node, const Point& point) {
  const auto at_node = barycentric(shape, node), at_point = barycentric(shape, point);
  NodeFunction product{1};
  for (std::size_t facet = 0; facet < at_node.size(); ++facet)
    for (int k = 0; k < order * at_node[facet].value; ++k)
      product = product * (constant(order) * at_point[facet] - constant(k)) * constant(1.0 / (k + 1));
  return product;
}

/// (1 - z)^order times a quadrilateral's function of (x, y) / (1 - z).
NodeFunction cone(int order, const Point& node, const Point& point) {
  const double t = 1 - point[2];
  const Point base = t == 0 ? Point{0.5, 0.5, 0} : Point{point[0] / t, point[1] / t, 0};
  const auto [value, slope] = lagrange(CellShape::Quadrilateral, order, node, base);
  return constant(std::pow(t, order - 1)) *
         NodeFunction{t * value, {slope[0], slope[1], dot(slope, base) - order * value}};
}

NodeFunction pyramid_function(int order, const Point& node, const Point& point) {
  const NodeFunction z{point[2], {0, 0, 1}};
  if (node[2] == 1) return order == 1 ? z : z * (z + z - constant(1));
  if (node[2] > 0) return constant(4) * z * cone(1, 2 * node, point);
  const bool is_below_a_node = order == 2 && node[0] != 0.5 && node[1] != 0.5;
  return cone(order, node, point) - (is_below_a_node ? z * cone(1, node, point) : constant(0));
}

}  // namespace

const char* name_of(CellShape shape) { return shape_names.at(static_cast<int>(shape)); }

CellShape cell_shape_named(std::string_view name) { return named<CellShape>(name, shape_names, "shape"); }

const ReferenceCell& reference_cell(CellShape shape) {
  static const std::array<ReferenceCell, cell_shapes.size()> cells{
      {{1, 1, {{0, 0, 0}, {1, 0, 0}}, {{0, 1}}, {{0}, {1}}},
       {2,
        1,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}},
        {{0, 1}, {0, 2}, {1, 3}, {2, 3}},
        {{0, 1}, {0, 2}, {1, 3}, {2, 3}}},
       {2, 0.5, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {{1, 2}, {0, 2}, {0, 1}}, {{1, 2}, {0, 2}, {0, 1}}},
       {3,
        1,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}},
        {{0, 1}, {0, 2}, {0, 4}, {1, 3}, {1, 5}, {2, 3}, {2, 6}, {3, 7}, {4, 5}, {4, 6}, {5, 7}, {6, 7}},
        {{0, 1, 2, 3}, {0, 1, 4, 5}, {0, 2, 4, 6}, {1, 3, 5, 7}, {2, 3, 6, 7}, {4, 5, 6, 7}}},
       {3,
        1.0 / 6,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        {{2, 3}, {1, 3}, {1, 2}, {0, 3}, {0, 2}, {0, 1}},
        {{1, 2, 3}, {0, 2, 3}, {0, 1, 3}, {0, 1, 2}}},
       {3,
        0.5,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}},
        {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 4}, {2, 5}, {3, 4}, {3, 5}, {4, 5}},
        {{0, 1, 2}, {0, 1, 3, 4}, {0, 2, 3, 5}, {1, 2, 4, 5}, {3, 4, 5}}},
       {3,
        1.0 / 3,
        {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {0, 0, 1}},
        {{0, 1}, {0, 2}, {0, 4}, {1, 3}, {1, 4}, {2, 3}, {2, 4}, {3, 4}},
        {{0, 1, 2, 3}, {0, 1, 4}, {0, 2, 4}, {1, 3, 4}, {2, 3, 4}}}}};
  return cells.at(static_cast<int>(shape));
}

std::vector<std::vector<int>> ReferenceCell::node_vertices(int order) const {
  if (order != 1 && order != 2) fail("a cell's geometry has order 1 or 2, not {}", order);
  std::vector<std::vector<int>> result;
  std::vector<int> all;
  for (int vertex = 0; vertex < std::ssize(vertices); ++vertex) {
    result.push_back({vertex});
    all.push_back(vertex);
  }
  if (order == 1) return result;
  for (const auto& [from, to] : edges) result.push_back({from, to});
  for (const auto& facet : facets)
    if (facet.size() == 4) result.push_back(facet);
  if (dimension > 1 && std::ssize(vertices) == 1 << dimension) result.push_back(all);
  return result;
}

std::vector<Point> ReferenceCell::nodes(int order) const {
  std::vector<Point> result;
  for (const auto& around : node_vertices(order)) {
    Point& mean = result.emplace_back();
    for (const int vertex : around) mean = mean + 1.0 / static_cast<double>(around.size()) * vertices[vertex];
  }
  return result;
}

std::vector<NodeFunction> node_functions(CellShape shape, int order, const Point& point) {
  std::vector<NodeFunction> result;
  for (const Point& node : reference_cell(shape).nodes(order))
    result.push_back(shape == CellShape::Pyramid ? pyramid_function(order, node, point)
                                                 : lagrange(shape, order, node, point));
  return result;
}

}  // namespace ricci::fem
