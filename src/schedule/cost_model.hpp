#pragma once

#include "schedule/arrangement.hpp"

namespace ricci::schedule {

/// Roughly the cycles that one of a GPU's multiprocessors spends on an element. It serves to rank schedules,
/// and knows neither what the vendor's compiler will spill nor the number of elements.
double estimated_cycles(const Schedule& schedule, const Arrangement& arrangement, const Target& target);

}  // namespace ricci::schedule
