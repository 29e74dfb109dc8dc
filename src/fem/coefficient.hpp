#pragma once

#include "ricci/fem/helmholtz.hpp"

namespace ricci::fem {

/// A field as it is, or a number in this shape. The compiler specialises on zero strides, so that costs no
/// memory traffic.
inline Array field_of(const Coefficient& coefficient, Device device, const Shape& shape) {
  if (const auto* field = std::get_if<View>(&coefficient)) return {*field, nullptr};
  const auto number =
      std::make_shared<Array>(Array::full(device, Type::F64, {}, std::get<double>(coefficient)));
  return {number->broadcast(shape), number};
}

}  // namespace ricci::fem
