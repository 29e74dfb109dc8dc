// The compiler's results, in the form that the runtime runs.
#pragma once

#include "compile/compile.hpp"
#include "runtime/kernel_source.hpp"

namespace ricci::api {

/// Native code for a CPU or GPU, or interpreted loops for `sim`.
std::unique_ptr<runtime::Executable> compiled_executable(pipeline::Compilation compilation);

/// One launch that evaluates the program as it was written.
std::unique_ptr<runtime::Executable> reference_executable(graph::Program program,
                                                          const runtime::Signature& signature);

}  // namespace ricci::api
