// The Helmholtz operator for a program that keeps its own geometric factors, as Neko does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ricci/view.hpp"

namespace ricci::fem {

/// The caller's arrays for one mesh and order, all f64 or all f32.
struct StoredGeometry {
  View derivative;  ///< [n,n] on the host: entry [i,l] is the slope of polynomial l at point i
  View factors;     ///< [6,E,n,n,n]: G11, G22, G33, G12, G13 and G23
  View mass;        ///< [E,n,n,n]: B
};

struct ClassCounts {
  std::int64_t affine = 0;
  std::int64_t trilinear = 0;
  std::int64_t curved = 0;
};

/// w = D^T h1 G D u + h2 B u. Each application reads the caller's arrays as they are then, so one operator
/// serves any meshes and orders. Copies of the handle share its snapshots, and several threads may use it at
/// once.
class BorrowedHelmholtz {
 public:
  BorrowedHelmholtz();

  /// `u` and `w` are [E,n,n,n], or [F,E,n,n,n] for fields that share the coefficients.
  void apply(const StoredGeometry& geometry, const View& h1, const std::optional<View>& h2, const View& u,
             const View& w, const Stream& stream) const;

  /// Promises that these very arrays keep their values and their place until release(). Applications to them
  /// then take from a snapshot every element that has a cheaper kind of geometry. `coordinates` is
  /// [3,E,n,n,n] at Gauss-Lobatto nodes, and must give the same factors to rounding.
  ClassCounts fix(const StoredGeometry& geometry, const View& coordinates);
  /// Does nothing if the geometry is not fixed.
  void release(const StoredGeometry& geometry);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace ricci::fem
