#pragma once

#include "schedule/schedule.hpp"

namespace ricci::schedule {

/// A GPU's recipe with the compiler's own choice of style, copies and pipeline wherever it has none. With
/// room for few elements, those take no more local memory than they must.
Recipe completed(Recipe recipe, const passes::Kernel& kernel, const Target& target, int most_elements);

/// The same for the work of so many members of an element.
Recipe completed_for_members(Recipe recipe, const passes::Kernel& work, const Target& target, int members);

}  // namespace ricci::schedule
