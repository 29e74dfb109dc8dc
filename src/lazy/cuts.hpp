// Cuts lazy arrays into kernels at their steps, and chooses what is stored between those.
#pragma once

#include "lazy/node.hpp"

namespace ricci::lazy {

struct Stage {
  enum class Kind { Kernel, Start, Finish };
  Kind kind = Kind::Kernel;
  /// Inputs, and what earlier stages wrote. A start has its step's operand, which may also be borrowed.
  std::vector<Lazy> reads;
  /// A start and a finish have their step.
  std::vector<Lazy> writes;
};

/// In the order in which they run. The last kernel writes all the results, so these may replace any input.
std::vector<Stage> cut(const std::vector<Lazy>& results, const Nodes& steps);

}  // namespace ricci::lazy
