#pragma once

#include "loops/ir.hpp"

namespace ricci::loops {

/// Moves the reports of checks past the straight code that follows them. No compiler moves a load above one,
/// so each checked gather would wait for memory by itself.
void delay_reports(Body& body);

}  // namespace ricci::loops
