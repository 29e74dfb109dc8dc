#pragma once

#include "ricci/view.hpp"

namespace ricci::fem {

/// The same entries, with one axis split into several. Unlike reshape() it takes any strides, and stacks.
inline View split_axis(const View& view, int axis, const Shape& parts) {
  if (axis > 0 && !view.slice_offsets().empty()) {
    std::vector<View> slices;
    for (std::int64_t slice = 0; slice < view.shape()[0]; ++slice)
      slices.push_back(split_axis(view[slice], axis - 1, parts));
    return View::stack(slices);
  }
  Shape shape, strides;
  for (int old = 0; old < view.rank(); ++old) {
    std::int64_t inner = view.shape()[old];
    for (const std::int64_t extent : old == axis ? parts : Shape{inner}) {
      inner /= std::max<std::int64_t>(extent, 1);
      shape.push_back(extent);
      strides.push_back((old == axis ? inner : 1) * view.strides()[old]);
    }
  }
  View split(view.data(), view.type(), shape, strides);
  if (view.has_device()) split = split.on(view.device());
  return view.is_read_only() ? split.read_only() : split;
}

}  // namespace ricci::fem
