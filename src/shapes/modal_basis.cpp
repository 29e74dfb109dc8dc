#include <cmath>
#include <utility>

#include "fem/jacobi.hpp"
#include "shapes/collapse.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using enum CellShape;

/// Tables are computed with extra digits, and rounded once.
using Wide = long double;

/// For the weight ((1 - z) / 2)^alpha, with a point at -1.
Basis gauss_radau(int count, int alpha) {
  const int degree = count - 1;
  std::vector<Wide> z = jacobi_zeros(degree, alpha, 1);
  z.insert(z.begin(), -1);

  Basis rule{.derivative = {count, count}};
  for (int i = 0; i < count; ++i) {
    rule.points.push_back(static_cast<double>(z[i]));
    rule.weights.push_back(static_cast<double>(
        (1 - z[i]) / (count * (count + alpha) * std::pow(jacobi(degree, alpha, 0, z[i]), 2))));
    for (int l = 0; l < count; ++l) {
      Wide slope = i == l ? 0 : 1 / (z[l] - z[i]);
      for (int k = 0; k < count; ++k)
        if (k != i && k != l)
          slope = i == l ? slope + 1 / (z[i] - z[k]) : slope * (z[i] - z[k]) / (z[l] - z[k]);
      rule.derivative.entries.push_back(static_cast<double>(slope));
    }
  }
  return rule;
}

/// A factor of a mode: function `index` of those that follow a factor which narrows with the power `power`.
struct Factor {
  Wide operator()(Wide z) const {
    const Wide m = (1 - z) / 2, s = (1 + z) / 2;
    if (power == 0) return index == 0 ? m : index == 1 ? s : m * s * jacobi(index - 2, 1, 1, z);
    return std::pow(m, power) * (index == 0 ? 1 : s * jacobi(index - 1, alpha, 1, z));
  }
  int index, power = 0, alpha = 2 * power - 1;
};

Factor factor_of(CellShape shape, int axis, const ModeIndex& mode) {
  const auto [p, q, r] = mode;
  if (collapse_count(shape, axis) == 0) return {mode[axis]};
  if (axis == 1) return {q, p};
  if (shape == Prism) return {r, p};
  if (shape == Tetrahedron) return {r, p + q};
  return std::min(p, q) < 2 ? Factor{r, std::max(p, q)} : Factor{r, p + q - 2, 2 * p + 2 * q - 3};
}

/// Whether the mode belongs to the vertex or edge in which this axis collapses.
bool is_constant_along(CellShape shape, int axis, const ModeIndex& mode) {
  for (int rising = axis + 1; rising < 3; ++rising)
    if (collapses(shape, rising, axis) && mode[rising] == 1 && factor_of(shape, rising, mode).power == 0)
      return true;
  return false;
}

std::vector<ModeIndex> indices_of(CellShape shape, int n) {
  const int dimension = reference_cell(shape).dimension;
  const bool is_box = collapse_count(shape, dimension - 1) == 0;
  const auto end = [&](int axis, int p, int q) {
    if (axis >= dimension) return 1;
    if (shape == Pyramid && axis == 2) return n - std::max(p, q);
    return n - (collapses(shape, axis, 0) ? p : 0) - (collapses(shape, axis, 1) ? q : 0);
  };
  std::vector<ModeIndex> indices;
  for (int p = 0; p < n; ++p)
    for (int q = 0; q < end(1, p, 0); ++q)
      for (int r = 0; r < end(2, p, q); ++r) indices.push_back({p, q, r});
  if (is_box)
    for (ModeIndex& mode : indices) std::reverse(mode.begin(), mode.begin() + dimension);
  return indices;
}

/// A mode's factor along one axis.
double mode_factor(CellShape shape, int axis, const ModeIndex& mode, double z) {
  return is_constant_along(shape, axis, mode) ? 1 : static_cast<double>(factor_of(shape, axis, mode)(z));
}

}  // namespace

bool collapses(CellShape shape, int rising, int narrow) {
  if (narrow >= rising) return false;
  return shape == Tetrahedron || (shape == Triangle && rising == 1) || (shape == Pyramid && rising == 2) ||
         (shape == Prism && rising == 2 && narrow == 0);
}

int collapse_count(CellShape shape, int rising) {
  return static_cast<int>(collapses(shape, rising, 0)) + static_cast<int>(collapses(shape, rising, 1));
}

int reference_axis(CellShape shape, int axis) { return shape == Prism ? (axis + 1) % 3 : axis; }

Point collapsed_point(const ModalBasis& basis, int point) {
  Point z{};
  for (int axis = 0; axis < basis.dimension(); point /= basis.rules[axis++].size())
    z[axis] = basis.rules[axis].points[point % basis.rules[axis].size()];
  return z;
}

