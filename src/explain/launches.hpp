#pragma once

#include "compile/compile.hpp"
#include "ricci/explain.hpp"

namespace ricci::analysis {

/// The launches of a compilation at these sizes, with the kernel's cost and any notes on how it was counted.
/// Nothing is measured or assembled.
Explanation describe_launches(const pipeline::Compilation& compilation, const runtime::Signature& signature,
                              std::span<const i64> sizes);

}  // namespace ricci::analysis
