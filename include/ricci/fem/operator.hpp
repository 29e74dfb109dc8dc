// Assembled operators on the vectors of a Space.
#pragma once

#include <memory>
#include <string_view>

#include "ricci/fem/helmholtz.hpp"
#include "ricci/fem/space.hpp"

namespace ricci::fem {

class Assembly;

/// The integral of h1 grad u . grad v + h2 u v, for each component by itself. A coefficient that is no number
/// is a borrowed array of its values at the points of quadrature: [E,q,q,q], or [E,1,q,q] in two dimensions.
/// The number 0 drops its term.
struct Form {
  Coefficient h1 = 1.0;
  Coefficient h2 = 0.0;
  int components = 1;
  /// Along each axis, at least as many as the nodes. With 0 the nodes themselves serve.
  int gauss_points = 0;
  /// Lets a GPU add up shared nodes in any order, so that the last bits differ from run to run.
  bool atomics = false;
};

/// The matrix of a Form, which is never stored. It has no boundary conditions: see Solver. Copies share their
/// working memory, so one stream may use them at a time.
class Operator {
 public:
  /// Throws if an element is inverted.
  Operator(const Space& space, Device device, const Form& form = {});

  const Space& space() const;
  Device device() const;
  /// Of a vector: [N], or [components,N].
  Shape shape() const;

  /// w = A u, for vectors on the operator's device that do not overlap.
  void apply(const View& u, const View& w, const Stream& stream) const;
  void apply(const View& u, const View& w) const { apply(u, w, device().stream()); }
  /// f64[N], the same for each component: the sum of the elements' diagonals. That is A's own unless an
  /// element is its own periodic neighbour.
  Array diagonal() const;

  /// With the kernels on elements scheduled as by Kernel::with_recipe.
  Operator with_recipe(std::string_view recipe) const;
  /// Tunes those kernels, each within the budget: two for each kind of geometry, for apply() and for a
  /// Solver. Of several ranks the first tunes for all, and only it gets reports.
  std::vector<TuneReport> tune(const TuneOptions& options = {}) const;

  const Assembly& assembly() const { return *assembly_; }

 private:
  std::shared_ptr<const Assembly> assembly_;
};

/// The patches with which a Space serves this form fastest on this device.
PatchShape patch_for(const Mesh& mesh, int order, Device device, const Form& form = {});

/// Where the coefficients of a Form are wanted: f64[3,E,q,q,q] on the host, or [3,E,1,q,q].
Array quadrature_coordinates(const Space& space, int gauss_points = 0);

}  // namespace ricci::fem
