#include "explain/work.hpp"

#include <algorithm>
#include <cmath>

#include "graph/build.hpp"
#include "graph/loop.hpp"
#include "graph/program.hpp"
#include "graph/rewrite.hpp"

namespace ricci::analysis {
namespace {

using graph::Expr;
using graph::Exprs;
using graph::Tensor;

int flops_of_one(Op op) {
  if (op == Op::Fma) return 2;
  return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Div || op == Op::Min || op == Op::Max ||
         is_math_function(op);
}

}  // namespace

WorkCounter::WorkCounter(const std::vector<Tensor>& tensors, std::span<const i64> sizes) : sizes_(sizes) {
  std::set<Expr> counted;
  for (const Tensor tensor : tensors) {
    Exprs nodes;
    graph::walk(expressions_of(tensor), [&](Expr expr) { nodes.push_back(expr); });
    is_estimate_ |= std::ranges::any_of(nodes, [](Expr node) { return node->op == Op::While; });
    // Outer reductions first, since the length of an inner one may depend on their indices.
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
      if ((*node)->op == Op::Reduce && !(*node)->operands[0]->extent) measure_reduction(*node, tensor);

    double& flops = flops_[tensor] =
        tensor->combine && is_float(tensor->type) ? volume_of(tensor->domain) : 0;
    for (const Expr node : nodes) {
      if (counted.insert(node).second) flops += flops_of(node, tensor);
      if (node->op == Op::Read) add_read(node);
      if (node->op == Op::Search) entries_read_[node->tensor][{}] = volume_of(node->tensor->shape);
    }
  }
}

double WorkCounter::bytes_read(Tensor source) const {
  double entries = 0;
  for (const auto& [set, count] : entries_read_.at(source)) entries += count;
  return std::min(entries, volume_of(source->shape)) * size_of(source->type);
}

double WorkCounter::bytes_written(Tensor tensor) const {
  return std::min(volume_of(tensor->domain), volume_of(tensor->shape)) * size_of(tensor->type);
}

double WorkCounter::value_of(Expr size) const {
  return static_cast<double>(std::max<i64>(formula_of(size).evaluate(sizes_), 0));
}

double WorkCounter::volume_of(const Exprs& extents) const {
  double volume = 1;
  for (const Expr extent : extents) volume *= value_of(extent);
  return volume;
}

double WorkCounter::points_of(const Exprs& variables) const {
  double points = 1;
  for (const Expr variable : variables) points *= count_of(variable);
  return points;
}

double WorkCounter::count_of(Expr variable) const {
  if (variable->op == Op::State) return 1;
  return variable->extent ? value_of(variable->extent) : mean_counts_.at(variable);
}

void WorkCounter::measure_reduction(Expr reduction, Tensor tensor) {
  const Expr index = reduction->operands[0], count = reduction->operands[1];
  graph::Graph& graph = *count->graph;
  if (!count->reads && !count->reduces) {
    // The mean of an affine count is its value at the middle of its variables' ranges.
    double mean = 0;
    for (const double bias : {0.0, 0.5}) {
      Exprs middle;
      for (const Expr variable : count->variables)
        middle.push_back(graph.integer(static_cast<i64>(std::max(count_of(variable) - 1, 0.0) / 2 + bias)));
      mean += value_of(substitute(count, count->variables, middle)) / 2;
    }
    mean_counts_[index] = mean;
    return;
  }
  // As in a sparse product, the sums of all points are taken to share out the array that they run along.
  is_estimate_ = true;
  double shortest = INFINITY;
  graph::walk({reduction->operands[2]}, [&](Expr expr) {
    for (std::size_t axis = 0; expr->op == Op::Read && axis < expr->subscripts().size(); ++axis) {
      const Expr subscript = expr->subscripts()[axis];
      const bool is_direct = subscript == index || std::ranges::count(subscript->operands, index) > 0;
      if (is_direct) shortest = std::min(shortest, value_of(expr->tensor->shape[axis]));
    }
  });
  const double sums = std::min(points_of(count->variables), volume_of(tensor->domain));
  mean_counts_[index] = std::isinf(shortest) ? 1 : shortest / std::max(sums, 1.0);
}

double WorkCounter::flops_of(Expr expr, Tensor tensor) const {
  if (!is_float(expr->type)) return 0;
  const double each =
      expr->op == Op::Reduce ? std::max(count_of(expr->operands[0]) - 1, 0.0) : flops_of_one(expr->op);
  // Nothing tells how many turns a loop takes, so it counts as one at each point.
  return each * (holds_state(expr) ? volume_of(tensor->domain) : points_of(expr->variables));
}

void WorkCounter::add_read(Expr read) {
  // Reads that differ only in which variable spans a whole axis take the same entries.
  constexpr int whole_axis = -1;
  std::vector<int> set;
  std::set<Expr> variables;
  double at_most = 1;
  for (std::size_t axis = 0; const Expr subscript : read->subscripts()) {
    const Expr extent = read->tensor->shape[axis++];
    set.push_back(subscript->is_variable() && subscript->extent == extent ? whole_axis : subscript->id);
    variables.insert(subscript->variables.begin(), subscript->variables.end());
    at_most *= subscript->variables.empty() ? 1 : value_of(extent);
  }
  double& entries = entries_read_[read->tensor][set];
  entries = std::max(entries, holds_state(read)
                                  ? at_most
                                  : std::min(at_most, points_of({variables.begin(), variables.end()})));
}

}  // namespace ricci::analysis
