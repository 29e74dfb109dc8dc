// The boundary-value problem -div(h1 grad u) + h2 u = source, from expressions to its solution.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ricci/fem/quadrature.hpp"
#include "ricci/fem/solver.hpp"

namespace ricci::fem {

struct Condition {
  /// A name or a number. If empty, all of the boundary that no other condition names.
  std::string boundary;
  /// Without one, the exact solution gives it: for a Neumann condition, only a manufactured one can.
  std::optional<Expression> value;
};

/// With no source, no exact solution and no value on any boundary, a Problem manufactures them.
struct Equation {
  Expression h1 = 1, h2 = 0;
  std::optional<Expression> source;  ///< 0 unless given
  std::optional<Expression> exact;
  /// Values of u. Where two boundaries meet, the later holds. A facet with no condition has the exact
  /// solution, or else 0.
  std::vector<Condition> dirichlet;
  /// Values of h1 times u's derivative along the outward normal.
  std::vector<Condition> neumann;
  /// With 0, as many as the data have. An expression of one component serves for all.
  int components = 0;
  int gauss_points = 0;  ///< as in a Form
  bool atomics = false;  ///< as in a Form
};

/// The equation with a smooth exact solution that has the mesh's periods, and with that solution's source
/// and fluxes in place of any that it had. Throws if no such solution fits the mesh or h1.
Equation manufactured(const Mesh& mesh, Equation equation = {});

struct Solution {
  Array u;  ///< a vector, on the problem's device
  Convergence convergence;
};

/// An Equation on a Space. One thread may use it at a time.
class Problem {
 public:
  Problem(const Space& space, Device device, const Equation& equation = {});

  /// With whatever was manufactured, and its number of components.
  const Equation& equation() const;
  bool is_manufactured() const;

  /// Whether no boundary is Dirichlet and h2 is 0. The solution then has a mean of 0.
  bool has_null_space() const;
  /// With a null space, the integrals of the source and the fluxes must cancel. This is the share of the
  /// load, from 0 to 1, that does not. A constant is taken from the source to make up for it.
  double imbalance() const;

  /// Starts from 0 at the nodes that are free.
  Solution solve(const SolveOptions& options = {}) const;
  /// From a vector to the exact solution, less its mean if there is a null space, at order + 2 Gauss points
  /// along each axis. Nothing if the equation has none.
  std::optional<Distance> error(const View& u) const;
  /// As Solver::profile().
  Timeline profile() const;

 private:
  class System;
  std::shared_ptr<const System> system_;
};

}  // namespace ricci::fem
