#pragma once

#include "compile/compile.hpp"
#include "ricci/explain.hpp"
#include "runtime/request.hpp"
#include "timing/harness.hpp"

namespace ricci::analysis {

/// Fills in the seconds of the kernel and of its generated launches, from calls on the arrays that the tuner
/// would use. Throws an Error if no such call can be made.
void time_kernel(const Kernel& kernel, const runtime::Request& request,
                 const pipeline::Compilation& compilation, std::span<const i64> sizes,
                 const timing::Harness& harness, Explanation& explanation);

}  // namespace ricci::analysis
