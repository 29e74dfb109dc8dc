// A short trial of a device that Ricci may never have run on.
#pragma once

#include <cstdio>

#include "timing/harness.hpp"

namespace ricci::bench {

/// Prints a verdict and the share of the bound for each of the standard operators, at one order. Returns how
/// many failed.
int self_test(const timing::Harness& harness, std::FILE* out);

}  // namespace ricci::bench
