#pragma once

#include "bench/harness.hpp"
#include "bench/record.hpp"

namespace ricci::bench {

/// Runs the kernels of probes.ric.
Limits measure_limits(const Harness& harness);

}  // namespace ricci::bench
