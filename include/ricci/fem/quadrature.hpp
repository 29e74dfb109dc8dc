// Integrals of expressions over a mesh, or over some of its boundary.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ricci/fem/expression.hpp"
#include "ricci/fem/space.hpp"

namespace ricci::fem {

/// How far a function is from an exact one, over all components. Each is relative to the same norm of the
/// exact one, unless that is 0.
struct Distance {
  double l2 = 0;
  double maximum = 0;  ///< over the points of quadrature
};

/// A rule on each element, or on each of some facets, which follows their curves. Expressions run on the
/// device, and one that is not finite at a point is an Error. Sums are taken in a fixed order, and over all
/// ranks: whatever takes an expression is collective.
class Quadrature {
 public:
  /// Over all elements. `gauss_points` is as in a Form: with 0 the nodes themselves serve.
  Quadrature(const Space& space, Device device, int gauss_points = 0);
  /// Over facets, where expressions may use the normal.
  Quadrature(const Space& space, Device device, std::span<const ZoneFacet> facets, int gauss_points = 0);

  // Arrays are on the device, and have a leading axis if the expression has several components.

  /// The values at the points: [E,q,q,q] or [E,1,q,q], as a Form takes them, or [F,q,q] or [F,1,q] on facets.
  Array sample(const Expression& f) const;
  /// The integral of f times each function of the basis: a vector.
  Array load(const Expression& f) const;
  /// One for each component.
  std::vector<double> integral(const Expression& f) const;
  /// From the vector u, on any device, to `exact`, which may have one component for all of u's.
  Distance distance(const View& u, const Expression& exact) const;

  /// The nodes of each element or facet in turn. Without Gauss points, they are where sample() looks.
  std::vector<std::int32_t> nodes() const;

 private:
  class Pieces;
  std::shared_ptr<const Pieces> pieces_;
};

/// The facets of the boundary with this name or number, each once.
std::vector<ZoneFacet> boundary_facets(const Mesh& mesh, std::string_view boundary);

}  // namespace ricci::fem
