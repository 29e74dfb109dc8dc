// Where each tensor that outlives its kernel is kept.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "passes/partition.hpp"

namespace ricci::passes {

/// A temporary, or the Part `detail` of a parameter.
using Storage = runtime::Operand;

/// The size that stands for Operand::Kind::RunLength in a pass of a merge sort.
inline constexpr int run_length_size = -1;

/// One launch.
struct Kernel : Group {
  /// Where to find the tensors of earlier kernels, and the inputs. Tables are not listed.
  std::map<Tensor, Storage> sources;
  std::map<Tensor, std::vector<Storage>> destinations;
  /// Tensors that overwrite what others in the kernel read, and so must wait for all of those.
  std::set<Tensor> stored_last;
  /// If it is one pass of a merge sort, from its one source to its one destination: the number of keys.
  Expr sort_count;

  /// The axis of each tensor, if it has one, whose points go to different blocks: see schedule/parts.hpp.
  std::map<Tensor, int> part_axes;

  bool computes(Tensor tensor) const;
  bool overwrites(Storage storage) const;
};

struct LibraryCall {
  MatrixProduct product;
  std::map<Tensor, Storage> places;  ///< of its arrays, but for tables
  std::size_t kernels_before = 0;

  /// The call as a plan holds it. The tables that it reads are added to `tables`, unless they are there.
  runtime::LibraryCall for_plan(std::vector<Tensor>& tables) const;
};

struct MemoryPlan {
  std::vector<Kernel> kernels;
  std::vector<int> origins;  ///< for each kernel, the group that it serves
  std::vector<LibraryCall> library_calls;
  Exprs temporary_bytes;
};

/// Makes each output a tensor that a kernel can write with adjacent lanes at adjacent addresses.
void separate_outputs(graph::Program& program);

/// Writes outputs in place wherever no later reader needs the old values, and otherwise through a temporary.
MemoryPlan plan_memory(const graph::Program& program, const std::vector<Group>& groups,
                       const runtime::Specialisation& specialisation);

}  // namespace ricci::passes
