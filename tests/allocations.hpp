// Counts calls of operator new, which allocations.cpp replaces in the test programs that compile it.
#pragma once

#include <functional>

namespace ricci::test {

/// Those made by this thread.
int allocations_of(const std::function<void()>& action);

}  // namespace ricci::test
