#pragma once

#include <array>

#include "ricci/communicator.hpp"

namespace ricci {

/// Collective. Shares things out equally, by halving them again and again across the longest side of their
/// box. Each rank brings the centres of some, which are numbered through the ranks in turn, and gets the
/// numbers of its own in increasing order.
std::vector<std::int64_t> bisection(const Communicator& communicator,
                                    std::vector<std::array<double, 3>> centres);

}  // namespace ricci
