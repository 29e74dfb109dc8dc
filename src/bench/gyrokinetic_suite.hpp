#pragma once

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// The kernels of the gyrokinetic mini-application, on random data.
std::vector<Job> gyrokinetic_suite(const timing::Harness& harness, const Selection& selection);

}  // namespace ricci::bench
