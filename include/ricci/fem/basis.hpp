// Lagrange bases on the interval [-1, 1].
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ricci/view.hpp"

namespace ricci::fem {

/// The highest polynomial order of an element.
inline constexpr int max_order = 63;

/// A small dense matrix, its last index fastest.
struct Matrix {
  int rows = 0;
  int columns = 0;
  std::vector<double> entries;

  double operator()(int row, int column) const { return entries[row * columns + column]; }
  double& operator()(int row, int column) { return entries[row * columns + column]; }
  View view() const { return {entries, {rows, columns}}; }
};

/// The polynomials that interpolate at the points of a quadrature rule.
///
/// Whatever symmetry the tables have in exact arithmetic, they have bit for bit, and their zeros are exact.
/// The compiler relies on that to halve the multiplications by a `const` table.
struct Basis {
  std::vector<double> points;  ///< in increasing order
  std::vector<double> weights;
  Matrix derivative;  ///< entry (i, l) is the slope of polynomial l at point i

  /// Gauss-Lobatto-Legendre points, which include both ends: order + 1 of them for an element.
  static Basis gauss_lobatto(int count);
  /// Gauss-Legendre points.
  static Basis gauss(int count);

  int size() const { return static_cast<int>(points.size()); }
  /// Entry (i, l) is the value of polynomial l at `targets[i]`.
  Matrix interpolation_to(std::span<const double> targets) const;
};

}  // namespace ricci::fem
