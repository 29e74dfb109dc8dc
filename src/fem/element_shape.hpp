// The map that one element's nodes interpolate.
#pragma once

#include <span>
#include <vector>

#include "fem/element_map.hpp"
#include "ricci/fem/geometry.hpp"

namespace ricci::fem {

/// The tables that take values at the nodes along one axis to the points of a rule.
struct Sampling {
  Sampling(const Basis& nodes, const Basis& points);

  Basis rule;
  Matrix values;
  Matrix slopes;
};

/// A trilinear map, and how far each node lies from it. A plane element is given the depth vector (0, 0, 1),
/// so that one layer of weight 1 measures its area.
class ElementShape {
 public:
  ElementShape() = default;
  /// A straight element.
  ElementShape(const std::array<Point, 8>& corners, int dimension);
  /// From n^3 nodes, or n^2.
  ElementShape(std::span<const Point> nodes, const Basis& basis);

  /// Finds the kinds that reproduce it to `tolerance` times its largest coordinate, and forgets what is only
  /// rounding. `to_three` samples the nodes at -1, 0 and 1.
  void classify(const Basis& basis, const Sampling& to_three, double tolerance);
  bool fits(ElementKind kind) const { return (kinds_ >> static_cast<int>(kind) & 1) != 0; }

  const TrilinearMap& map() const { return map_; }
  /// Entry 9 c + 3 b + a is the coefficient of t^c s^b r^a.
  std::vector<Point> quadratic_map(const Sampling& to_three) const;
  /// At the points of a rule, r fastest: in all its layers, or in the first alone.
  std::vector<Tangents> tangents(const Sampling& sampling, int layers) const;
  /// By a symmetric rule; NaN unless the Jacobian is positive at all its points.
  double volume(const Sampling& sampling) const;

 private:
  bool is_extruded(int n, double slack) const;
  bool is_quadratic(const Basis& basis, const Sampling& to_three, double slack) const;

  TrilinearMap map_{{}};
  /// None if it is straight, and one layer if all layers have the same.
  std::vector<Point> bulges_;
  double largest_coordinate_ = 0;
  bool is_plane_ = false;
  unsigned kinds_ = 0;
};

}  // namespace ricci::fem
