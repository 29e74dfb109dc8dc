// What generated OpenCL C and the runtime agree on.
#pragma once

#include <string_view>

#include "runtime/plan.hpp"

namespace ricci::runtime {

/// A source starts with this if it computes in f64, and not otherwise.
inline constexpr std::string_view opencl_f64_prelude =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double f64;\n";

/// Whether an operand is two arguments: a buffer, and the byte in it at which the array or the slice starts.
/// Ricci's own arrays start where their buffers do.
inline bool has_start_in_buffer(Operand operand) {
  return operand.kind == Operand::Kind::Parameter || operand.kind == Operand::Kind::SliceOffset;
}

}  // namespace ricci::runtime
