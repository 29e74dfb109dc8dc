// The suite `shapes`: Nektar++'s six operators on the seven shapes, regular and deformed.
#pragma once

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// Chooses the cases and compiles them. Unless `methods` is empty, each case runs by each of those that it
/// has. The jobs refer to the harness.
std::vector<Job> shape_suite(const timing::Harness& harness, const Selection& selection,
                             const std::vector<std::string>& methods);

}  // namespace ricci::bench
