#pragma once

#include "ricci/fem/geometry.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {

/// Those that the device runs in this kind.
std::vector<std::int32_t> elements_on(Device device, const Geometry& geometry, ElementKind kind);

/// `helmholtz_class` bound, but for `with_mass`, to the elements of each of `kinds` that the geometry has.
std::vector<Kernel> class_kernels(const Module& helmholtz, const Geometry& geometry, Device device, Type type,
                                  std::span<const ElementKind> kinds);

/// One field as a stack of one; a stack as it is.
View as_fields(const View& array);

}  // namespace ricci::fem
