#pragma once

#include "graph/expr.hpp"

namespace ricci::graph {

/// Bounds on a node's value, from those of its operands.
Interval bounds_of(const Node& node);

}  // namespace ricci::graph
