#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/signature.hpp"

namespace ricci::runtime {
namespace {

constexpr i64 largest_structured_table = 65536;

TableStructure::Entry classify(double value) {
  using enum TableStructure::Entry;
  return value == 0 ? Zero : value == 1 ? One : value == -1 ? MinusOne : Any;
}

/// An entry may differ from its mirror image by what is rounding both in its row and in its column, so that
/// neither the matrix nor its transpose loses accuracy when the two are taken as equal.
int mirror_sign(const std::vector<double>& matrix, i64 rows, i64 columns, double epsilon) {
  std::vector<double> row_scale(rows), column_scale(columns);
  for (i64 i = 0; i < rows * columns; ++i) {
    if (!std::isfinite(matrix[i])) return 0;
    row_scale[i / columns] = std::max(row_scale[i / columns], std::abs(matrix[i]));
    column_scale[i % columns] = std::max(column_scale[i % columns], std::abs(matrix[i]));
  }
  for (const int sign : {1, -1}) {
    bool holds = true;
    for (i64 i = 0; holds && i < rows * columns; ++i)
      holds = std::abs(matrix[i] - sign * matrix[rows * columns - 1 - i]) <=
              4 * epsilon * std::min(row_scale[i / columns], column_scale[i % columns]);
    if (holds) return sign;
  }
  return 0;
}

}  // namespace

TableStructure structure_of(const void* values, Type type, std::span<const i64> shape) {
  const i64 count = std::reduce(shape.begin(), shape.end(), i64{1}, std::multiplies{});
  TableStructure structure;
  if (count > largest_structured_table || is_complex(type)) return structure;

  std::vector<double> entries(count);
  for (i64 i = 0; i < count; ++i) {
    entries[i] = convert(load_scalar(values, i, type), type, Type::F64).real();
    structure.entries.push_back(classify(entries[i]));
  }
  if (std::ranges::count(structure.entries, TableStructure::Entry::Any) == count) structure.entries.clear();

  const double epsilon =
      type == Type::F32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  if (is_float(type) && shape.size() == 2 && shape[0] >= 2 && shape[1] >= 2)
    structure.mirror_sign = mirror_sign(entries, shape[0], shape[1], epsilon);
  return structure;
}

}  // namespace ricci::runtime
