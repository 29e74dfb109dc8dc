#include "ricci/fem/helmholtz.hpp"

#include "fem/class_kernels.hpp"
#include "fem/coefficient.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Helmholtz::Helmholtz(const Geometry& geometry, Device device, const Coefficient& h1,
                     const std::optional<Coefficient>& h2)
    : device_(device),
      shape_(geometry.field_shape()),
      h1_(field_of(h1, device, shape_)),
      h2_(h2 ? field_of(*h2, device, shape_) : h1_) {
  if (geometry.quadrature.points != geometry.basis.points)
    fail("this operator integrates at the nodes, but the geometry has another quadrature");
  for (const Kernel& kernel :
       class_kernels(standard("helmholtz"), geometry, device, Type::F64, element_kinds))
    kernels_.push_back(kernel.bind({{"with_mass", h2 ? 1 : 0}}));
}

void Helmholtz::apply(const View& u, const View& w, const Stream& stream) const {
  // The kernels would accept more elements than they name, and leave those of w unwritten.
  for (const auto& [name, field] : {std::pair{"u", &u}, {"w", &w}})
    if (field->shape() != shape_)
      fail("{} has the shape {}, but a field on this mesh has {}", name, to_string(field->shape()),
           to_string(shape_));
  for (const Kernel& kernel : kernels_)
    kernel({{"h1", h1_}, {"h2", h2_}, {"u", as_fields(u)}, {"w", as_fields(w)}}, stream);
}

}  // namespace ricci::fem
