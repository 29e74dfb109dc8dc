#include "bench/shape_reference.hpp"

namespace ricci::bench {

using fem::Matrix;
using enum fem::Operation;

ShapeReference::ShapeReference(const fem::ShapeProblem& problem)
    : problem_(problem), values_(problem.basis.values()) {
  const bool tests_slopes = problem.operation == IProductWRTDerivBase || problem.operation == Helmholtz;
  for (int axis = 0; tests_slopes && axis < problem.basis.dimension(); ++axis)
    slopes_.push_back(slope_of(values_, axis));
}

Matrix ShapeReference::slope_of(const Matrix& f, int axis) const {
  using enum fem::CellCoordinates;
  return problem_.basis.derivative(f, axis, problem_.is_deformed ? Collapsed : Cartesian);
}

std::vector<double> ShapeReference::operator()(std::span<const double> factors, const std::vector<double>& in,
                                               double lambda) const {
  const fem::Operation operation = problem_.operation;
  const int d = problem_.basis.dimension(), modes = values_.rows, points = values_.columns;
  const auto g = [&](int factor, int i) {
    return factors[problem_.is_deformed ? factor * points + i : factor];
  };

  Matrix f{1, points, in};
  if (input_of(operation) == fem::FieldKind::Coefficients) {
    f.entries.assign(points, 0);
    for (int m = 0; m < modes; ++m)
      for (int i = 0; i < points; ++i) f(0, i) += values_(m, i) * in[m];
  }
  if (operation == BwdTrans) return f.entries;

  Matrix flux{d, points, std::vector<double>(static_cast<std::size_t>(d) * points)};
  for (int a = 0; a < d && operation != IProductWRTBase && operation != Mass; ++a) {
    const std::vector<double> part = operation == IProductWRTDerivBase
                                         ? std::vector(in.begin() + a * points, in.begin() + (a + 1) * points)
                                         : slope_of(f, a).entries;
    for (int b = 0; b < d; ++b) {
      const int factor = operation == PhysDeriv   ? b * d + a
                         : operation != Helmholtz ? a * d + b
                         : a == b                 ? 1 + a
                                                  : d + a + b;
      for (int i = 0; i < points; ++i) flux(b, i) += g(factor, i) * part[i];
    }
  }
  if (operation == PhysDeriv) return flux.entries;

  const double mass = operation == Helmholtz ? lambda : operation == IProductWRTDerivBase ? 0 : 1;
  std::vector<double> out(modes);
  for (int m = 0; m < modes; ++m)
    for (int i = 0; i < points; ++i) {
      double term = mass * g(0, i) * f(0, i) * values_(m, i);
      for (int a = 0; a < std::ssize(slopes_); ++a) term += flux(a, i) * slopes_[a](m, i);
      out[m] += (problem_.is_deformed ? 1 : problem_.basis.weights[i]) * term;
    }
  return out;
}

}  // namespace ricci::bench
