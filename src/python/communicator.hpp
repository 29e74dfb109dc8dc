#pragma once

#include "ricci/communicator.hpp"

namespace ricci::python {

/// From sum, product, min or max.
Reduction reduction_named(std::string_view name);

}  // namespace ricci::python
