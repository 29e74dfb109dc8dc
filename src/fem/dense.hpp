// Matrices with extra digits, for tables that come from an ill-conditioned basis and are rounded once.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "ricci/fem/basis.hpp"

namespace ricci::fem {

struct Dense {
  Dense(std::size_t row_count, std::size_t column_count, const auto& entry)
      : rows(row_count, std::vector<long double>(column_count)) {
    for (std::size_t i = 0; i < row_count; ++i)
      for (std::size_t j = 0; j < column_count; ++j) rows[i][j] = entry(i, j);
  }

  Dense operator*(const Dense& other) const {
    return {rows.size(), other.rows[0].size(), [&](std::size_t i, std::size_t j) {
              long double sum = 0;
              for (std::size_t k = 0; k < other.rows.size(); ++k) sum += rows[i][k] * other.rows[k][j];
              return sum;
            }};
  }

  Dense transposed() const {
    return {rows[0].size(), rows.size(), [&](std::size_t i, std::size_t j) { return rows[j][i]; }};
  }

  /// Of a singular matrix, it is huge or not finite.
  Dense inverse() const {
    Dense result = *this;
    std::vector<std::size_t> pivots;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      std::size_t& largest = pivots.emplace_back(k);
      for (std::size_t i = k; i < rows.size(); ++i)
        if (std::abs(result.rows[i][k]) > std::abs(result.rows[largest][k])) largest = i;
      std::vector<long double>& pivot_row = result.rows[k];
      pivot_row.swap(result.rows[largest]);
      const long double pivot = std::exchange(pivot_row[k], 1);
      for (long double& entry : pivot_row) entry /= pivot;
      for (std::vector<long double>& row : result.rows) {
        const long double factor = &row == &pivot_row ? 0 : std::exchange(row[k], 0);
        for (std::size_t j = 0; j < row.size(); ++j) row[j] -= factor * pivot_row[j];
      }
    }
    for (std::vector<long double>& row : result.rows)
      for (std::size_t k = rows.size(); k-- > 0;) std::swap(row[k], row[pivots[k]]);
    return result;
  }

  void append_to(Matrix& matrix) const {
    matrix.rows += static_cast<int>(rows.size());
    matrix.columns = static_cast<int>(rows[0].size());
    for (const auto& row : rows) {
      // What is lost in rounding anyway becomes a zero, which the compiler skips.
      const long double noise =
          1e-16L * std::abs(std::ranges::max(row, {}, [](long double entry) { return std::abs(entry); }));
      for (const long double entry : row)
        matrix.entries.push_back(std::abs(entry) > noise ? static_cast<double>(entry) : 0);
    }
  }

  std::vector<std::vector<long double>> rows;
};

}  // namespace ricci::fem
