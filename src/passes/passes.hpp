// The passes over the tensor graph. Afterwards each remaining tensor is worth computing once and keeping.
#pragma once

#include <map>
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

using MatrixProduct = runtime::MatrixProduct<Expr, Tensor>;
/// The maps that the BLAS computes.
using LibraryCalls = std::map<Tensor, MatrixProduct>;

/// Whether a parameter lies in memory as a temporary would. Dumps, which follow the parameters, all do.
inline bool is_packed(int parameter, Part part, const runtime::Specialisation& specialisation) {
  return part == Part::Whole &&
         (parameter >= std::ssize(specialisation.forms) || specialisation.forms[parameter].strides.empty());
}

/// Makes the order of colliding updates independent of the hardware. On a GPU each entry gathers its own
/// updates through a sorted list of keys; on a CPU each thread applies those of its own entries in order.
/// Those that are `atomic` are left to a target that can add atomically.
void order_scatters(graph::Program& program, const Target& target);

/// Gives each short sum whose length follows from other indices the greatest of its lengths, with zeros for
/// the terms that it gains. It is then a contraction like any other, and where those indices are unrolled the
/// zeros drop out again.
void pad_triangles(graph::Program& program);

/// Factorises sums of products in the cheapest order, unrolls sums over components, splits long reductions
/// into fixed trees, and gives what remains tensors of its own.
Purposes split_reductions(graph::Program& program, const Target& target);

/// Replaces reads of maps by their bodies, wherever that repeats little work.
void inline_maps(graph::Program& program, const Purposes& purposes, const Target& target);

/// Makes elements of a size that suits the transforms among the tensors. One line too many would overflow a
/// block's memory, and a long line that fits need not leave it.
void resize_elements(graph::Program& program);

/// GPU: gives a tensor of its own to the work on gathered numbers that is the same at all points of a row,
/// such as a straight cell's geometry. Otherwise each lane would gather and work them out again.
void hoist_invariants(graph::Program& program, const Target& target);

/// CPU: gives a matrix that all elements share a copy whose rows are whole, aligned vectors of the result.
void repack_coefficients(graph::Program& program, const Target& target);

/// Has each large map that reads along another axis than it writes go tile by tile, through local memory.
void tile_permutations(graph::Program& program);

/// Turns each contraction that is not local to an element into tiles, or into a library call and the copies
/// that it needs, whichever promises to be faster. The calls name tensors, so no pass may follow.
LibraryCalls split_large_contractions(graph::Program& program, const runtime::Specialisation& specialisation,
                                      const Target& target);

}  // namespace ricci::passes
