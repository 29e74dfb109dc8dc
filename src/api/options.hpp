// The compiler's own options, for Ricci's tests and tools.
#pragma once

#include "compile/compile.hpp"
#include "ricci/module.hpp"

namespace ricci::api {

/// The same text, whose kernels are compiled afresh with these options.
Module with_options(const Module& module, const pipeline::Options& options);

}  // namespace ricci::api
