#include "ricci/fem/helmholtz.hpp"

#include "fem/class_kernels.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Helmholtz::Helmholtz(const Geometry& geometry, Device device, const Coefficient& h1,
                     const std::optional<Coefficient>& h2)
    : device_(device), shape_(geometry.field_shape()), h1_(field_of(h1)), h2_(h2 ? field_of(*h2) : h1_) {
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

View Helmholtz::field_of(const Coefficient& coefficient) {
  if (const auto* field = std::get_if<View>(&coefficient)) return *field;
  // The compiler specialises on zero strides, so a uniform coefficient costs no memory traffic.
  return numbers_.emplace_back(Array::full(device_, Type::F64, {}, std::get<double>(coefficient)))
      .broadcast(shape_);
}

}  // namespace ricci::fem
