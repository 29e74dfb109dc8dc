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
/// Each class of element runs its own form of geometry, and fields keep the caller's order of elements.
class Helmholtz {
 public:
  /// Copies what it needs of the geometry. Without h2 it is the Laplacian.
  Helmholtz(const Geometry& geometry, Device device, const Coefficient& h1 = 1.0,
            const std::optional<Coefficient>& h2 = std::nullopt);

  /// `u` and `w` are f64[E,n,n,n] on the operator's device.
  void apply(const View& u, const View& w) const { apply(u, w, device_.stream()); }
  void apply(const View& u, const View& w, const Stream& stream) const;

 private:
  View field_of(const Coefficient& coefficient);

  Device device_;
  Shape shape_;
  Kernel kernel_;
  std::vector<Array> numbers_;  ///< what uniform coefficients are views of
  View h1_;
  std::optional<View> h2_;
};

}  // namespace ricci::fem
