#pragma once

#include "ricci/roofline.hpp"
#include "timing/harness.hpp"

namespace ricci::timing {

/// Runs the kernels of probes.ric.
Limits measure_limits(const Harness& harness);

/// The rate of multiply-adds alone, without tensor cores.
double scalar_flops(const Harness& harness);

}  // namespace ricci::timing
