// The suite `dg`: the element operators of discontinuous Galerkin methods on tetrahedra.
#pragma once

#include "bench/harness.hpp"
#include "bench/suite.hpp"

namespace ricci::bench {

/// Chooses the cases and compiles them. The jobs refer to the harness.
std::vector<Job> dg_suite(const Harness& harness, const Selection& selection);

}  // namespace ricci::bench
