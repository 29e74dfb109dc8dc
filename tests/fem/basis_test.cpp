#include "fem/common.hpp"

namespace ricci::fem {
namespace {

Values powers(const Values& points, int degree, double scale = 1) {
  Values values;
  for (const double x : points) values.push_back(scale * std::pow(x, degree));
  return values;
}

Values times(const Matrix& matrix, const Values& values) {
  Values product(matrix.rows);
  for (int i = 0; i < matrix.rows; ++i)
    for (int l = 0; l < matrix.columns; ++l) product[i] += matrix(i, l) * values[l];
  return product;
}

Values reversed(Values values, double sign) {
  std::ranges::reverse(values);
  for (double& value : values) value *= sign;
  return values;
}

void expect_exact_integrals(const Basis& basis, int highest) {
  for (int degree = 0; degree <= highest; ++degree)
    EXPECT_NEAR(times({1, basis.size(), basis.weights}, powers(basis.points, degree))[0],
                degree % 2 == 0 ? 2.0 / (degree + 1) : 0, 1e-15)
        << basis.size() << " points, degree " << degree;
}

TEST(Basis, QuadratureIsExactToItsDegree) {
  for (int n = 2; n <= 21; ++n) {
    expect_exact_integrals(Basis::gauss_lobatto(n), 2 * n - 3);
    expect_exact_integrals(Basis::gauss(n - 1), 2 * n - 3);
  }
  expect_exact_integrals(Basis::gauss_lobatto(max_order + 1), 2 * max_order - 1);
}

TEST(Basis, DifferentiatesAndInterpolatesPolynomialsExactly) {
  const Values targets{-1, -0.3, 0.1, 0.95};
  for (int n = 2; n <= 21; ++n)
    for (const Basis& basis : {Basis::gauss_lobatto(n), Basis::gauss(n)})
      for (int degree = 1; degree < n; ++degree) {
        const Values values = powers(basis.points, degree);
        EXPECT_THAT(times(basis.derivative, values),
                    close_to(powers(basis.points, degree - 1, degree), n * n * 1e-15));
        EXPECT_THAT(times(basis.interpolation_to(targets), values), close_to(powers(targets, degree), 2e-15));
      }
}

TEST(Basis, SymmetriesAndZerosAreExact) {
  for (int n = 2; n <= 21; ++n) {
    const Basis lobatto = Basis::gauss_lobatto(n), gauss = Basis::gauss(3 * n / 2);
    for (const Basis& basis : {lobatto, gauss}) {
      EXPECT_EQ(basis.points, reversed(basis.points, -1));
      EXPECT_EQ(basis.weights, reversed(basis.weights, 1));
      EXPECT_EQ(basis.derivative.entries, reversed(basis.derivative.entries, -1));
    }
    const Matrix up = lobatto.interpolation_to(gauss.points), same = lobatto.interpolation_to(lobatto.points);
    EXPECT_EQ(up.entries, reversed(up.entries, 1));
    EXPECT_EQ(std::ranges::count(same.entries, 0), n * n - n);
    EXPECT_EQ(lobatto.points.back(), 1);
    for (int i = 1; i < n - 1; ++i) EXPECT_EQ(lobatto.derivative(i, i), 0);
  }
}

TEST(Basis, RefusesAbsurdCounts) {
  EXPECT_REFUSED(Basis::gauss_lobatto(1), "not 1");
  EXPECT_REFUSED(Basis::gauss(100000), "not 100000");
}

}  // namespace
}  // namespace ricci::fem
