#pragma once

#include "loops/ir.hpp"

namespace ricci::loops {

/// Removes from a loop's body, and returns, the loads that give the same value in every turn, with what they
/// need. It takes none if they would not fit the registers. Compilers leave such loads alone, to keep more
/// threads resident.
Body take_invariant_loads(Instruction& loop, const Function& function);

}  // namespace ricci::loops
