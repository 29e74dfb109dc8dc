#include "fem/product_rule.hpp"

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Applies the matrix along the fastest axis, which becomes the slowest. Doing so for each axis in turn
/// brings them all back to their places.
template <class Value>
std::vector<Value> along_next_axis(const Matrix& matrix, const std::vector<Value>& values) {
  const std::size_t lines = values.size() / matrix.columns;
  std::vector<Value> result(lines * matrix.rows);
  for (int i = 0; i < matrix.rows; ++i)
    for (int l = 0; l < matrix.columns; ++l)
      if (const double entry = matrix(i, l); entry != 0)
        for (std::size_t line = 0; line < lines; ++line)
          result[i * lines + line] = result[i * lines + line] + entry * values[line * matrix.columns + l];
  return result;
}

Matrix transposed(const Matrix& matrix) {
  return {matrix.columns, matrix.rows, matrix.view().permute({1, 0}).to_vector<double>()};
}

/// Each of `slower` with each of `faster`.
template <class Value>
std::vector<Value> all_pairs(const std::vector<Value>& slower, const std::vector<Value>& faster,
                             auto combine) {
  std::vector<Value> pairs;
  for (const Value a : slower)
    for (const Value b : faster) pairs.push_back(combine(a, b));
  return pairs;
}

}  // namespace

Basis rule_along_axis(int order, int gauss_points) {
  if (gauss_points == 0) return Basis::gauss_lobatto(order + 1);
  if (gauss_points <= order || gauss_points > max_order + 1)
    fail("order {} needs {} to {} Gauss points, or 0 for its own nodes, not {}", order, order + 1,
         max_order + 1, gauss_points);
  return Basis::gauss(gauss_points);
}

ProductRule::ProductRule(int dimension, int order, int gauss_points, std::optional<int> facet)
    : facet_(facet) {
  const Basis basis = Basis::gauss_lobatto(order + 1), inside = rule_along_axis(order, gauss_points);
  points_along_ = inside.size();
  for (int axis = 0, stride = 1; axis < dimension; ++axis, stride *= order + 1) {
    const bool is_across = facet && *facet / 2 == axis;
    const int end = facet.value_or(0) % 2 * order;
    const Basis rule = is_across ? Basis{{basis.points[end]}, {1}} : inside;
    const Matrix values = basis.interpolation_to(rule.points);
    const Matrix slopes{values.rows, values.columns,
                        along_next_axis(values, transposed(basis.derivative).entries)};
    axes_.push_back({values, slopes, transposed(values)});
    weights_ = all_pairs(rule.weights, weights_, std::multiplies());
    std::vector<int> steps;
    for (int i = 0; i <= order; ++i)
      if (!is_across || i == end) steps.push_back(i * stride);
    own_nodes_ = all_pairs(steps, own_nodes_, std::plus());
  }
}

std::vector<MappedPoint> ProductRule::mapped(const std::vector<Point>& nodes) const {
  std::vector<Point> places = nodes;
  std::vector<std::vector<Point>> tangents;
  for (const Axis& axis : axes_) {
    for (std::vector<Point>& tangent : tangents) tangent = along_next_axis(axis.values, tangent);
    tangents.push_back(along_next_axis(axis.slopes, places));
    places = along_next_axis(axis.values, places);
  }
  if (axes_.size() == 2) tangents.emplace_back(places.size(), Point{0, 0, 1});

  const int across = facet_.value_or(0) / 2;
  std::vector<MappedPoint> points(places.size());
  for (std::size_t p = 0; p < points.size(); ++p) {
    const Point area = cross(tangents[(across + 1) % 3][p], tangents[(across + 2) % 3][p]);
    const double measure = facet_ ? length(area) : dot(area, tangents[across][p]);
    points[p] = {places[p], weights_[p] * measure};
    if (facet_) points[p].normal = ((*facet_ % 2 == 0 ? -1 : 1) / measure) * area;
  }
  return points;
}

std::vector<double> ProductRule::to_points(std::vector<double> values) const {
  for (const Axis& axis : axes_) values = along_next_axis(axis.values, values);
  return values;
}

std::vector<double> ProductRule::to_nodes(std::vector<double> values) const {
  for (const Axis& axis : axes_) values = along_next_axis(axis.transposed, values);
  return values;
}

}  // namespace ricci::fem
