#pragma once

#include "python/call.hpp"
#include "ricci/fem/helmholtz.hpp"

namespace ricci::python {

/// A number, or an array that is borrowed for the call.
inline fem::Coefficient coefficient_of(Call& call, nb::handle value, std::string_view name) {
  if (Library::of(value).protocol == Library::Protocol::Scalar) return static_cast<double>(nb::float_(value));
  return call.borrow(value, name);
}

}  // namespace ricci::python
