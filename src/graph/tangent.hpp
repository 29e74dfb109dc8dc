// Forward differentiation.
#pragma once

#include <unordered_map>

#include "graph/expr.hpp"

namespace ricci::graph {

/// Those that it reads and everything that they need, operands first.
std::vector<Tensor> tensors_behind(Expr expr);

/// Differentiates with respect to a step of its own, at 0. Since only what was moved reads the step, a
/// function's argument is told apart from an equal value that it reaches in another way.
class Tangents {
 public:
  explicit Tangents(Graph& graph);

  /// value + step * direction, of one float type. Nothing but of() may make this part of a program.
  Expr moved(Expr value, Expr direction) const;
  /// The derivative of a float. Throws where an accumulation through an index array is no sum.
  Expr of(Expr expr);

 private:
  /// What does not move has an absorbing zero as its slope, or no tensor.
  template <class T>
  struct Dual {
    T value, slope;
  };

  Dual<Expr> dual_of(Expr expr);
  Dual<Expr> differentiate(Expr expr, Tensor holder = {});
  Dual<Tensor> differentiate(Tensor tensor);
  Dual<Tensor> dual_of(Tensor tensor) const;
  Expr with_slopes(Expr node);

  Graph& graph_;
  std::unordered_map<Expr, Expr> loops_;
  Tensor step_;
  std::unordered_map<Expr, Dual<Expr>> expressions_;
  std::unordered_map<Tensor, Dual<Tensor>> tensors_;
};

}  // namespace ricci::graph
