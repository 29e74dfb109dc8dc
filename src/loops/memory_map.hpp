// Where each tensor's entries are, as places in the Builder's flat arrays.
#pragma once

#include <map>
#include <vector>

#include "loops/builder.hpp"
#include "passes/memory.hpp"
#include "schedule/arrangement.hpp"

namespace ricci::loops {

/// What all the kernels of a plan share.
struct Environment {
  const runtime::Signature& signature;
  const runtime::Specialisation& specialisation;
  const Target& target;
  std::vector<Tensor> tables;  ///< those that the kernels have asked for
};

struct Address {
  Tensor array;
  Expr place;
};

class MemoryMap {
 public:
  /// With `reloads_tables`, no entry of a table stays in a register across a Fence.
  MemoryMap(Builder& builder, Environment& environment, bool reloads_tables)
      : builder_(builder), environment_(environment), reloads_tables_(reloads_tables) {}

  /// In an array shaped like `tensor`, kept in `storage`.
  Address global(passes::Storage storage, Tensor tensor, std::span<const Expr> subscripts);
  Address local(Tensor tensor, const schedule::LocalArray& array, std::span<const Expr> subscripts, Expr slot,
                Expr buffer);
  /// The value of a read of a table, which may vary with `lane`.
  Expr table_entry(Expr read, Expr lane);
  /// The same from a copy of the table that is cut into blocks, with so many entries along each axis and
  /// zeros beyond its edges. It suits a warp that takes one whole block.
  Expr blocked_table_entry(Tensor table, const Exprs& subscripts, const std::vector<i64>& block);
  Tensor table_array(Tensor table, bool is_uniform);
  bool is_by_value(passes::Storage storage) const;

 private:
  Expr offset(int parameter, const Exprs& shape, std::span<const Expr> subscripts);
  Expr number(graph::Graph& graph, runtime::Operand operand);
  Tensor array_for(Tensor tensor, Buffer buffer);

  Builder& builder_;
  Environment& environment_;
  bool reloads_tables_;
  std::map<std::pair<Tensor, int>, Tensor> arrays_;
  std::map<std::tuple<runtime::Operand::Kind, int, int>, Expr> numbers_;
  std::map<Tensor, bool> is_in_parameters_;
  i64 parameter_bytes_ = 0;
};

}  // namespace ricci::loops
