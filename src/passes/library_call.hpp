// A contraction as a call of the BLAS, with copies of the arrays that do not lie as matrices.
#pragma once

#include "passes/contraction.hpp"
#include "passes/passes.hpp"

namespace ricci::passes {

/// Which variables make up each index of a batch of matrix products, slowest first.
struct Grouping {
  Exprs batch, m, n, k;
  double time = 0;  ///< of the copies and the call
};

/// The fastest grouping, if the library can take the contraction at all. With an epilogue, the result goes
/// through a temporary anyway, which may lie in any order.
std::optional<Grouping> group_for_library(const Contraction& contraction, bool has_epilogue,
                                          const runtime::Specialisation& specialisation);

/// Adds the call, and returns a read of its result at the contraction's own variables.
Expr call_library(const Contraction& contraction, const Grouping& grouping, Tensor like,
                  const runtime::Specialisation& specialisation, LibraryCalls& calls);

}  // namespace ricci::passes
