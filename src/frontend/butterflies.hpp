#pragma once

#include <vector>

#include "frontend/complex.hpp"

namespace ricci::frontend {

/// The discrete Fourier transform of a few numbers, as formulas that share their work. `sign` is that of the
/// exponent.
std::vector<Complex> butterflies(const std::vector<Complex>& numbers, int sign);

/// The number itself, if it is a prime.
i64 least_factor(i64 number);

}  // namespace ricci::frontend
