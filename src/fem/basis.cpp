#include "ricci/fem/basis.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Tables are computed with extra digits, and rounded once.
using Wide = long double;

constexpr int max_points = 2 * (max_order + 1);
constexpr Wide pi = std::numbers::pi_v<Wide>;

/// The Legendre polynomial of a degree at one point, and that of the degree below.
struct Legendre {
  Legendre(int degree, Wide x) : value(x) {
    for (int k = 2; k <= degree; ++k)
      below = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * below) / k);
  }
  Wide below = 1;
  Wide value;
};

/// Newton's method for `count` roots that lie symmetrically about zero.
template <class Guess, class Step>
std::vector<Wide> symmetric_roots(int count, Guess guess, Step step) {
  constexpr int iterations = 12;  // convergence is quadratic from the first
  std::vector<Wide> roots(count);
  for (int i = 0; i < count / 2; ++i) {
    Wide x = guess(i);
    for (int iteration = 0; iteration < iterations; ++iteration) x -= step(x);
    roots[i] = x;
    roots[count - 1 - i] = -x;
  }
  return roots;
}

/// The product of x - points[k] over every k but `skipped`.
template <class Points>
Wide node_product(const Points& points, int skipped, Wide x) {
  Wide product = 1;
  for (int k = 0; k < std::ssize(points); ++k)
    if (k != skipped) product *= x - points[k];
  return product;
}

template <class Function>
Matrix tabulate(int rows, int columns, Function entry) {
  Matrix matrix{rows, columns};
  for (int i = 0; i < rows; ++i)
    for (int l = 0; l < columns; ++l) matrix.entries.push_back(static_cast<double>(entry(i, l)));
  return matrix;
}

/// Makes a half turn of the matrix multiply it by exactly `sign`.
void impose_symmetry(Matrix& matrix, double sign) {
  auto& entries = matrix.entries;
  for (std::size_t front = 0; 2 * front < entries.size(); ++front) {
    const std::size_t back = entries.size() - 1 - front;
    entries[back] = front == back && sign < 0 ? 0 : sign * entries[front];
  }
}

bool is_symmetric(std::span<const double> points) {
  return std::equal(points.begin(), points.end(), points.rbegin(),
                    [](double a, double b) { return a == -b; });
}

template <class Weight, class Diagonal>
Basis basis_at(const std::vector<Wide>& x, Weight weight, Diagonal diagonal) {
  const int count = static_cast<int>(x.size());
  Basis basis;
  for (const Wide point : x) {
    basis.points.push_back(static_cast<double>(point));
    basis.weights.push_back(static_cast<double>(weight(std::abs(point))));
  }
  basis.derivative = tabulate(count, count, [&](int i, int l) {
    return i == l ? diagonal(x[i]) : node_product(x, i, x[i]) / node_product(x, l, x[l]) / (x[i] - x[l]);
  });
  impose_symmetry(basis.derivative, -1);
  return basis;
}

void require_count(int count, int least, std::string_view rule) {
  if (count < least || count > max_points)
    fail("a {} rule has {} to {} points, not {}", rule, least, max_points, count);
}

}  // namespace

Basis Basis::gauss_lobatto(int count) {
  require_count(count, 2, "Gauss-Lobatto");
  const int degree = count - 1;
  const auto points = symmetric_roots(
      count, [&](int i) { return -std::cos(pi * i / degree); },
      [&](Wide x) {
        const Legendre p(degree, x);
        return (x * p.value - p.below) / (count * p.value);
      });
  return basis_at(
      points, [&](Wide x) { return 2 / (degree * count * std::pow(Legendre(degree, x).value, 2)); },
      [&](Wide x) { return std::abs(x) == 1 ? x * degree * count / 4 : 0; });
}

Basis Basis::gauss(int count) {
  require_count(count, 1, "Gauss");
  const auto slope = [&](Wide x) {
    const Legendre p(count, x);
    return count * (p.below - x * p.value) / (1 - x * x);
  };
  const auto points = symmetric_roots(
      count, [&](int i) { return -std::cos(pi * (i + 0.75L) / (count + 0.5L)); },
      [&](Wide x) { return Legendre(count, x).value / slope(x); });
  return basis_at(
      points, [&](Wide x) { return 2 / ((1 - x * x) * std::pow(slope(x), 2)); },
      [](Wide x) { return x / (1 - x * x); });
}

Matrix Basis::interpolation_to(std::span<const double> targets) const {
  Matrix matrix = tabulate(static_cast<int>(targets.size()), size(), [&](int i, int l) {
    return node_product(points, l, targets[i]) / node_product(points, l, points[l]);
  });
  if (is_symmetric(points) && is_symmetric(targets)) impose_symmetry(matrix, 1);
  return matrix;
}

}  // namespace ricci::fem
