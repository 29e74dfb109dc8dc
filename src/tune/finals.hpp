// The choice among the fastest candidates, from samples that were taken in turns.
#pragma once

#include <vector>

namespace ricci::tune {

using Samples = std::vector<double>;

double median(Samples samples);

/// The number of the winner. Finalist 0 is the untuned one, which stays unless another is faster beyond
/// noise.
std::size_t winner_among(const std::vector<Samples>& finalists);

}  // namespace ricci::tune
