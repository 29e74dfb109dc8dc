#include "forms/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ricci::forms {
namespace {

std::span<double> row_of(Matrix& matrix, int row) { return {&matrix(row, 0), std::size_t(matrix.columns)}; }

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void project_out(std::span<double> row, std::span<const double> unit) {
  const double part = dot(row, unit);
  for (std::size_t i = 0; i < row.size(); ++i) row[i] -= part * unit[i];
}

}  // namespace

Matrix cleaned(Matrix table) {
  constexpr double rounding = 1e-15;
  double largest = 0;
  for (const double entry : table.entries) largest = std::max(largest, std::abs(entry));
  for (double& entry : table.entries)
    for (const double whole : {-1.0, 0.0, 1.0})
      if (std::abs(entry - whole) <= rounding * largest) entry = whole;
  return table;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result{a.rows, b.columns, std::vector<double>(std::size_t(a.rows) * b.columns)};
  for (int i = 0; i < a.rows; ++i)
    for (int k = 0; k < a.columns; ++k)
      for (int j = 0; j < b.columns; ++j) result(i, j) += a(i, k) * b(k, j);
  return result;
}

Matrix transposed(const Matrix& matrix) {
  Matrix result{matrix.columns, matrix.rows};
  for (int j = 0; j < matrix.columns; ++j)
    for (int i = 0; i < matrix.rows; ++i) result.entries.push_back(matrix(i, j));
  return result;
}

Matrix entrywise_product(Matrix a, const Matrix& b) {
  for (std::size_t place = 0; place < a.entries.size(); ++place) a.entries[place] *= b.entries[place];
  return a;
}

Matrix scaled(Matrix matrix, std::span<const double> factors) {
  for (int row = 0; row < matrix.rows; ++row)
    for (double& entry : row_of(matrix, row)) entry *= factors[row];
  return matrix;
}

Matrix rows_of(const Matrix& matrix, int first, int count) {
  const auto begin = matrix.entries.begin() + std::ptrdiff_t{first} * matrix.columns;
  return {count, matrix.columns, {begin, begin + std::ptrdiff_t{count} * matrix.columns}};
}

Matrix stacked(const std::vector<Matrix>& blocks) {
  Matrix result{0, blocks.front().columns};
  for (const Matrix& block : blocks) {
    result.rows += block.rows;
    result.entries.insert(result.entries.end(), block.entries.begin(), block.entries.end());
  }
  return result;
}

// Gram and Schmidt's method, which takes the longest remainder next and projects it twice.
Matrix orthonormal_rows(Matrix rows) {
  constexpr double negligible_square = 1e-26;
  Matrix basis{0, rows.columns};
  double first_square = 0;
  while (basis.rows < basis.columns) {
    std::vector<double> squares;
    for (int row = 0; row < rows.rows; ++row) squares.push_back(dot(row_of(rows, row), row_of(rows, row)));
    const auto longest = std::ranges::max_element(squares);
    if (basis.rows == 0) first_square = *longest;
    if (*longest <= negligible_square * first_square) break;
    Matrix next = rows_of(rows, static_cast<int>(longest - squares.begin()), 1);
    for (int row = 0; row < basis.rows; ++row) project_out(next.entries, row_of(basis, row));
    next = scaled(next, std::array{1 / std::sqrt(dot(next.entries, next.entries))});
    for (int row = 0; row < rows.rows; ++row) project_out(row_of(rows, row), next.entries);
    basis = stacked({basis, next});
  }
  return basis;
}

std::vector<Matrix> tabulated(const fem::LagrangeElement& element, const Matrix& points) {
  std::vector<Matrix> tables{element.values(points)};
  const Matrix gradients = element.gradients(points);
  for (int axis = 0; axis < points.columns; ++axis)
    tables.push_back(rows_of(gradients, axis * points.rows, points.rows));
  return tables;
}

}  // namespace ricci::forms
