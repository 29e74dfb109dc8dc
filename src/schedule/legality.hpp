// Which schedules lowering can follow. The compiler's own choices always pass; a user's need not.
#pragma once

#include "schedule/schedule.hpp"

namespace ricci::schedule {

/// What is wrong with the settings of the block; empty if nothing is.
std::string why_illegal(const Schedule& schedule, const Target& target);
/// The same for one of the stages, once the settings have passed.
std::string why_illegal(const Stage& stage, const Schedule& schedule, const Target& target);

/// Beyond this many in a launch, the target's compiler takes minutes.
inline constexpr double most_operations = 100'000;
/// Roughly the operations that are written out.
double size_of_code(const Stage& stage, const Schedule& schedule);
double size_of_code(const Schedule& schedule);

}  // namespace ricci::schedule
