#pragma once

#include "ricci/fem/geometry.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {

/// `helmholtz_class` bound, but for `with_mass`, to the elements of each of `kinds` that the geometry has.
std::vector<Kernel> class_kernels(const Module& helmholtz, const Geometry& geometry, Type type,
                                  std::span<const ElementKind> kinds);

/// One field as a stack of one; a stack as it is.
View as_fields(const View& array);

}  // namespace ricci::fem
