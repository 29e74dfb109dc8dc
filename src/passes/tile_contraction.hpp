// Ricci's own code for a large contraction. The scheduler puts its tiles on tensor cores or in registers.
#pragma once

#include "passes/contraction.hpp"
#include "target/target.hpp"

namespace ricci::passes {

double time_in_tiles(const Contraction& contraction, const Target& target);

/// The epilogue of the contraction at each point of `like`, whose axes are the contraction's result.
Tensor in_tiles(const Contraction& contraction, Tensor like, const Epilogue& epilogue, const Target& target);

}  // namespace ricci::passes
