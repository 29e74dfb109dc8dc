#pragma once

#include <optional>

#include "ricci/kernel.hpp"

namespace ricci {

/// Calls the kernel and waits. If an `out` or `inout` then holds a NaN, throws an Error that shows the
/// statement which first made it, or the input which brought it. This copies all arrays to the host.
Results check_nan(const Kernel& kernel, Arguments arguments, const std::optional<Stream>& stream = {});

}  // namespace ricci
