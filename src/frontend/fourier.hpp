// Fourier transforms along an array's last axis. They become ordinary tensors, and so fuse with their
// neighbours.
#pragma once

#include "frontend/source.hpp"
#include "frontend/value.hpp"

namespace ricci::frontend {

/// Whether it is `fft`, `ifft`, `rfft` or `irfft`.
inline bool is_fourier_transform(std::string_view builtin) { return builtin.ends_with("fft"); }

Value fourier_transform(std::string_view name, const std::vector<Value>& arguments, const Span& where);

}  // namespace ricci::frontend
