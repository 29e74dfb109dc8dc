// Nektar++'s modified bases, with its points, weights and order of modes.
#pragma once

#include "ricci/fem/mixed_mesh.hpp"

namespace ricci::fem {

inline constexpr int max_modes = 16;

/// Both kinds run from -1 to 1. A triangle, tetrahedron, prism or pyramid is a box in its collapsed
/// coordinates.
enum class CellCoordinates : std::uint8_t { Cartesian, Collapsed };

/// The axes are those of the ReferenceCell, except that a prism's are its y, z and x.
struct ModalBasis {
  /// `modes` counts those along an edge. `points` counts the Gauss-Lobatto points of an axis, by default
  /// modes + 1; an axis that collapses others has one Gauss-Radau point fewer.
  ModalBasis(CellShape shape, int modes, int points = 0);

  CellShape shape;
  int modes;
  std::vector<std::array<int, 3>> indices;  ///< (p, q, r) of each mode
  /// One for each axis. Their weights hold the Jacobian of the collapse.
  std::vector<Basis> rules;
  /// Of the whole rule, with axis 0 fastest. The weights are for the Cartesian coordinates, and the points
  /// lie in the ReferenceCell.
  std::vector<double> weights;
  std::vector<Point> points;

  int dimension() const { return static_cast<int>(rules.size()); }
  int size() const { return static_cast<int>(indices.size()); }
  int point_count() const { return static_cast<int>(points.size()); }

  /// Entry (m, i) is mode m at point i.
  Matrix values() const;
  /// The same at any points of the ReferenceCell.
  Matrix values_at(std::span<const Point> targets) const;
  /// The derivatives of the polynomials that interpolate each row of `f` at the points.
  Matrix derivative(const Matrix& f, int axis, CellCoordinates coordinates) const;
};

}  // namespace ricci::fem
