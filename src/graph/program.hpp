#pragma once

#include <functional>
#include <memory>

#include "graph/expr.hpp"
#include "runtime/plan.hpp"

namespace ricci::graph {

/// One kernel of the source, specialised: what each written parameter holds when the call ends.
struct Program {
  struct Output {
    int parameter = 0;  ///< dumps are numbered after the parameters
    Tensor value;       ///< of the parameter's shape
    Part part = Part::Whole;
  };
  std::shared_ptr<Graph> graph;
  std::vector<Output> outputs;
  runtime::Contract contract;

  std::vector<Tensor> roots() const;
};

/// Replaces each tensor by `rule` of it, operands first. The rule gets the tensor with its reads redirected
/// to the replacements of its operands, and the original.
void transform(Program& program, const std::function<Tensor(Tensor current, Tensor original)>& rule);

/// The formula of a size expression.
runtime::Formula formula_of(Expr size);

/// A name that no other tensor of the graph has.
std::string label(Tensor tensor);
std::string to_string(Expr expr);
/// One line for each tensor.
std::string to_string(const Program& program);

}  // namespace ricci::graph
