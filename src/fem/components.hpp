#pragma once

#include "ricci/shape.hpp"

namespace ricci::fem {

/// The shape after a leading axis, if there are several components.
inline Shape with_components(std::int64_t components, std::span<const std::int64_t> shape) {
  Shape whole = components == 1 ? Shape{} : Shape{components};
  for (const std::int64_t extent : shape) whole.push_back(extent);
  return whole;
}

}  // namespace ricci::fem
