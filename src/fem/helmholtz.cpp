#include "ricci/fem/helmholtz.hpp"

#include "ricci/module.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Helmholtz::Helmholtz(const Geometry& geometry, Device device, const Coefficient& h1,
                     const std::optional<Coefficient>& h2)
    : device_(device), shape_(geometry.field_shape()), h1_(field_of(h1)) {
  if (h2) h2_ = field_of(*h2);
  kernel_ = standard("helmholtz")
                .kernel(h2 ? "helmholtz" : "laplace")
                .bind({{"D", geometry.basis.derivative.view()},
                       {"x", View(geometry.basis.points)},
                       {"weights", View(geometry.basis.weights)},
                       {"affine_elements", View(geometry.affine.elements)},
                       {"affine_factors", geometry.affine.data},
                       {"trilinear_elements", View(geometry.trilinear.elements)},
                       {"trilinear_maps", geometry.trilinear.data},
                       {"curved_elements", View(geometry.curved.elements)},
                       {"curved_factors", geometry.curved.data}});
}

void Helmholtz::apply(const View& u, const View& w, const Stream& stream) const {
  // The kernel would accept more elements than its classes name, and leave those of w unwritten.
  if (u.shape() != shape_)
    fail("u has the shape {}, but a field on this mesh has {}", to_string(u.shape()), to_string(shape_));
  if (h2_)
    kernel_({{"h1", h1_}, {"h2", *h2_}, {"u", u}, {"w", w}}, stream);
  else
    kernel_({{"h1", h1_}, {"u", u}, {"w", w}}, stream);
}

View Helmholtz::field_of(const Coefficient& coefficient) {
  if (const auto* field = std::get_if<View>(&coefficient)) return *field;
  // The compiler specialises on zero strides, so a uniform coefficient costs no memory traffic.
  return numbers_.emplace_back(Array::full(device_, Type::F64, {}, std::get<double>(coefficient)))
      .broadcast(shape_);
}

}  // namespace ricci::fem
