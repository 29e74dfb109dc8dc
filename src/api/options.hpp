// The compiler's own options, for Ricci's tests and tools.
#pragma once

#include "compile/compile.hpp"
#include "ricci/module.hpp"
#include "tune/tune.hpp"

namespace ricci::api {

/// The same text, whose kernels are compiled afresh with these options.
Module with_options(const Module& module, const pipeline::Options& options);

tune::Subject subject_of(const Kernel& kernel);

}  // namespace ricci::api
