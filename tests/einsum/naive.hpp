// An einsum of plain loops, which shares no code with Ricci's.
#pragma once

#include <string>
#include <vector>

#include "ricci/array.hpp"

namespace ricci::test {

using Doubles = std::vector<double>;

struct Dense {
  Shape shape;
  Doubles entries;

  View view() const { return {entries, shape}; }
};

/// Whole numbers from -2 to 3 other than 0, so that sums are exact and long products do not vanish.
Dense small_integers(const Shape& shape, std::uint64_t seed);

std::vector<std::string> split(const std::string& text, char separator);

/// Takes letters only, with or without "->", and broadcasts extents of 1.
Dense naive_einsum(const std::string& subscripts, const std::vector<Dense>& operands);

}  // namespace ricci::test
