#include "fem/class_kernels.hpp"

#include <iterator>

#include "fem/precision.hpp"

namespace ricci::fem {

std::vector<std::int32_t> elements_on(Device device, const Geometry& geometry, ElementKind kind) {
  std::vector<std::int32_t> elements;
  for (const ElementKind own : element_kinds)
    if (kind_on(device, own) == kind)
      std::ranges::copy(geometry.elements_of(own), std::back_inserter(elements));
  std::ranges::sort(elements);
  return elements;
}

std::vector<Kernel> class_kernels(const Module& helmholtz, const Geometry& geometry, Device device, Type type,
                                  std::span<const ElementKind> kinds) {
  std::vector<Kernel> kernels;
  for (const ElementKind kind : kinds) {
    const std::vector<std::int32_t> elements = elements_on(device, geometry, kind);
    if (elements.empty()) continue;
    Array data = geometry.data(kind, elements);
    if (type != data.type()) data = in_precision(data, type);
    kernels.push_back(helmholtz.kernel("helmholtz_class")
                          .bind({{"kind", static_cast<int>(kind)},
                                 {"D", in_precision(geometry.basis.derivative.view(), type)},
                                 {"depth_D", in_precision(geometry.depth.derivative.view(), type)},
                                 {"x", in_precision(View(geometry.basis.points), type)},
                                 {"weights", in_precision(View(geometry.basis.weights), type)},
                                 {"depth_weights", in_precision(View(geometry.depth.weights), type)},
                                 {"elements", View(elements)},
                                 {"data", padded(data)}}));
  }
  return kernels;
}

View as_fields(const View& array) {
  const Shape& shape = array.shape();
  return array.rank() == 4 ? array.broadcast({1, shape[0], shape[1], shape[2], shape[3]}) : array;
}

}  // namespace ricci::fem
