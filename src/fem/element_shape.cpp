#include "fem/element_shape.hpp"

#include <limits>

namespace ricci::fem {
namespace {

using Points = std::vector<Point>;

/// The matrix applied along the axis whose neighbours are `stride` apart.
Points along(const Matrix& matrix, std::size_t stride, const Points& given) {
  const std::size_t slabs = given.size() / (stride * matrix.columns);
  Points result(slabs * matrix.rows * stride);
  for (std::size_t slab = 0; slab < slabs; ++slab)
    for (int i = 0; i < matrix.rows; ++i)
      for (int l = 0; l < matrix.columns; ++l) {
        const double entry = matrix(i, l);
        if (entry == 0) continue;
        Point* const to = &result[(slab * matrix.rows + i) * stride];
        const Point* const from = &given[(slab * matrix.columns + l) * stride];
        for (std::size_t p = 0; p < stride; ++p) to[p] = to[p] + entry * from[p];
      }
  return result;
}

/// The matrix applied along r, s and, unless there is one layer, t.
Points along_all(const Matrix& matrix, const Points& given) {
  const std::size_t rows = matrix.rows, layer = rows * rows;
  const Points layers = along(matrix, rows, along(matrix, 1, given));
  return layers.size() == layer ? layers : along(matrix, layer, layers);
}

bool is_within(const Point& p, double slack) {
  return std::abs(p[0]) <= slack && std::abs(p[1]) <= slack && std::abs(p[2]) <= slack;
}

std::array<Point, 8> corners_of(std::span<const Point> nodes, const Basis& basis) {
  std::array<Point, 8> corners{};
  for (int c = 0; c < 8; ++c) corners[c] = nodes[corner_node(basis, c) % nodes.size()];
  return corners;
}

/// Whether the tangents stay so near those at the centre that they are independent everywhere.
bool is_surely_positive(const TrilinearMap& map) {
  const auto& m = map.m;
  const double centre = jacobian({m[1], m[2], m[4]});
  return std::ranges::all_of(std::array{cross(m[2], m[4]), cross(m[4], m[1]), cross(m[1], m[2])},
                             [&](const Point& normal) {
                               const auto part = [&](int term) { return std::abs(dot(normal, m[term])); };
                               return 2 * (part(3) + part(5) + part(6)) + 3 * part(7) < centre;
                             });
}

/// Of the Jacobian's terms, only 1, r^2, s^2 and t^2 survive a symmetric rule.
double mean_jacobian(const TrilinearMap& map, const Basis& rule) {
  double mean_square = 0;
  for (int i = 0; i < rule.size(); ++i) mean_square += rule.weights[i] * rule.points[i] * rule.points[i] / 2;
  const auto term = [&](int a, int b, int c) { return jacobian({map.m[a], map.m[b], map.m[c]}); };
  return term(1, 2, 4) + mean_square * (term(1, 3, 5) + term(3, 2, 6) + term(5, 6, 4));
}

}  // namespace

Sampling::Sampling(const Basis& nodes, const Basis& points)
    : rule(points), values(nodes.interpolation_to(points.points)), slopes(values) {
  for (int i = 0; i < values.rows; ++i)
    for (int l = 0; l < values.columns; ++l) {
      slopes(i, l) = 0;
      for (int p = 0; p < values.columns; ++p) slopes(i, l) += values(i, p) * nodes.derivative(p, l);
    }
}

ElementShape::ElementShape(const std::array<Point, 8>& corners, int dimension)
    : map_(corners),
      largest_coordinate_(largest_coordinate(std::span(corners).first(1 << dimension))),
      is_plane_(dimension == 2) {
  if (is_plane_) map_.m[4] = {0, 0, 1};
}

ElementShape::ElementShape(std::span<const Point> nodes, const Basis& basis)
    : ElementShape(corners_of(nodes, basis),
                   std::ssize(nodes) == std::int64_t{basis.size()} * basis.size() ? 2 : 3) {
  // Measuring from the centre keeps the element's distance from the origin out of the rounding.
  TrilinearMap centred = map_;
  centred.m[0] = {};
  const auto& x = basis.points;
  bulges_.reserve(nodes.size());
  for (int k = 0; bulges_.size() < nodes.size(); ++k)
    for (const double s : x)
      for (const double r : x)
        bulges_.push_back(nodes[bulges_.size()] - map_.m[0] - centred({r, s, is_plane_ ? 0 : x[k]}));
}

void ElementShape::classify(const Basis& basis, const Sampling& to_three, double tolerance) {
  const double slack = tolerance * largest_coordinate_;
  const auto negligible = [&](const Point& p) { return is_within(p, slack); };
  const auto allow = [&](ElementKind kind, bool holds) {
    kinds_ |= unsigned{holds} << static_cast<int>(kind);
  };
  const int n = basis.size();
  const bool straight = std::ranges::all_of(bulges_, negligible);
  if (straight) bulges_ = Points();
  const auto& m = map_.m;
  allow(ElementKind::Affine, straight && std::ranges::all_of(std::array{m[3], m[5], m[6], m[7]}, negligible));
  allow(ElementKind::Extruded, is_plane_ || is_extruded(n, slack));
  allow(ElementKind::Trilinear, straight);
  allow(ElementKind::Quadratic, straight || is_quadratic(basis, to_three, slack));
  allow(ElementKind::Stored, true);
  if (!straight && fits(ElementKind::Extruded))
    bulges_ = Points(bulges_.begin(), bulges_.begin() + std::int64_t{n} * n);
}

bool ElementShape::is_extruded(int n, double slack) const {
  const auto& m = map_.m;
  if (!is_within(m[5], slack) || !is_within(m[6], slack) || !is_within(m[7], slack)) return false;
  const double across = slack * std::sqrt(dot(m[4], m[4]));
  const auto in_plane = [&](const Point& p) { return std::abs(dot(p, m[4])) <= across; };
  const std::size_t layer = static_cast<std::size_t>(n) * n;
  for (std::size_t node = 0; node < bulges_.size(); ++node)
    if (!in_plane(bulges_[node]) || !is_within(bulges_[node] - bulges_[node % layer], slack)) return false;
  return in_plane(m[1]) && in_plane(m[2]) && in_plane(m[3]);
}

bool ElementShape::is_quadratic(const Basis& basis, const Sampling& to_three, double slack) const {
  Matrix from_three{basis.size(), 3};
  for (const double x : basis.points)
    from_three.entries.insert(from_three.entries.end(), {x * (x - 1) / 2, 1 - x * x, x * (x + 1) / 2});
  const Points fitted = along_all(from_three, along_all(to_three.values, bulges_));
  return std::ranges::equal(fitted, bulges_,
                            [&](const Point& a, const Point& b) { return is_within(a - b, slack); });
}

std::vector<Point> ElementShape::quadratic_map(const Sampling& to_three) const {
  const Matrix to_powers{3, 3, {0, 1, 0, -0.5, 0, 0.5, 0.5, -1, 0.5}};
  Points terms = bulges_.empty() ? Points() : along_all(to_powers, along_all(to_three.values, bulges_));
  terms.resize(27);
  for (int term = 0; term < 8; ++term) {
    Point& sum = terms[term % 2 + 3 * (term / 2 % 2) + 9 * (term / 4)];
    sum = sum + map_.m[term];
  }
  return terms;
}

std::vector<Tangents> ElementShape::tangents(const Sampling& sampling, int layers) const {
  const auto& [rule, values, slopes] = sampling;
  const std::size_t q = rule.size(), layer = q * q;
  std::vector<Tangents> found;
  found.reserve(layers * layer);
  for (int k = 0; k < layers; ++k)
    for (const double s : rule.points)
      for (const double r : rule.points) found.push_back(map_.tangents({r, s, rule.points[k]}));
  if (bulges_.empty()) return found;

  const auto add = [&](int axis, const Points& part) {
    for (std::size_t p = 0; p < found.size(); ++p) found[p][axis] = found[p][axis] + part[p % part.size()];
  };
  const Points rows = along(values, 1, bulges_);
  const Points of_r = along(values, q, along(slopes, 1, bulges_)), of_s = along(slopes, q, rows);
  const bool layers_differ = of_r.size() > layer;
  add(0, layers_differ ? along(values, layer, of_r) : of_r);
  add(1, layers_differ ? along(values, layer, of_s) : of_s);
  if (layers_differ) add(2, along(slopes, layer, along(values, q, rows)));
  return found;
}

double ElementShape::volume(const Sampling& sampling) const {
  const double depth = is_plane_ ? 1 : 2;
  if (bulges_.empty() && is_surely_positive(map_)) return 4 * depth * mean_jacobian(map_, sampling.rule);
  const auto& weights = sampling.rule.weights;
  const bool one_layer = is_plane_ || fits(ElementKind::Extruded);
  const int q = sampling.rule.size();
  const std::vector<Tangents> slopes = tangents(sampling, one_layer ? 1 : q);
  double sum = 0;
  for (int p = 0; p < std::ssize(slopes); ++p) {
    const double here = jacobian(slopes[p]);
    if (!(here > 0)) return std::numeric_limits<double>::quiet_NaN();
    sum += weights[p % q] * weights[p / q % q] * (one_layer ? depth : weights[p / (q * q)]) * here;
  }
  return sum;
}

}  // namespace ricci::fem
