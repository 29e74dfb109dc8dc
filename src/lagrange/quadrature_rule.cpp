#include <algorithm>
#include <cmath>

#include "fem/jacobi.hpp"
#include "lagrange/reference.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using Wide = long double;

struct Node {
  Wide point, weight;
};

/// On [0, 1], for the weight (1 - x)^alpha.
std::vector<Node> gauss_jacobi(int count, int alpha) {
  std::vector<Node> nodes;
  for (const Wide x : jacobi_zeros(count, alpha, 0))
    nodes.push_back({(1 + x) / 2, 1 / ((1 - x * x) * std::pow(jacobi_slope(count, alpha, 0, x), 2))});
  return nodes;
}

/// A product of Gauss's rules. For a simplex, the cube is collapsed.
QuadratureRule gauss_product(CellShape shape, int count) {
  const int dimension = reference_cell(shape).dimension;
  const bool collapses = is_simplex(shape);
  const auto along = [&](int axis) {
    return axis < dimension ? gauss_jacobi(count, collapses ? axis : 0) : std::vector<Node>{{0, 1}};
  };
  const std::vector<Node> xs = along(0), ys = along(1), zs = along(2);
  QuadratureRule rule{{0, dimension}};
  for (const Node& z : zs)
    for (const Node& y : ys)
      for (const Node& x : xs) {
        const Wide plane = collapses ? 1 - z.point : 1, line = collapses ? plane * (1 - y.point) : 1;
        append_point(rule.points, {static_cast<double>(x.point * line), static_cast<double>(y.point * plane),
                                   static_cast<double>(z.point)});
        rule.weights.push_back(static_cast<double>(x.weight * y.weight * z.weight));
      }
  if (!collapses)
    for (const Node& x : xs) rule.line_points.push_back(static_cast<double>(x.point));
  return rule;
}

/// The points whose barycentric coordinates are these, in any order.
struct Orbit {
  int dimension = 0, degree = 0;
  double weight = 0;
  std::array<double, 4> sorted{};
};

/// The first of at least this degree, or else none.
QuadratureRule symmetric_rule(int dimension, int degree) {
  static constexpr Orbit orbits[] = {
#include "lagrange/simplex_rules.inc"
  };
  QuadratureRule rule{{0, dimension}};
  for (Orbit orbit : orbits) {
    if (orbit.dimension != dimension || orbit.degree < degree) continue;
    if (rule.size() > 0 && orbit.degree > degree) break;
    degree = orbit.degree;
    do {
      append_point(rule.points, {orbit.sorted[0], orbit.sorted[1], orbit.sorted[2]});
      rule.weights.push_back(orbit.weight);
    } while (std::next_permutation(orbit.sorted.begin(), orbit.sorted.begin() + dimension + 1));
  }
  return rule;
}

}  // namespace

QuadratureRule QuadratureRule::of_degree(CellShape shape, int degree) {
  if (shape != CellShape::Segment) require_lagrange_shape(shape);
  if (degree < 0 || degree > max_quadrature_degree)
    fail("a rule's degree must be 0 to {}, not {}", max_quadrature_degree, degree);
  const QuadratureRule product = gauss_product(shape, degree / 2 + 1);
  const QuadratureRule symmetric =
      is_simplex(shape) ? symmetric_rule(product.points.columns, degree) : product;
  return symmetric.size() > 0 && symmetric.size() < product.size() ? symmetric : product;
}

QuadratureRule QuadratureRule::from_points(CellShape shape, Matrix points, std::vector<double> weights) {
  if (shape != CellShape::Segment) require_lagrange_shape(shape);
  require_points(points, reference_cell(shape).dimension, "a rule's points");
  if (points.rows == 0 || std::ssize(weights) != points.rows)
    fail("a rule needs a point, and a weight for each, not {} points and {} weights", points.rows,
         weights.size());
  if (!std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); }))
    fail("a rule's weights must be finite");
  const std::optional<Product> product = is_simplex(shape) ? std::nullopt : as_product(points);
  if (!product) return {std::move(points), std::move(weights)};
  QuadratureRule rule{product_points(product->line, points.columns), {}, product->line};
  for (const int point : product->order) rule.weights.push_back(weights[point]);
  return rule;
}

}  // namespace ricci::fem
