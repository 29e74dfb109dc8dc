// Which operation made each NaN, as tensors of the same graph.
#pragma once

#include <map>
#include <optional>

#include "graph/program.hpp"

namespace ricci::analysis {

/// Gives each real tensor a *shadow* of i64, which holds 0 where the tensor is not NaN and elsewhere a code
/// for the NaN's cause. Of several causes it keeps the earliest, whose code is the least.
class NanShadows {
 public:
  struct Cause {
    graph::Tensor tensor;
    i64 entry = 0;     ///< its place in the packed tensor
    Op op = Op::Read;  ///< Read if the tensor is an input, and Literal for a constant
  };

  /// With `zeros_swallow`, a product with a zero of a `const` table is 0, whatever the other factor.
  NanShadows(const graph::Program& program, bool zeros_swallow);

  graph::Tensor of(graph::Tensor tensor) const { return shadows_.at(values_.at(tensor)); }
  Cause decode(i64 code) const;

 private:
  graph::Tensor value_of(graph::Tensor original, bool zeros_swallow) const;
  graph::Tensor shadow_of(graph::Tensor original, graph::Tensor value);
  graph::Expr shadow_of_body(graph::Tensor original, graph::Tensor value, graph::Expr entry);
  graph::Expr blame(graph::Tensor original, Op op, graph::Expr value, graph::Expr entry);

  std::map<graph::Tensor, graph::Tensor> values_;   ///< each tensor as it is when zeros swallow
  std::map<graph::Tensor, graph::Tensor> shadows_;  ///< of those
  std::vector<Cause> sites_;
};

}  // namespace ricci::analysis
