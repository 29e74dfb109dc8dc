// What the four cells of Lagrange elements have in common.
#pragma once

#include "ricci/fem/lagrange.hpp"

namespace ricci::fem {

/// Reference points that are closer than this are the same.
inline constexpr double reference_tolerance = 1e-10;

inline bool is_simplex(CellShape shape) {
  return shape == CellShape::Triangle || shape == CellShape::Tetrahedron;
}

/// Throws for a shape that has no Lagrange elements here.
void require_lagrange_shape(CellShape shape);
/// Throws unless these are finite points of so many dimensions.
void require_points(const Matrix& points, int dimension, std::string_view what);

/// How many nodes an element has. The shape may be a segment.
int node_count(CellShape shape, int degree);

Point point_at(const Matrix& points, int row);
void append_point(Matrix& points, const Point& point);

/// The vertices of each vertex, edge or face of a cell, or of the cell itself.
using Entities = std::vector<std::vector<int>>;
Entities entities_of(CellShape shape, int dimension);

/// The permutations of 1 to 4 vertices that map a point, segment, triangle or square to itself.
std::vector<std::vector<int>> symmetries(std::size_t vertices);

/// Entry (i, v) is the weight of vertex v in point i.
Matrix vertex_weights(CellShape shape, const Matrix& points);

/// Points that are all the products of one set.
struct Product {
  std::vector<double> line;  ///< in increasing order
  std::vector<int> order;    ///< the point at each place, x fastest
};
std::optional<Product> as_product(const Matrix& points);
/// All the products, x fastest.
Matrix product_points(const std::vector<double>& line, int dimension);

}  // namespace ricci::fem
