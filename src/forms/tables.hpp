// The algebra of small tables, at set-up.
#pragma once

#include "ricci/fem/lagrange.hpp"

namespace ricci::forms {

using fem::Matrix;

/// With exact zeros and ones where there is only rounding, since they shape the code.
Matrix cleaned(Matrix table);
Matrix product(const Matrix& a, const Matrix& b);
Matrix transposed(const Matrix& matrix);
Matrix entrywise_product(Matrix a, const Matrix& b);
/// Each row times its factor.
Matrix scaled(Matrix matrix, std::span<const double> factors);
Matrix rows_of(const Matrix& matrix, int first, int count);
/// One below the other.
Matrix stacked(const std::vector<Matrix>& blocks);
/// As few orthonormal rows as span the given ones.
Matrix orthonormal_rows(Matrix rows);

/// Entry (q, i) of table k is derivative k of polynomial i at point q.
std::vector<Matrix> tabulated(const fem::LagrangeElement& element, const Matrix& points);

}  // namespace ricci::forms
