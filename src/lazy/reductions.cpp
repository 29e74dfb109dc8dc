// Sums, extremes and contractions.
#include <fmt/ranges.h>

#include "api/einsum_source.hpp"
#include "lazy/node.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using lazy::Words;

std::vector<bool> named_axes(const Lazy& array, const std::optional<Shape>& axes, std::string_view what) {
  std::vector<bool> is_named(array.rank(), !axes);
  for (const std::int64_t axis : axes.value_or(Shape{})) {
    const std::size_t place = lazy::axis_among(axis, array.rank(), what);
    if (is_named[place]) fail("{}: axis {} is named twice", what, place);
    is_named[place] = true;
  }
  return is_named;
}

Lazy reduced(const Lazy& array, const std::optional<Shape>& axes, std::string_view function,
             std::string_view what) {
  const std::vector<bool> is_reduced = named_axes(array, axes, what);
  Words subscripts, bounds;
  Shape shape;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t extent = array.shape()[axis];
    if (is_reduced[axis] && extent == 0 && function != "sum")
      fail("{}: axis {} of shape {} is empty", what, axis, to_string(array.shape()));
    subscripts.push_back(is_reduced[axis] ? fmt::format("r{}", axis) : fmt::format("i{}", shape.size()));
    if (is_reduced[axis])
      bounds.push_back(subscripts.back());
    else
      shape.push_back(extent);
  }
  if (bounds.empty()) return array;
  if (array.size() == 0) return lazy::zeros(array.type(), shape, {array});
  const std::string formula =
      fmt::format("{}({}, {})", function, fmt::join(bounds, ", "), lazy::entry(0, subscripts));
  return lazy::stated(array.type(), shape, lazy::assignment("$$", shape, formula), {array});
}

Lazy extreme(const Lazy& array, const std::optional<Shape>& axes, std::string_view function,
             std::string_view what) {
  return reduced(array.type() == Type::Bool ? array.astype(Type::I32) : array, axes, function, what)
      .astype(array.type());
}

/// In the type of its sums and products.
Lazy widened(const Lazy& array) {
  return array.astype(is_float(array.type())      ? array.type()
                      : is_unsigned(array.type()) ? Type::U64
                                                  : Type::I64);
}

Lazy along(const Lazy& array, std::size_t axis, const Subscript& subscript) {
  Subscripts subscripts(axis, Slice{});
  subscripts.push_back(subscript);
  return array[subscripts];
}

/// Entries 0 and 1 combined, then 2 and 3, and so on. An odd one is left out.
Lazy pairs(const Lazy& array, std::size_t axis, std::string_view operation) {
  return pointwise(operation, {along(array, axis, Slice{0, -1, 2}), along(array, axis, Slice{1, {}, 2})});
}

Lazy product_along(const Lazy& array, std::size_t axis) {
  const std::int64_t extent = array.shape()[axis];
  if (extent == 0) return sum(array, Shape{static_cast<std::int64_t>(axis)}) + 1;
  if (extent == 1) return along(array, axis, 0);
  const Lazy most = product_along(pairs(array, axis, "multiply"), axis);
  return extent % 2 == 0 ? most : most * along(array, axis, -1);
}

/// By the scan of the pairs, so that the work is linear and the depth logarithmic.
Lazy scanned(const Lazy& array, std::size_t axis, std::string_view operation, char symbol) {
  if (array.shape()[axis] < 2) return array;
  const Lazy halves = scanned(pairs(array, axis, operation), axis, operation, symbol);
  Words subscripts = lazy::indices(array.rank());
  const std::string index = subscripts[axis], own = lazy::entry(0, subscripts);
  subscripts[axis] = fmt::format("max({} - 1, 0) / 2", index);
  return lazy::computed(array.type(), array.shape(),
                        fmt::format("where({0} == 0, {1}, where({0} % 2 == 1, {2}, {2} {3} {1}))", index, own,
                                    lazy::entry(1, subscripts), symbol),
                        {array, halves});
}

