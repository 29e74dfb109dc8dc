#include "frontend/value.hpp"

#include <algorithm>

#include "graph/rewrite.hpp"
#include "support/fail.hpp"

namespace ricci::frontend {

std::vector<Part> Value::parts() const {
  return imaginary ? std::vector{Part::Real, Part::Imaginary} : std::vector{Part::Whole};
}

Value Value::part(Part which) const {
  return {shape,
          which != Part::Imaginary ? body
          : imaginary              ? imaginary
                                   : graph().absorbing_zero(body->type),
          weak, packings};
}

Value Value::mapped(const std::function<Expr(Expr)>& formula) const {
  return {shape, formula(body), weak, packings, imaginary ? formula(imaginary) : Expr{}};
}

Value by_parts(const Value& model, const std::function<Value(Part)>& make) {
  Value result = make(model.imaginary ? Part::Real : Part::Whole);
  if (model.imaginary) result.imaginary = make(Part::Imaginary).body;
  return result;
}

Value zeros(Value shape, Graph& graph, Type type) {
  shape.body = graph.number(0, part_type(type));
  shape.imaginary = is_complex(type) ? shape.body : Expr{};
  return shape;
}

Value slice(const Value& array, const Exprs& subscripts, Expr guard) {
  Graph& graph = array.graph();
  Value result{.weak = array.weak};
  Exprs replacements = subscripts;
  replacements.resize(array.shape.size());
  for (std::size_t axis = 0; axis < replacements.size(); ++axis) {
    if (replacements[axis]) continue;
    replacements[axis] = graph.axis(static_cast<int>(result.shape.size()), array.shape[axis]);
    result.shape.push_back(array.shape[axis]);
    if (!array.packings.empty()) result.packings.push_back(array.packings[axis]);
  }
  graph::Substitution at_entry(graph.axes(array.shape), std::move(replacements), guard);
  result.body = at_entry(array.body);
  if (array.imaginary) result.imaginary = at_entry(array.imaginary);
  return result;
}

Value stack(const std::vector<Value>& parts, const Exprs& shape) {
  Graph& graph = parts.front().graph();
  Value result{.shape = joined({graph.integer(std::ssize(parts))}, shape), .weak = parts.front().weak};
  const Exprs axes = graph.axes(result.shape);
  graph::Substitution shift(graph.axes(shape), {axes.begin() + 1, axes.end()});
  return by_parts(parts.front(), [&](Part which) {
    Exprs arms;
    for (const Value& part : parts) arms.push_back(shift(part.part(which).body));
    result.body = choose(axes.front(), arms);
    return result;
  });
}

Value contents(Tensor tensor, const Exprs& block_variables) {
  const Exprs shape(tensor->shape.begin() + std::ssize(block_variables), tensor->shape.end());
  return {shape, read(tensor, joined(block_variables, tensor->graph->axes(shape)))};
}

Tensor holder(const Value& value, const Exprs& block_variables) {
  if (value.body->op != Op::Read) return {};
  const Tensor tensor = value.body->tensor;
  const bool is_whole = tensor->shape == joined(extents_of(block_variables), value.shape) &&
                        value.body == contents(tensor, block_variables).body;
  return is_whole ? tensor : Tensor{};
}

Tensor store(const Value& value, const Exprs& block_variables, std::string_view name) {
  if (const Tensor tensor = holder(value, block_variables)) return tensor;
  Graph& graph = value.graph();
  const Exprs shape = joined(extents_of(block_variables), value.shape);
  if (shape.size() > max_rank)
    fail("'{}' has {} axes with those of its blocks, and an array has at most {}", name, shape.size(),
         max_rank);
  const Expr body =
      substitute(value.body, joined(block_variables, graph.axes(value.shape)), graph.axes(shape));
  return graph.map(shape, body, std::string(name));
}

Exprs extents_of(const Exprs& variables) {
  Exprs extents;
  for (const Expr variable : variables) extents.push_back(variable->extent);
  return extents;
}

Exprs indices_over(Graph& graph, const Exprs& extents) {
  Exprs indices;
  for (const Expr extent : extents) indices.push_back(graph.index(extent));
  return indices;
}

Exprs joined(Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool depends_on_any(Expr expr, const Exprs& variables) {
  return std::ranges::find_first_of(expr->variables, variables) != expr->variables.end();
}

}  // namespace ricci::frontend
