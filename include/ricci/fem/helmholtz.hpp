#pragma once

#include <optional>
#include <variant>

#include "ricci/fem/geometry.hpp"
#include "ricci/kernel.hpp"

namespace ricci::fem {

/// One number for the whole mesh, or a borrowed f64[E,n,n,n] whose entries may change between applications.
using Coefficient = std::variant<double, View>;

/// The spectral-element operator w = D^T h1 G D u + h2 B u, element by element, with no assembly.
///
/// Each element runs its cheapest kind of geometry, and fields keep the caller's order of elements.
class Helmholtz {
 public:
  /// Copies what it needs of the geometry, whose quadrature must be at its nodes. Without h2 it is the
  /// Laplacian.
  Helmholtz(const Geometry& geometry, Device device, const Coefficient& h1 = 1.0,
            const std::optional<Coefficient>& h2 = std::nullopt);

  /// `u` and `w` are f64, of the geometry's field_shape(), on the operator's device.
  void apply(const View& u, const View& w) const { apply(u, w, device_.stream()); }
  void apply(const View& u, const View& w, const Stream& stream) const;

 private:
  Device device_;
  Shape shape_;
  std::vector<Kernel> kernels_;  ///< one for each kind of geometry in the mesh
  Array h1_, h2_;
};

}  // namespace ricci::fem
