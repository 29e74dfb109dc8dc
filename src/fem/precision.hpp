#pragma once

#include <algorithm>
#include <limits>

#include "ricci/array.hpp"

namespace ricci::fem {

inline double epsilon_of(Type type) {
  return type == Type::F32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

/// A packed copy on the host, in `type`. Both types are f32 or f64.
inline Array in_precision(const View& source, Type type) {
  const Array packed(Device::host(), source);
  if (source.type() == type) return packed;
  const Array converted(Device::host(), type, source.shape());
  if (type == Type::F32)
    std::copy_n(packed.data<double>(), packed.size(), converted.data<float>());
  else
    std::copy_n(packed.data<float>(), packed.size(), converted.data<double>());
  return converted;
}

/// Packed f64 on the host. It borrows a source that is so already.
inline Array doubles_on_host(const View& source) {
  const bool is_ready = source.device().is_host() && source.is_packed() && source.type() == Type::F64;
  return is_ready ? Array(source, nullptr) : in_precision(source, Type::F64);
}

}  // namespace ricci::fem
