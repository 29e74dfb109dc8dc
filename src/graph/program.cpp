#include "graph/program.hpp"

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "support/fail.hpp"

namespace ricci::graph {

std::vector<Tensor> Program::roots() const {
  std::vector<Tensor> values;
  values.reserve(outputs.size());
  for (const Output& output : outputs) values.push_back(output.value);
  return values;
}

void transform(Program& program, const std::function<Tensor(Tensor, Tensor)>& rule) {
  std::unordered_map<Tensor, Tensor> replaced{{Tensor{}, Tensor{}}};
  Rewriter redirect([&](Expr expr) {
    const auto found = replaced.find(expr->tensor);
    if (found == replaced.end() || found->second == expr->tensor) return expr;
    const Exprs& operands = expr->operands;
    if (expr->op == Op::Search) return search(found->second, operands[0], operands[1], operands[2]);
    return read(found->second, {operands.begin(), operands.end() - 1}, expr->guard());
  });
  for (const Tensor tensor : topological_order(program.roots()))
    replaced[tensor] = rule(rebuild(tensor, std::ref(redirect), replaced.at(tensor->base)), tensor);
  for (Program::Output& output : program.outputs) output.value = replaced.at(output.value);
}

runtime::Formula formula_of(Expr size) {
  ensure(is_size(size), "a formula depends on more than sizes");
  runtime::Formula formula;
  const std::function<void(Expr)> append = [&](Expr expr) {
    for (const Expr operand : expr->operands) append(operand);
    if (expr->op != Op::Cast) formula.terms.push_back({expr->op, expr->value.bits});
  };
  append(size);
  return formula;
}

}  // namespace ricci::graph
