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
  MemoryMap(Builder& builder, Environment& environment) : builder_(builder), environment_(environment) {}

  /// In an array shaped like `tensor`, kept in `storage`.
  Address global(passes::Storage storage, Tensor tensor, std::span<const Expr> subscripts);
  Address local(Tensor tensor, const schedule::LocalArray& array, std::span<const Expr> subscripts,
                Expr slot);
  /// The value of a read of a table, which may vary with `lane`.
  Expr table_entry(Expr read, Expr lane);
  Tensor table_array(Tensor table, bool is_uniform);
  bool is_by_value(passes::Storage storage) const;

 private:
  Expr offset(int parameter, const Exprs& shape, std::span<const Expr> subscripts);
  Expr number(graph::Graph& graph, runtime::Operand operand);
  Tensor array_for(Tensor tensor, Buffer buffer);

  Builder& builder_;
  Environment& environment_;
  std::map<std::pair<Tensor, int>, Tensor> arrays_;
  std::map<std::tuple<runtime::Operand::Kind, int, int>, Expr> numbers_;
  std::map<Tensor, bool> is_in_parameters_;
  i64 parameter_bytes_ = 0;
};

}  // namespace ricci::loops
