// Conjugate gradients with Jacobi's preconditioner, as one task graph.
#pragma once

#include <functional>
#include <memory>

#include "ricci/fem/operator.hpp"
#include "ricci/graph.hpp"

namespace ricci::fem {

struct Convergence {
  std::int64_t iterations = 0;
  /// Over that of a solution which is 0 at all free nodes. Both norms weigh a node by 1 over its diagonal.
  double residual = 0;
  bool converged = false;
};

struct SolveOptions {
  double tolerance = 1e-10;  ///< for Convergence::residual
  std::int64_t most_iterations = 100'000;
  /// Called a few times a second. It changes no result, but stops the solve by returning false.
  std::function<bool(const Convergence&)> progress;
};

/// Solves A u = b at the nodes that are free. One thread may use it at a time.
class Solver {
 public:
  /// The nodes that are held have Dirichlet conditions, in every component. This takes the diagonal, with the
  /// coefficients as they are now, and throws unless that is positive. Ranks that share a node must
  /// agree on whether it is held.
  explicit Solver(const Operator& matrix, std::span<const std::int32_t> held_nodes = {});

  /// `u` gives the values of the nodes that are held, and a first guess at the others. Both vectors are on
  /// the operator's device. If constants are in the null space, b's mean is ignored and u's entries add up to
  /// 0. At a node that ranks share, the owner's entries count.
  Convergence solve(const View& b, const View& u, const SolveOptions& options = {}) const;

  /// The timeline of one more iteration after the last solve, whose result it leaves alone.
  Timeline profile() const;

  /// Whether no node is held and there is no mass term.
  bool has_null_space() const;

 private:
  class Iteration;
  std::shared_ptr<Iteration> iteration_;
};

}  // namespace ricci::fem
