#include "fem/product_rule.hpp"

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Applies the matrix along the axis whose entries lie `stride` apart.
template <class Value>
std::vector<Value> along_axis(const Matrix& matrix, std::size_t stride, const std::vector<Value>& values) {
  const std::size_t rows = matrix.rows, columns = matrix.columns;
  std::vector<Value> result(values.size() / columns * rows);
  Value* next = result.data();
  for (std::size_t slab = 0; slab < values.size(); slab += columns * stride)
    for (std::size_t i = 0; i < rows; ++i)
      for (std::size_t start = slab; start < slab + stride; ++start) {
        Value sum{};
        for (std::size_t l = 0; l < columns; ++l)
          sum = sum + matrix.entries[i * columns + l] * values[start + l * stride];
        *next++ = sum;
      }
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

Interpolation::Interpolation(int dimension, int order, const Basis& rule)
    : along(Basis::gauss_lobatto(order + 1).interpolation_to(rule.points)),
      depth(dimension == 2 ? Matrix{1, 1, {1}} : along) {}

ProductRule::ProductRule(int dimension, int order, int gauss_points, std::optional<int> facet)
    : facet_(facet) {
  const Basis basis = Basis::gauss_lobatto(order + 1), inside = rule_along_axis(order, gauss_points);
  points_along_ = inside.size();
  for (int axis = 0, stride = 1; axis < dimension; ++axis, stride *= order + 1) {
    const bool is_across = facet && *facet / 2 == axis;
    const int end = facet.value_or(0) % 2 * order;
    const Basis rule = is_across ? Basis{{basis.points[end]}, {1}} : inside;
    const Matrix values = basis.interpolation_to(rule.points);
    const Matrix slopes{values.rows, values.columns, along_axis(values, order + 1, basis.derivative.entries)};
    axes_.push_back({values, slopes, transposed(values), weights_.size(), static_cast<std::size_t>(stride),
                     !is_across && gauss_points == 0});
    weights_ = all_pairs(rule.weights, weights_, std::multiplies());
    std::vector<Point> along(rule.size());
    for (int i = 0; i < rule.size(); ++i) along[i][axis] = rule.points[i];
    references_ = all_pairs(along, references_, [](const Point& a, const Point& b) { return a + b; });
    std::vector<int> steps;
    for (int i = 0; i <= order; ++i)
      if (!is_across || i == end) steps.push_back(i * stride);
    own_nodes_ = all_pairs(steps, own_nodes_, std::plus());
  }
}

std::vector<MappedPoint> ProductRule::mapped(std::vector<Point> places,
                                             const std::optional<TrilinearMap>& straight) const {
  std::vector<std::vector<Point>> tangents;
  for (const Axis& axis : axes_) {
    if (!axis.is_at_nodes)
      for (std::vector<Point>& tangent : tangents)
        tangent = along_axis(axis.values, axis.point_stride, tangent);
    if (!straight) tangents.push_back(along_axis(axis.slopes, axis.point_stride, places));
    if (!axis.is_at_nodes) places = along_axis(axis.values, axis.point_stride, places);
  }

  const int across = facet_.value_or(0) / 2;
  std::vector<MappedPoint> points(places.size());
  for (std::size_t p = 0; p < points.size(); ++p) {
    Tangents here = straight ? straight->tangents(references_[p]) : Tangents{};
    for (std::size_t axis = 0; axis < tangents.size(); ++axis) here[axis] = tangents[axis][p];
    if (axes_.size() == 2) here[2] = {0, 0, 1};
    const Point area = cross(here[(across + 1) % 3], here[(across + 2) % 3]);
    const double measure = facet_ ? length(area) : dot(area, here[across]);
    points[p] = {places[p], weights_[p] * measure};
    if (facet_) points[p].normal = ((*facet_ % 2 == 0 ? -1 : 1) / measure) * area;
  }
  return points;
}

std::vector<double> ProductRule::to_points(std::vector<double> values) const {
  for (const Axis& axis : axes_)
    if (!axis.is_at_nodes) values = along_axis(axis.values, axis.point_stride, values);
  return values;
}

std::vector<double> ProductRule::to_nodes(std::vector<double> values) const {
  for (const Axis& axis : axes_)
    if (!axis.is_at_nodes) values = along_axis(axis.transposed, axis.node_stride, values);
  return values;
}

}  // namespace ricci::fem
