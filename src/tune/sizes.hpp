// The run-time sizes at which candidates are timed and checked.
#pragma once

#include <optional>

#include "graph/program.hpp"
#include "runtime/request.hpp"

namespace ricci::tune {

/// One for each of Signature::sizes.
using Sizes = std::vector<i64>;

/// Of all parameters, but for inputs that were given a number.
double bytes_of_arrays(const runtime::Request& request, const Sizes& sizes);

/// Those that the request leaves open all grow together, until the arrays are well out of the device's cache
/// or a call would take too long.
Sizes sizes_to_time(const runtime::Request& request, const runtime::Plan& plan, Device device);

/// Sizes up to `full` that `reference` gets through in a moment; none if it would take long even at the
/// least.
std::optional<Sizes> sizes_to_check(const runtime::Signature& signature, const graph::Program& program,
                                    const Sizes& full);

}  // namespace ricci::tune
