#pragma once

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// The CEED bake-off problems BP1 to BP6 on a box of trilinear elements: each operator, and an iteration of
/// conjugate gradients. A record's points are the unique nodes times the components.
std::vector<Job> ceed_suite(const timing::Harness& harness, const Selection& selection);

}  // namespace ricci::bench
