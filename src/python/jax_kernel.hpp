#pragma once

#include "python/kernel_call.hpp"

namespace ricci::python {

/// The results of a call that goes through XLA. Null, and nothing has happened, if its arrays must be
/// borrowed.
nb::object call_through_xla(const PlacedKernel& self, const Named& arguments);

}  // namespace ricci::python
