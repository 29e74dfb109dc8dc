// The kernels of the module dg as cases, with the least work that each can take.
#pragma once

#include "bench/element_case.hpp"

namespace ricci::bench {

/// The cases of one degree. Their matrices are dense and random.
class DgOperators {
 public:
  DgOperators(Module dg, int degree);

  /// With a count, the case's name ends in it, and the fields are separate arrays.
  ElementCase grad(std::optional<int> fields = {}) const;
  ElementCase div(std::optional<int> fields = {}) const;
  ElementCase lift(std::optional<int> fields = {}) const;

  ElementCase div_of_three_arrays() const;
  ElementCase lift_of_mean() const;
  ElementCase mass() const;

  /// grad, div and lift through `Einsum`, with nothing bound.
  std::vector<ElementCase> einsums() const;

 private:
  ElementCase make(const std::string& name, const Argument& matrix, std::vector<Field> inputs, Field output,
                   double flops, std::optional<int> fields = {}) const;

  Module module_;
  int degree_;
  int n_;  ///< nodes of an element
  int m_;  ///< nodes of a face
  Array D_, L_, M_;
};

}  // namespace ricci::bench
