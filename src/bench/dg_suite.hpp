// The suite `dg`: the element operators of discontinuous Galerkin methods on tetrahedra.
#pragma once

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// Chooses the cases and compiles them. The jobs refer to the harness.
std::vector<Job> dg_suite(const timing::Harness& harness, const Selection& selection);

}  // namespace ricci::bench
