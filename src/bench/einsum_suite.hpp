#pragma once

#include "bench/suite.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// Permutations and contractions of two arrays. Each of the selection's patterns is a whole case, such as
/// "ab,bc->ac | 2x3;3x4"; without any, a few typical ones run.
std::vector<Job> einsum_suite(const timing::Harness& harness, const Selection& selection);

}  // namespace ricci::bench
