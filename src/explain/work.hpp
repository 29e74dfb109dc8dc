// Bytes and flops, counted from the graph.
#pragma once

#include <map>
#include <set>

#include "graph/expr.hpp"

namespace ricci::analysis {

/// Counts the work of one launch at given sizes.
class WorkCounter {
 public:
  WorkCounter(const std::vector<graph::Tensor>& tensors, std::span<const i64> sizes);

  /// Each distinct operation on reals counts once for each value of the variables that it depends on, in the
  /// first tensor that has it. A function such as sqrt is one flop, and fma two.
  double flops(graph::Tensor tensor) const { return flops_.at(tensor); }
  bool reads(graph::Tensor source) const { return entries_read_.contains(source); }
  /// Of the entries of `source` that the launch reads, each once.
  double bytes_read(graph::Tensor source) const;
  double bytes_written(graph::Tensor tensor) const;

  /// Whether the length of some sum depends on data, and so was guessed.
  bool is_estimate() const { return is_estimate_; }

 private:
  double value_of(graph::Expr size) const;
  double volume_of(const graph::Exprs& extents) const;
  double points_of(const graph::Exprs& variables) const;
  double count_of(graph::Expr variable) const;
  void measure_reduction(graph::Expr reduction, graph::Tensor tensor);
  double flops_of(graph::Expr expr, graph::Tensor tensor) const;
  void add_read(graph::Expr read);

  std::span<const i64> sizes_;
  std::map<graph::Expr, double> mean_counts_;  ///< of the indices that have no extent
  std::map<graph::Tensor, double> flops_;
  /// For each distinct set of entries of a tensor, how many it has.
  std::map<graph::Tensor, std::map<std::vector<int>, double>> entries_read_;
  bool is_estimate_ = false;
};

}  // namespace ricci::analysis