/// The first place of the extreme, which is that of a NaN if there is one.
Lazy place_of(const Lazy& array, int axis, std::string_view function, std::string_view what) {
  const Lazy best = extreme(array, Shape{axis}, function, what);
  const std::size_t place = lazy::axis_among(axis, array.rank(), what);
  const std::int64_t extent = array.shape()[place];
  Subscripts column(array.rank(), new_axis);
  column[place] = Slice{};
  return amin(where(array == along(best, place, new_axis) || array != array, arange(extent)[column], extent),
              Shape{axis});
}

}  // namespace

Lazy sum(const Lazy& array, const std::optional<Shape>& axes) {
  return reduced(widened(array), axes, "sum", "sum");
}

Lazy prod(const Lazy& array, const std::optional<Shape>& axes) {
  const std::vector<bool> is_reduced = named_axes(array, axes, "prod");
  Lazy product = widened(array);
  for (std::size_t axis = is_reduced.size(); axis-- > 0;)
    if (is_reduced[axis]) product = product_along(product, axis);
  return product;
}

Lazy any(const Lazy& array, const std::optional<Shape>& axes) {
  return reduced(widened(array.astype(Type::Bool)), axes, "sum", "any") != 0;
}
Lazy all(const Lazy& array, const std::optional<Shape>& axes) {
  return reduced(widened(!array), axes, "sum", "all") == 0;
}

Lazy cumsum(const Lazy& array, int axis) {
  return scanned(widened(array), lazy::axis_among(axis, array.rank(), "cumsum"), "add", '+');
}
Lazy cumprod(const Lazy& array, int axis) {
  return scanned(widened(array), lazy::axis_among(axis, array.rank(), "cumprod"), "multiply", '*');
}

Lazy argmax(const Lazy& array, int axis) { return place_of(array, axis, "maximum", "argmax"); }
Lazy argmin(const Lazy& array, int axis) { return place_of(array, axis, "minimum", "argmin"); }

Lazy mean(const Lazy& array, const std::optional<Shape>& axes) {
  const Lazy total = reduced(is_float(array.type()) ? array : array.astype(Type::F64), axes, "sum", "mean");
  return total / (array.size() / std::max<std::int64_t>(total.size(), 1));
}

Lazy amax(const Lazy& array, const std::optional<Shape>& axes) {
  return extreme(array, axes, "maximum", "amax");
}
Lazy amin(const Lazy& array, const std::optional<Shape>& axes) {
  return extreme(array, axes, "minimum", "amin");
}

Lazy lazy_einsum(std::string_view subscripts, const std::vector<Lazy>& operands) try {
  const api::Subscripts parsed = api::parse_subscripts(subscripts);
  if (parsed.operands.size() != operands.size())
    fail("expected {} operands, but got {}", parsed.operands.size(), operands.size());
  std::vector<api::ArrayType> arrays;
  Words names;
  for (const Lazy& operand : operands) {
    names.push_back(lazy::entry(arrays.size(), {}));
    arrays.push_back({operand.type(), operand.shape()});
  }
  const api::EinsumStatement statement = api::einsum_statement(parsed, "$$", names, arrays);
  const auto& [type, shape] = statement.result;
  if (std::ranges::any_of(operands, [](const Lazy& operand) { return operand.size() == 0; }))
    return lazy::zeros(type, shape, operands);
  return lazy::stated(type, shape, statement.text, operands);
} catch (const Error& error) {
  fail("einsum \"{}\": {}", subscripts, error.what());
}

Lazy matmul(const Lazy& a, const Lazy& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape()[a.rank() - 1] != b.shape()[std::max(b.rank() - 2, 0)])
    fail("matmul: the shapes {} and {} do not fit", to_string(a.shape()), to_string(b.shape()));
  const std::string_view row = a.rank() > 1 ? "i" : "", column = b.rank() > 1 ? "j" : "";
  return einsum(fmt::format("...{0}k,...k{1}->...{0}{1}", row, column), a, b);
}

}  // namespace ricci
