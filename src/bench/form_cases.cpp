#include "bench/form_cases.hpp"

#include <cmath>
#include <map>

namespace ricci::bench {
namespace {

using fem::Tensor;
using Kind = FormCase::Kind;

/// Lamé's constants.
constexpr double mu = 1, lambda = 0.001;

fem::TestFactors integrand(Kind kind, const fem::AtPoint& at) {
  switch (kind) {
    case Kind::Mass: return {.value = at.u.value};
    case Kind::Laplace: return {.gradient = at.u.gradient};
    case Kind::Helmholtz: return {-at.u.value, at.u.gradient};
    case Kind::Elasticity: return {.gradient = sym(at.u.gradient)};
    default: break;
  }
  const Tensor identity = Tensor::identity(static_cast<int>(at.x.shape()[0]));
  const Tensor deformation = identity + at.u.gradient;
  // Twice the strain, of which the stress needs only one triangle.
  const Tensor stretch = transpose(deformation) * deformation - identity;
  const auto entry = [&](int i, int j) { return stretch[std::min(i, j)][std::max(i, j)].entries()[0]; };
  std::vector<Lazy> entries;
  for (int i = 0; i < identity.shape()[0]; ++i)
    for (int j = 0; j < identity.shape()[0]; ++j) entries.push_back(entry(i, j));
  const Tensor strain(identity.shape(), entries);
  return {.gradient =
              deformation * (at.constants[1] / 2 * trace(strain) * identity + at.constants[0] * strain)};
}

/// The dimension of the polynomials of a degree.
double polynomials(int dimension, int degree) {
  double count = 1;
  for (int k = 1; k <= dimension; ++k) count = count * (degree + k) / k;
  return count;
}

/// Of the study's rule of an even degree: the fewest known, but for tetrahedra beyond degree 12.
double published_points(int dimension, int degree) {
  static const std::map<int, int> triangle{{0, 1},   {2, 3},   {4, 6},   {6, 12},  {8, 16},   {10, 25},
                                           {12, 33}, {14, 42}, {16, 55}, {20, 79}, {24, 112}, {28, 150}},
      tetrahedron{{0, 1}, {2, 4}, {4, 11}, {6, 23}, {8, 44}, {10, 74}, {12, 122}};
  const std::map<int, int>& known = dimension == 2 ? triangle : tetrahedron;
  return known.contains(degree) ? known.at(degree) : std::pow(degree / 2 + 1, dimension);
}

/// The study's counts for one cell, by form and degree.
// clang-format off
constexpr double triangle_flops[5][8] = {
    {47, 164, 512, 1000, 2158, 3770, 6140, 10018},
    {42, 202, 583, 1633, 2941, 5988, 10012, 15763},
    {86, 541, 1645, 3149, 6713, 11629, 18829, 30593},
    {87, 440, 1247, 3437, 6113, 12342, 20510, 32147},
    {185, 1712, 6078, 16481, 35379, 64083, 112350, 182864}};
constexpr double tetrahedron_flops[5][6] = {
    {96, 486, 1910, 6272, 16748, 41260},
    {115, 670, 3068, 10496, 31118, 77162},
    {194, 2199, 8219, 26234, 68948, 168292},
    {290, 2119, 9677, 32585, 95543, 235235},
    {580, 10780, 66715, 283705, 2521666, 6616456}};
// clang-format on

/// Rows and columns beyond the dimension are 0.
using Square = std::array<std::array<double, 3>, 3>;

Square square_of(const auto& entry) {
  Square result{};
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) result[i][j] = entry(i, j);
  return result;
}

Square operator*(const Square& a, const Square& b) {
  return square_of([&](int i, int j) { return a[i][0] * b[0][j] + a[i][1] * b[1][j] + a[i][2] * b[2][j]; });
}

Square flipped(const Square& a) {
  return square_of([&](int i, int j) { return a[j][i]; });
}

/// What multiplies the test function's gradient, from the gradients of u and du.
Square flux_of(Kind kind, const Square& gradient, const Square& change) {
  if (kind == Kind::Mass) return {};
  if (kind == Kind::Elasticity)
    return square_of([&](int i, int j) { return (change[i][j] + change[j][i]) / 2; });
  if (kind != Kind::Hyperelasticity) return change;
  const auto stress = [](const Square& strain) {
    return square_of([&](int i, int j) {
      return (i == j) * lambda * (strain[0][0] + strain[1][1] + strain[2][2]) +
             mu * (strain[i][j] + strain[j][i]);
    });
  };
  const Square deformation = square_of([&](int i, int j) { return (i == j) + gradient[i][j]; });
  const Square squared = flipped(deformation) * deformation;
  const Square first =
      change * stress(square_of([&](int i, int j) { return (squared[i][j] - (i == j)) / 2; }));
  const Square second = deformation * stress(flipped(deformation) * change);
  return square_of([&](int i, int j) { return first[i][j] + second[i][j]; });
}

struct AffineMap {
  Square inverse;
  double volume_ratio = 0;
};

AffineMap map_of(const fem::LagrangeMesh& mesh, std::int64_t cell) {
  const int d = mesh.dimension();
  const auto at = [&](int vertex, int axis) {
    return mesh.coordinates()
        .data<const double>()[mesh.cells().data<const std::int32_t>()[cell * (d + 1) + vertex] * d + axis];
  };
  const Square J = square_of([&](int i, int j) { return i < d && j < d ? at(j + 1, i) - at(0, i) : i == j; });
  const Square minors = square_of([&](int i, int j) {
    return J[(i + 1) % 3][(j + 1) % 3] * J[(i + 2) % 3][(j + 2) % 3] -
           J[(i + 1) % 3][(j + 2) % 3] * J[(i + 2) % 3][(j + 1) % 3];
  });
  const double determinant = (J * flipped(minors))[0][0];
  return {square_of([&](int i, int j) { return minors[j][i] / determinant; }), std::abs(determinant)};
}

}  // namespace

