#include <algorithm>
#include <numeric>
#include <utility>

#include "fem/barycentric.hpp"
#include "fem/dense.hpp"
#include "fem/point.hpp"
#include "lagrange/reference.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

constexpr int no_axis = -1;

void require_element(CellShape shape, int degree) {
  require_lagrange_shape(shape);
  if (degree < 0 || degree > max_lagrange_degree)
    fail("a Lagrange element's degree must be 0 to {}, not {}", max_lagrange_degree, degree);
}

/// The whole points inside an entity of a cell that is `degree` times as large, in the order of Basix.
std::vector<Point> lattice_inside(CellShape shape, const std::vector<int>& entity, int dimension,
                                  int degree) {
  const auto at = [&](int k) { return reference_cell(shape).vertices[entity[k]]; };
  std::vector<Point> points;
  const int inner = degree - 1, count = static_cast<int>(std::pow(inner, dimension));
  for (int place = 0; place < count; ++place) {
    Point point = degree * at(0);
    int total = 0;
    for (int axis = 0, rest = place; axis < dimension; ++axis, rest /= inner) {
      const int steps = 1 + rest % inner;
      point = point + steps * (at(is_simplex(shape) ? axis + 1 : 1 << axis) - at(0));
      total += steps;
    }
    if (!is_simplex(shape) || total < degree) points.push_back(point);
  }
  return points;
}

Matrix default_nodes(CellShape shape, int degree) {
  require_element(shape, degree);
  const int dimension = reference_cell(shape).dimension;
  if (degree == 0) return product_points({1.0 / (is_simplex(shape) ? dimension + 1 : 2)}, dimension);
  const std::vector<double> line = Basis::gauss_lobatto(degree + 1).points;
  Matrix nodes{0, dimension};
  for (int part = 0; part <= dimension; ++part)
    for (const std::vector<int>& entity : entities_of(shape, part))
      for (const Point& whole : lattice_inside(shape, entity, part, degree)) {
        const int i = static_cast<int>(whole[0]), j = static_cast<int>(whole[1]),
                  k = static_cast<int>(whole[2]);
        if (is_simplex(shape)) {
          const auto node = recursive_node({degree - i - j - k, i, j, k}, {true, true, true, dimension == 3});
          append_point(nodes, {node[1], node[2], node[3]});
        } else {
          append_point(nodes, 0.5 * Point{1 + line[i], 1 + line[j], 1 + line[k]});
        }
      }
  return nodes;
}

/// Bernstein's polynomials, or their slopes along an axis. They are far better conditioned than monomials.
Dense bernstein(int degree, const Matrix& points, int axis) {
  std::vector<Powers> powers;
  std::vector<long double> scales;
  for (int k = 0; k <= (points.columns == 3 ? degree : 0); ++k)
    for (int j = 0; j + k <= degree; ++j)
      for (int i = 0; i + j + k <= degree; ++i) {
        long double& scale = scales.emplace_back(std::tgamma(degree + 1.0L));
        for (const int power : powers.emplace_back(Powers{degree - i - j - k, i, j, k}))
          scale /= std::tgamma(power + 1.0L);
      }
  const auto entry = [&](std::size_t row, std::size_t m) {
    const auto [x, y, z] = point_at(points, static_cast<int>(row));
    auto at = barycentric(x, y, z);
    // A point on the slanted facet misses it by its rounding.
    if (std::abs(at[0]) < 4e-16L) at[0] = 0;
    return scales[m] * (axis == no_axis ? monomial(powers[m], at)
                                        : slope(powers[m], at, axis + 1) - slope(powers[m], at, 0));
  };
  return {static_cast<std::size_t>(points.rows), powers.size(), entry};
}

/// On [-1, 1]. If the points are symmetric but for rounding, the results are exactly so.
std::vector<long double> centred(std::span<const double> points) {
  std::vector<long double> exact, mirrored;
  bool is_symmetric = true;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const long double point = points[i], opposite = points[points.size() - 1 - i];
    exact.push_back(2 * point - 1);
    mirrored.push_back(point - opposite);
    is_symmetric &= std::abs(point + opposite - 1) < 1e-15L;
  }
  return is_symmetric ? mirrored : exact;
}

Matrix line_table(std::span<const double> line_nodes, std::span<const double> line_points, bool is_slope) {
  const std::vector<long double> nodes = centred(line_nodes), points = centred(line_points);
  const auto entry = [&](std::size_t q, std::size_t i) {
    // The factors come from the far end first, so that a mirror image rounds alike.
    const bool is_backward = std::pair(nodes[i], points[q]) > std::pair(0.0L, 0.0L);
    long double value = 1, slope = 0;
    for (std::size_t step = 0; step < nodes.size(); ++step) {
      const std::size_t k = is_backward ? step : nodes.size() - 1 - step;
      if (k == i) continue;
      slope = (slope * (points[q] - nodes[k]) + 2 * value) / (nodes[i] - nodes[k]);
      value *= (points[q] - nodes[k]) / (nodes[i] - nodes[k]);
    }
    return is_slope ? slope : value;
  };
  Matrix table{0, static_cast<int>(nodes.size())};
  if (!points.empty()) Dense(points.size(), nodes.size(), entry).append_to(table);
  return table;
}

}  // namespace

