#include "ricci/fem/tensor.hpp"

#include "ricci/symbolic.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Zeros and ones vanish here, so that a form tabulates nothing that they alone would multiply.
Lazy simplified(std::string_view name, const std::vector<Lazy>& operands) {
  if (name == "negative" && operands.size() == 1 && number_in(operands[0])) return -*number_in(operands[0]);
  if (operands.size() != 2) return pointwise(name, operands);
  const std::optional<double> a = number_in(operands[0]), b = number_in(operands[1]);
  if ((name == "add" || name == "subtract") && b == 0.0) return operands[0];
  if ((name == "multiply" || name == "divide") && (a == 0.0 || b == 1.0)) return operands[0];
  if ((name == "add" && a == 0.0) || (name == "multiply" && (a == 1.0 || b == 0.0))) return operands[1];
  return pointwise(name, operands);
}

bool is_zero(const Tensor& tensor) { return tensor.rank() == 0 && number_in(tensor.entries()[0]) == 0.0; }

int rows_of_square(const Tensor& matrix, std::string_view what) {
  if (matrix.rank() != 2 || matrix.shape()[0] != matrix.shape()[1])
    fail("{} takes a square matrix, not a tensor of shape {}", what, to_string(matrix.shape()));
  return static_cast<int>(matrix.shape()[0]);
}

Tensor list_of(std::int64_t count, const auto& part) {
  std::vector<Tensor> parts;
  for (int index = 0; index < count; ++index) parts.emplace_back(part(index));
  return Tensor::of(parts);
}

Tensor sum_of(std::int64_t count, const auto& term) {
  Tensor total;
  for (int index = 0; index < count; ++index) total = total + term(index);
  return total;
}

Tensor term_of_sum(std::string_view name, const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() && !is_zero(a) && !is_zero(b))
    fail("cannot {} tensors of the shapes {} and {}", name, to_string(a.shape()), to_string(b.shape()));
  return entrywise(name, {a, b});
}

}  // namespace

Tensor::Tensor(const Shape& shape, std::vector<Lazy> entries) : shape_(shape), entries_(std::move(entries)) {
  if (rank() > 2) fail("a tensor has at most two axes, not the shape {}", to_string(shape));
  if (entries_.empty() || View(nullptr, Type::F64, shape).size() != std::ssize(entries_))
    fail("a tensor of shape {} cannot have {} entries", to_string(shape), entries_.size());
  for (const Lazy& entry : entries_)
    if (entry.rank() != 0) fail("a tensor's entry is a scalar, not of shape {}", to_string(entry.shape()));
}

Tensor Tensor::of(const std::vector<Tensor>& parts) {
  Shape shape{std::ssize(parts)};
  std::vector<Lazy> entries;
  for (const Tensor& part : parts) {
    if (part.shape() != parts[0].shape())
      fail("a tensor's parts have the shapes {} and {}", to_string(parts[0].shape()),
           to_string(part.shape()));
    entries.insert(entries.end(), part.entries().begin(), part.entries().end());
  }
  if (!parts.empty())
    for (const std::int64_t extent : parts[0].shape()) shape.push_back(extent);
  return {shape, std::move(entries)};
}

Tensor Tensor::identity(int dimension) {
  return list_of(dimension, [&](int i) { return list_of(dimension, [&](int j) { return i == j; }); });
}

Tensor Tensor::operator[](int index) const {
  if (rank() == 0 || index < 0 || index >= shape_[0])
    fail("a tensor of shape {} has no part {}", to_string(shape_), index);
  if (rank() == 1) return entries_[index];
  const auto first = entries_.begin() + index * shape_[1];
  return {{shape_[1]}, {first, first + shape_[1]}};
}

