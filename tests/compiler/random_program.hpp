// Random valid kernels whose results are exact, and so the same under every schedule.
#pragma once

#include "example.hpp"

namespace ricci::test {

struct RandomProgram {
  std::string text;  ///< with comments that say how the arguments are passed
  Example example;
};

/// A kernel of `parts` independent groups of statements. Many parts make one C++ compilation go further.
RandomProgram random_program(std::uint64_t seed, int parts);

}  // namespace ricci::test