struct LagrangeElement::Data {
  CellShape shape;
  int degree;
  Matrix nodes;
  Product product;
  std::optional<Dense> from_bernstein;

  /// The values at the points, or the slopes along an axis.
  void append_table(const Matrix& points, int axis, Matrix& table) const {
    require_points(points, nodes.columns, "reference points");
    if (points.rows == 0) return;
    if (from_bernstein) return (bernstein(degree, points, axis) * *from_bernstein).append_to(table);
    std::vector<Matrix> factors;
    for (int along = 0; along < points.columns; ++along)
      factors.push_back(
          line_table(product.line, points.view().permute({1, 0})[along].to_vector<double>(), along == axis));
    const int first = std::exchange(table.rows, table.rows + points.rows);
    table.entries.resize(static_cast<std::size_t>(table.rows) * table.columns, 1);
    for (int q = 0; q < points.rows; ++q)
      for (int place = 0; place < nodes.rows; ++place)
        for (int along = 0, rest = place; along < points.columns; ++along, rest /= degree + 1)
          table(first + q, product.order[place]) *= factors[along](q, rest % (degree + 1));
  }
};

LagrangeElement::LagrangeElement(CellShape shape, int degree)
    : LagrangeElement(shape, degree, default_nodes(shape, degree)) {}

LagrangeElement::LagrangeElement(CellShape shape, int degree, Matrix nodes) {
  require_element(shape, degree);
  require_points(nodes, reference_cell(shape).dimension, "an element's nodes");
  if (nodes.rows != node_count(shape, degree))
    fail("a {} of degree {} has {} nodes, not {}", name_of(shape), degree, node_count(shape, degree),
         nodes.rows);
  Data data{shape, degree, std::move(nodes)};
  if (is_simplex(shape)) {
    data.from_bernstein = bernstein(degree, data.nodes, no_axis).inverse();
    for (const auto& row : data.from_bernstein->rows)
      if (!std::ranges::all_of(row, [](long double entry) { return std::abs(entry) < 1e12L; }))
        fail("these nodes do not determine a polynomial of degree {} on a {}", degree, name_of(shape));
  } else if (const auto product = as_product(data.nodes)) {
    data.product = *product;
  } else {
    fail("the nodes of a {} must be all the products of one set of points", name_of(shape));
  }
  data_ = std::make_shared<const Data>(std::move(data));
}

CellShape LagrangeElement::shape() const { return data_->shape; }
int LagrangeElement::degree() const { return data_->degree; }
const Matrix& LagrangeElement::nodes() const { return data_->nodes; }
const std::vector<double>& LagrangeElement::line_nodes() const { return data_->product.line; }
const std::vector<int>& LagrangeElement::product_order() const { return data_->product.order; }

std::vector<int> LagrangeElement::facet_nodes(int facet) const {
  const ReferenceFacets facets(shape());
  if (facet < 0 || facet >= facets.size()) fail("a {} has no facet {}", name_of(shape()), facet);
  const Point normal = point_at(facets.normals, facet);
  const Point corner = reference_cell(shape()).vertices[facets.vertices[facet][0]];
  std::vector<int> found;
  for (int i = 0; i < size(); ++i)
    if (std::abs(dot(normal, point_at(nodes(), i) - corner)) < reference_tolerance) found.push_back(i);
  return found;
}

Matrix LagrangeElement::values(const Matrix& points) const {
  Matrix table{0, size()};
  data_->append_table(points, no_axis, table);
  return table;
}

Matrix LagrangeElement::gradients(const Matrix& points) const {
  Matrix table{0, size()};
  for (int axis = 0; axis < dimension(); ++axis) data_->append_table(points, axis, table);
  return table;
}

Matrix LagrangeElement::line_values(std::span<const double> points) const {
  if (!is_product()) fail("an element on a {} has no factors", name_of(shape()));
  return line_table(line_nodes(), points, false);
}

Matrix LagrangeElement::line_slopes(std::span<const double> points) const {
  if (!is_product()) fail("an element on a {} has no factors", name_of(shape()));
  return line_table(line_nodes(), points, true);
}

bool LagrangeElement::operator==(const LagrangeElement& other) const {
  return shape() == other.shape() &&
         std::ranges::equal(nodes().entries, other.nodes().entries,
                            [](double a, double b) { return std::abs(a - b) < 1e-14; });
}

}  // namespace ricci::fem
