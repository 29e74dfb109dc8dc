// The kernel for one problem: a signature, its tables, and one call into kernels/shapes.ric.
#pragma once

#include <map>

#include "ricci/fem/shape_kernel.hpp"

namespace ricci::fem {

struct ShapeSource {
  struct Table {
    Shape shape;
    std::vector<double> entries;
  };

  std::string text;
  std::map<std::string, Table> tables;
  /// The axes into which the kernel splits a cell's factors, its points, its input and its output.
  Shape factor_axes, point_axes, in_axes, out_axes;
};

ShapeSource source_for(const ShapeProblem& problem, Method method);

/// What stands for the points of one axis in a factorised transform. Mass and Helmholtz on a regular cell are
/// polynomial along an axis that collapses none, so any exact rule gives their result.
enum class AxisRule : std::uint8_t {
  Own,      ///< the basis's
  Gauss,    ///< as many points as modes
  Legendre  ///< the coefficients of Legendre polynomials, whose tables are mostly zeros
};

AxisRule rule_for(const ShapeProblem& problem, int axis);

}  // namespace ricci::fem
