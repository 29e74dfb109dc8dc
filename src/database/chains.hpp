// Chains of one operation, taken apart so that neither their order nor their brackets matter.
#pragma once

#include <vector>

#include "graph/expr.hpp"

namespace ricci::database {

using graph::Expr;
using graph::Exprs;

struct Term {
  Expr value;
  bool is_negated = false;
};

/// The operands of a chain of `op`. Sums also take in subtractions and negations, and products negations,
/// which leave their sign on one term. A very long chain keeps some of its parts whole.
std::vector<Term> terms_of(Expr chain, Op op);

/// Reductions of one kind, directly within each other.
struct Nest {
  Exprs reductions;
  Expr body;

  static Nest of(Expr reduction);
};

}  // namespace ricci::database