int FormCase::quadrature_degree() const {
  return kind == Kind::Mass || kind == Kind::Helmholtz ? 2 * degree : (is_linear() ? 2 : 4) * (degree - 1);
}

fem::FormDescription FormCase::description(const fem::LagrangeSpace& space) const {
  const fem::Field field(space, components());
  return {.test = field,
          .unknown = field,
          .constants = is_linear() ? 0 : 2,
          .integrals = {{.integrand = [kind = kind](const fem::AtPoint& at) { return integrand(kind, at); },
                         .degree = quadrature_degree()}}};
}

fem::FormData FormCase::data() const {
  return {.constants = is_linear() ? std::vector<double>{} : std::vector{mu, lambda}};
}

// Each vector and each vertex moves once, and so does one index for each node of a cell. Slopes are
// polynomials of one degree less, with m coefficients. Where the form is linear, those serve as points.
Cost FormCase::cost(double dofs, double vertices) const {
  const double d = dimension, n = polynomials(dimension, degree), m = polynomials(dimension, degree - 1);
  const double geometry = dimension == 2 ? 12 : 45, to_slopes = 2 * d * m * n;
  const double mass = 2 * n * n + n,
               laplace = std::min(2 * to_slopes + 2 * d * d * m, d * (d + 1) * (n * n + n));
  double flops = kind == Kind::Mass ? mass : kind == Kind::Laplace ? laplace : mass + laplace;
  if (kind == Kind::Elasticity) flops = 2 * d * to_slopes + 4 * d * d * d * m;
  if (!is_linear()) {
    // On the fewest known points, or on a collapsed cube with factorised sums.
    const double q = std::min<double>(published_points(dimension, quadrature_degree()),
                                      fem::QuadratureRule::of_degree(shape(), quadrature_degree()).size()),
                 k = 2 * degree - 1, pointwise = 12 * d * d * d;
    double factorised = 0;
    for (int axes = 1; axes <= dimension; ++axes)
      factorised += 2 * polynomials(dimension + 1 - axes, degree - 1) * std::pow(k, axes);
    flops = 3 * d * to_slopes +
            std::min(q * (6 * d * d * m + pointwise), 3 * d * d * factorised + std::pow(k, d) * pointwise);
  }
  return {8 * ((is_linear() ? 2 : 3) * components() * dofs + d * vertices) + 4 * n, geometry + flops};
}

