#pragma once

#include "ranks/group.hpp"

namespace ricci::ranks {

/// Returns once all ranks have called it.
void meet(Group& group);

}  // namespace ricci::ranks
