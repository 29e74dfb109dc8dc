#pragma once

#include "graph/expr.hpp"

namespace ricci::loops {

/// The same value in operations that mean the same in every C dialect; null if the node already is one.
graph::Expr in_primitives(graph::Expr expr);

}  // namespace ricci::loops
