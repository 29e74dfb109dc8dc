#pragma once

#include <numeric>

#include "ricci/choice.hpp"
#include "ricci/fem/shape_kernel.hpp"

namespace ricci::fem {

inline std::int64_t entries_in(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

/// Under which the tuning database holds the faster method. Stored entries rely on its very words.
std::string method_question(const ShapeProblem& problem);

}  // namespace ricci::fem