Tensor entrywise(std::string_view name, const std::vector<Tensor>& operands) {
  Shape shape;
  std::size_t count = 1;
  for (const Tensor& operand : operands) {
    if (operand.rank() == 0) continue;
    if (!shape.empty() && operand.shape() != shape)
      fail("{}: the shapes {} and {} differ", name, to_string(shape), to_string(operand.shape()));
    shape = operand.shape();
    count = operand.entries().size();
  }
  std::vector<Lazy> entries;
  for (std::size_t place = 0; place < count; ++place) {
    std::vector<Lazy> scalars;
    for (const Tensor& operand : operands)
      scalars.push_back(operand.entries()[operand.rank() > 0 ? place : 0]);
    entries.push_back(simplified(name, scalars));
  }
  return {shape, std::move(entries)};
}

Tensor operator+(const Tensor& a, const Tensor& b) { return term_of_sum("add", a, b); }
Tensor operator-(const Tensor& a, const Tensor& b) { return term_of_sum("subtract", a, b); }

Tensor operator*(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) return entrywise("multiply", {a, b});
  if (a.rank() == 1) fail("* after a vector is ambiguous: use dot or outer");
  return dot(a, b);
}

Tensor operator/(const Tensor& a, const Tensor& scalar) {
  if (scalar.rank() != 0) fail("cannot divide by a tensor of shape {}", to_string(scalar.shape()));
  return a.rank() == 0 ? entrywise("divide", {a, scalar}) : a * (1 / scalar);
}

Tensor dot(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape()[a.rank() - 1] != b.shape()[0])
    fail("the shapes {} and {} have no product", to_string(a.shape()), to_string(b.shape()));
  if (a.rank() == 2) return list_of(a.shape()[0], [&](int row) { return dot(a[row], b); });
  return sum_of(a.shape()[0], [&](int k) { return a[k] * b[k]; });
}

Tensor inner(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape())
    fail("inner: the shapes {} and {} differ", to_string(a.shape()), to_string(b.shape()));
  return sum_of(std::ssize(a.entries()),
                [&](int k) { return Tensor(a.entries()[k]) * Tensor(b.entries()[k]); });
}

Tensor outer(const Tensor& a, const Tensor& b) {
  return a.rank() == 0 ? a * b : list_of(a.shape()[0], [&](int row) { return outer(a[row], b); });
}

Tensor transpose(const Tensor& matrix) {
  if (matrix.rank() != 2)
    fail("transpose takes a matrix, not a tensor of shape {}", to_string(matrix.shape()));
  return list_of(matrix.shape()[1],
                 [&](int i) { return list_of(matrix.shape()[0], [&](int j) { return matrix[j][i]; }); });
}

Tensor sym(const Tensor& matrix) {
  const int rows = rows_of_square(matrix, "sym");
  return list_of(rows, [&](int i) {
    return list_of(rows, [&](int j) {
      const auto [low, high] = std::minmax(i, j);
      return i == j ? matrix[i][i] : 0.5 * (matrix[low][high] + matrix[high][low]);
    });
  });
}

Tensor trace(const Tensor& matrix) {
  return sum_of(rows_of_square(matrix, "trace"), [&](int k) { return matrix[k][k]; });
}

Tensor cofactors(const Tensor& matrix) {
  const int rows = rows_of_square(matrix, "det, cofactors or inverse");
  if (rows > 3) fail("det, cofactors and inverse take up to 3 rows, not {}", rows);
  return list_of(rows, [&](int i) {
    return list_of(rows, [&](int j) {
      const auto at = [&](int down, int right) { return matrix[(i + down) % rows][(j + right) % rows]; };
      if (rows == 3) return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
      return rows == 1 ? Tensor(1) : i == j ? at(1, 1) : -at(1, 1);
    });
  });
}

Tensor det(const Tensor& matrix) {
  const Tensor minors = cofactors(matrix);
  return dot(matrix[0], minors[0]);
}

Tensor inverse(const Tensor& matrix) { return transpose(cofactors(matrix)) / det(matrix); }

}  // namespace ricci::fem
