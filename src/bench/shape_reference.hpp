#pragma once

#include "ricci/fem/shape_kernel.hpp"

namespace ricci::bench {

/// The operators on one cell, by plain loops over the values of whole modes.
class ShapeReference {
 public:
  explicit ShapeReference(const fem::ShapeProblem& problem);

  std::vector<double> operator()(std::span<const double> factors, const std::vector<double>& in,
                                 double lambda) const;

 private:
  fem::Matrix slope_of(const fem::Matrix& f, int axis) const;

  const fem::ShapeProblem& problem_;
  fem::Matrix values_;
  std::vector<fem::Matrix> slopes_;
};

}  // namespace ricci::bench
