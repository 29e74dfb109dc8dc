// The passes over the tensor graph. Afterwards each remaining tensor is worth computing once and keeping.
#pragma once

#include <unordered_map>

#include "graph/program.hpp"
#include "passes/locality.hpp"
#include "target/target.hpp"

namespace ricci::passes {

/// Why a tensor was split out of the expression that held it.
enum class Purpose {
  Reduction,     ///< its body is a sum, or another reduction
  Operand,       ///< a contraction reads each of its entries several times
  LocalOperand,  ///< the same, and all from one element
};
using Purposes = std::unordered_map<Tensor, Purpose>;

/// Makes the order of colliding updates independent of the hardware. On a GPU each entry gathers its own
/// updates through a sorted list of keys; on a CPU each thread applies those of its own entries in order.
void order_scatters(graph::Program& program, const Target& target);

/// Factorises sums of products in the cheapest order, unrolls sums over components, splits long reductions
/// into fixed trees, and gives what remains tensors of its own.
Purposes split_reductions(graph::Program& program, const Target& target);

/// Replaces reads of maps by their bodies, wherever that repeats little work.
void inline_maps(graph::Program& program, const Purposes& purposes, const Target& target);

}  // namespace ricci::passes