// It reads the result too, and the vertices have indices of their own. Its tables come from shared memory, at
// 29.7 bytes for 30 flops.
std::optional<Cost> FormCase::published_cost(double dofs, double vertices) const {
  if (degree > highest_published(dimension)) return std::nullopt;
  const int tables = kind == Kind::Mass ? 1 : kind == Kind::Helmholtz ? dimension + 1 : dimension;
  const bool has_tables = degree > 1 || (kind == Kind::Mass && dimension == 3);
  const double table_bytes = has_tables * 16 * tables * published_points(dimension, quadrature_degree()) *
                             polynomials(dimension, degree);
  const auto form = static_cast<std::size_t>(kind);
  return Cost{
      cost(dofs, vertices).bytes + 8 * components() * dofs + (degree > 1 ? 4 * (dimension + 1) : 0),
      std::max(dimension == 2 ? triangle_flops[form][degree - 1] : tetrahedron_flops[form][degree - 1],
               table_bytes * 30 / 29.7)};
}

std::vector<double> FormCase::expected(const fem::LagrangeSpace& space, std::span<const double> u,
                                       std::span<const double> du,
                                       const std::vector<std::int32_t>& dofs) const {
  const auto rule = fem::QuadratureRule::of_degree(shape(), quadrature_degree() + 2);
  const fem::Matrix values = space.element().values(rule.points),
                    slopes = space.element().gradients(rule.points);
  const int nodes = values.columns, count = components();
  const double mass = kind == Kind::Mass ? 1 : kind == Kind::Helmholtz ? -1 : 0;
  std::vector<bool> is_wanted(space.size());
  for (const std::int32_t dof : dofs) is_wanted[dof] = true;
  std::map<std::int32_t, std::array<double, 3>> sums;

  for (std::int64_t cell = 0; cell < space.mesh().size(); ++cell) {
    const std::span<const std::int32_t> own(space.dofs().data<const std::int32_t>() + cell * nodes, nodes);
    if (std::ranges::none_of(own, [&](std::int32_t dof) { return is_wanted[dof]; })) continue;
    const AffineMap map = map_of(space.mesh(), cell);
    std::vector<std::array<double, 3>> local(nodes);
    for (int q = 0; q < rule.size(); ++q) {
      Square gradient{}, change{};
      double value = 0;
      for (int i = 0; i < nodes; ++i) {
        value += values(q, i) * du[own[i]];
        for (int c = 0; c < count; ++c)
          for (int a = 0; a < dimension; ++a) {
            if (!is_linear()) gradient[c][a] += slopes(a * rule.size() + q, i) * u[own[i] * count + c];
            change[c][a] += slopes(a * rule.size() + q, i) * du[own[i] * count + c];
          }
      }
      const Square flux = flux_of(kind, gradient * map.inverse, change * map.inverse) * flipped(map.inverse);
      for (int i = 0; i < nodes; ++i)
        for (int c = 0; c < count; ++c) {
          double term = mass * value * values(q, i);
          for (int a = 0; a < dimension; ++a) term += flux[c][a] * slopes(a * rule.size() + q, i);
          local[i][c] += rule.weights[q] * map.volume_ratio * term;
        }
    }
    for (int i = 0; i < nodes; ++i)
      for (int c = 0; c < count; ++c) sums[own[i]][c] += local[i][c];
  }
  std::vector<double> result;
  for (const std::int32_t dof : dofs)
    result.insert(result.end(), sums[dof].begin(), sums[dof].begin() + count);
  return result;
}

}  // namespace ricci::bench
