#pragma once

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// The radiation mini-application's graph, on a random medium.
std::vector<Job> radiation_suite(const timing::Harness& harness, const Selection& selection);

}  // namespace ricci::bench
