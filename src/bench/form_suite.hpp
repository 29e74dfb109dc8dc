#pragma once

#include <filesystem>

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// The actions of five weak forms on triangles and tetrahedra. Unless `folder` is empty, their kernels are
/// saved there.
std::vector<Job> form_suite(const timing::Harness& harness, const Selection& selection,
                            const std::filesystem::path& folder);

}  // namespace ricci::bench