std::array<Point, 3> chain_at(CellShape shape, const Point& collapsed) {
  std::array<Point, 3> chain{};
  for (int b = 0; b < 3; ++b) {
    chain[b][b] = 1;
    for (int a = b + 1; a < 3; ++a)
      if (collapses(shape, a, b)) chain[b][b] *= 2 / (1 - collapsed[a]);
    for (int a = b + 1; a < 3; ++a)
      if (collapses(shape, a, b)) chain[a][b] = chain[b][b] * (1 + collapsed[b]) / 2;
  }
  return chain;
}

Matrix axis_table(CellShape shape, int modes, int axis, std::span<const double> z) {
  std::vector<Factor> factors;
  if (collapse_count(shape, axis) == 0)
    for (int p = 0; p < modes; ++p) factors.push_back({p});
  else
    for (const ModeIndex& mode : indices_of(shape == Pyramid ? Pyramid : Triangle, modes))
      factors.push_back(shape == Pyramid ? factor_of(Pyramid, 2, mode) : factor_of(Triangle, 1, mode));
  Matrix table{static_cast<int>(factors.size()), static_cast<int>(z.size())};
  for (const Factor& factor : factors)
    for (const double point : z) table.entries.push_back(static_cast<double>(factor(point)));
  return table;
}

ModalBasis::ModalBasis(CellShape cell_shape, int mode_count, int lobatto_count)
    : shape(cell_shape), modes(mode_count) {
  if (modes < 2 || modes > max_modes)
    fail("a basis has 2 to {} modes along an edge, not {}", max_modes, modes);
  if (lobatto_count == 0) lobatto_count = modes + 1;
  if (lobatto_count <= modes || lobatto_count > 2 * modes)
    fail("{} modes take {} to {} points along an axis, not {}", modes, modes + 1, 2 * modes, lobatto_count);
  indices = indices_of(shape, modes);
  weights = {1};
  for (int axis = 0; axis < reference_cell(shape).dimension; ++axis) {
    const int alpha = collapse_count(shape, axis);
    rules.push_back(alpha == 0 ? Basis::gauss_lobatto(lobatto_count) : gauss_radau(lobatto_count - 1, alpha));
    const std::vector<double> faster = std::exchange(weights, {});
    for (const double weight : rules.back().weights)
      for (const double other : faster) weights.push_back(weight * other);
  }
  for (int point = 0; point < std::ssize(weights); ++point) {
    const Point z = collapsed_point(*this, point);
    const auto chain = chain_at(shape, z);
    Point& place = points.emplace_back();
    for (int axis = 0; axis < dimension(); ++axis)
      place[reference_axis(shape, axis)] = (1 + z[axis]) / 2 / chain[axis][axis];
  }
}

Matrix ModalBasis::values() const {
  Matrix table{size(), point_count()};
  for (const ModeIndex& mode : indices) {
    std::vector<double> row{1};
    for (int axis = 0; axis < dimension(); ++axis) {
      const std::vector<double> faster = std::exchange(row, {});
      for (const double z : rules[axis].points)
        for (const double factor = mode_factor(shape, axis, mode, z); const double other : faster)
          row.push_back(factor * other);
    }
    table.entries.insert(table.entries.end(), row.begin(), row.end());
  }
  return table;
}

Matrix ModalBasis::values_at(std::span<const Point> targets) const {
  Matrix table{size(), static_cast<int>(targets.size()), std::vector<double>(size() * targets.size(), 1)};
  for (int i = 0; i < table.columns; ++i)
    for (int axis = 0; axis < dimension(); ++axis) {
      double width = 1;
      for (int rising = axis + 1; rising < dimension(); ++rising)
        if (collapses(shape, rising, axis)) width -= targets[i][reference_axis(shape, rising)];
      const double z = width > 0 ? 2 * targets[i][reference_axis(shape, axis)] / width - 1 : -1;
      for (int m = 0; m < size(); ++m) table(m, i) *= mode_factor(shape, axis, indices[m], z);
    }
  return table;
}

Matrix ModalBasis::derivative(const Matrix& f, int axis, CellCoordinates coordinates) const {
  if (axis < 0 || axis >= dimension()) fail("a {} has no axis {}", name_of(shape), axis);
  if (f.columns != point_count())
    fail("the basis has {} points, but the rows have {}", point_count(), f.columns);
  Matrix slopes{f.rows, f.columns, std::vector<double>(f.entries.size())};
  for (int point = 0; point < point_count(); ++point) {
    const Point chain = chain_at(shape, collapsed_point(*this, point))[axis];
    for (int along = 0, stride = 1; along <= axis; stride *= rules[along++].size()) {
      const double scale = coordinates == CellCoordinates::Cartesian ? chain[along] : along == axis ? 1 : 0;
      const int count = rules[along].size(), i = point / stride % count;
      for (int row = 0; scale != 0 && row < f.rows; ++row)
        for (int l = 0; l < count; ++l)
          slopes(row, point) += scale * rules[along].derivative(i, l) * f(row, point + (l - i) * stride);
    }
  }
  return slopes;
}

}  // namespace ricci::fem
