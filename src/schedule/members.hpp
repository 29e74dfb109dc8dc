// The members of an element that is a group, such as the cells of a patch. Each is worked on alone, and then
// their results are gathered by data. So the styles take members as they would elements, and a block has one
// group.
#pragma once

#include <map>

#include "schedule/schedule.hpp"

namespace ricci::schedule {

/// The tensors that lead to such a gather, each with the axis that numbers the members. Empty if there is
/// none.
std::map<Tensor, int> find_members(const passes::Kernel& kernel);

/// Those tensors alone, with that axis hidden from the styles.
passes::Kernel work_of_members(const passes::Kernel& kernel, const std::map<Tensor, int>& members);

/// The schedule of the whole kernel, from that of work_of_members().
Schedule for_whole_groups(const passes::Kernel& kernel, const Schedule& of_members);

}  // namespace ricci::schedule
