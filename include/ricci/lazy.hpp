// Lazy arrays, in NumPy's vocabulary. An operation only notes what is to be computed: see function.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "ricci/array.hpp"

namespace ricci {

namespace lazy {
struct Node;
}
struct Subscript;
using Subscripts = std::vector<Subscript>;

/// An immutable array that has not been computed. The handle is cheap to copy.
class Lazy {
 public:
  /// These borrow: the entries are read each time that a result is computed.
  Lazy(const Array& array);
  Lazy(const View& view);
  /// A number takes the type of the array that it meets, as Python's do in NumPy.
  Lazy(std::floating_point auto number) : Lazy(weak(static_cast<double>(number))) {}
  template <std::integral Whole>
  requires(!std::same_as<Whole, bool>) Lazy(Whole number)
      : Lazy(whole(static_cast<std::int64_t>(number), std::unsigned_integral<Whole>)) {}
  explicit Lazy(std::shared_ptr<const lazy::Node> node) : node_(std::move(node)) {}

  Type type() const;
  const Shape& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  std::int64_t size() const;

  Lazy operator[](std::int64_t index) const;
  /// NumPy's x[1:, 0, indices] is x[{Slice{1}, 0, indices}].
  Lazy operator[](const Subscripts& subscripts) const;
  /// A copy in which these entries are replaced. Of several values for one entry, the last holds.
  Lazy set(const Subscripts& subscripts, const Lazy& values) const;
  /// A copy with the values added to these entries, as often as each is named.
  Lazy add(const Subscripts& subscripts, const Lazy& values) const;

  /// One extent may be -1.
  Lazy reshape(const Shape& shape) const;
  /// Axis k of the result is axis `axes[k]`. With none, the axes are reversed.
  Lazy transpose(const Shape& axes = {}) const;
  Lazy broadcast_to(const Shape& shape) const;
  Lazy astype(Type type) const;

  const std::shared_ptr<const lazy::Node>& node() const { return node_; }

 private:
  static Lazy whole(std::int64_t number, bool is_unsigned);
  static Lazy weak(std::variant<double, std::int64_t> number);

  std::shared_ptr<const lazy::Node> node_;
};

/// Python's start:stop:step, so Slice{} is a whole axis.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};
enum class Marker { NewAxis, Ellipsis };
inline constexpr Marker new_axis = Marker::NewAxis, ellipsis = Marker::Ellipsis;

struct Subscript {
  Subscript(std::integral auto index) : value(static_cast<std::int64_t>(index)) {}
  Subscript(Slice slice) : value(slice) {}
  Subscript(Marker marker) : value(marker) {}
  Subscript(const Lazy& indices) : value(indices) {}

  std::variant<std::int64_t, Slice, Marker, Lazy> value;
};

/// A copy of data that never changes. The zeros and symmetries of a small one shape the code, and a large one
/// is checked once, as with `const` and `fixed` parameters. It serves on any device.
Lazy constant(const View& data);
Lazy full(const Shape& shape, const Lazy& value);
/// 0, 1, ... below `count`, as i64.
Lazy arange(std::int64_t count);

Lazy stack(const std::vector<Lazy>& arrays, int axis = 0);
Lazy concatenate(const std::vector<Lazy>& arrays, int axis = 0);
Lazy roll(const Lazy& array, std::int64_t shift, int axis);

/// Over these axes, or else over all.
Lazy sum(const Lazy& array, const std::optional<Shape>& axes = {});
Lazy mean(const Lazy& array, const std::optional<Shape>& axes = {});
Lazy amax(const Lazy& array, const std::optional<Shape>& axes = {});
Lazy amin(const Lazy& array, const std::optional<Shape>& axes = {});
Lazy prod(const Lazy& array, const std::optional<Shape>& axes = {});
Lazy any(const Lazy& array, const std::optional<Shape>& axes = {});
Lazy all(const Lazy& array, const std::optional<Shape>& axes = {});

Lazy argmax(const Lazy& array, int axis);
Lazy argmin(const Lazy& array, int axis);
Lazy cumsum(const Lazy& array, int axis);
Lazy cumprod(const Lazy& array, int axis);

Lazy lazy_einsum(std::string_view subscripts, const std::vector<Lazy>& operands);
/// A template, so that einsum.hpp's overload is preferred for plain arrays in braces.
template <class = void>
Lazy einsum(std::string_view subscripts, const std::vector<Lazy>& operands) {
  return lazy_einsum(subscripts, operands);
}
/// At least one operand is lazy. With none, einsum.hpp's overload computes at once.
template <class... Operands>
requires(std::same_as<Operands, Lazy> || ...) Lazy
    einsum(std::string_view subscripts, const Operands&... operands) {
  return einsum(subscripts, std::vector<Lazy>{Lazy(operands)...});
}
Lazy matmul(const Lazy& a, const Lazy& b);

/// The pointwise operation with this name in NumPy, such as "add" or "arctan2". Operands broadcast.
Lazy pointwise(std::string_view name, const std::vector<Lazy>& operands);

inline Lazy where(const Lazy& condition, const Lazy& yes, const Lazy& no) {
  return pointwise("where", {condition, yes, no});
}

inline Lazy clip(const Lazy& array, const Lazy& least, const Lazy& greatest) {
  return pointwise("minimum", {pointwise("maximum", {array, least}), greatest});
}

// These are templates only so that a call on plain numbers never finds them.
#define RICCI_UNARY(function, name) \
  Lazy function(const std::same_as<Lazy> auto& x) { return pointwise(name, {x}); }
#define RICCI_BINARY(function, name)                                                              \
  template <std::convertible_to<Lazy> A, std::convertible_to<Lazy> B>                             \
  requires std::same_as<A, Lazy> || std::same_as<B, Lazy> Lazy function(const A& a, const B& b) { \
    return pointwise(name, {a, b});                                                               \
  }
// clang-format off
RICCI_UNARY(operator-, "negative") RICCI_UNARY(operator!, "logical_not")
RICCI_BINARY(operator+, "add") RICCI_BINARY(operator-, "subtract") RICCI_BINARY(operator*, "multiply")
RICCI_BINARY(operator/, "divide") RICCI_BINARY(operator%, "remainder")
RICCI_BINARY(operator<, "less") RICCI_BINARY(operator<=, "less_equal") RICCI_BINARY(operator==, "equal")
RICCI_BINARY(operator>, "greater") RICCI_BINARY(operator>=, "greater_equal") RICCI_BINARY(operator!=, "not_equal")
RICCI_BINARY(operator&&, "logical_and") RICCI_BINARY(operator||, "logical_or")
RICCI_BINARY(maximum, "maximum") RICCI_BINARY(minimum, "minimum") RICCI_BINARY(pow, "power")
RICCI_BINARY(atan2, "arctan2") RICCI_BINARY(hypot, "hypot") RICCI_BINARY(copysign, "copysign")
RICCI_UNARY(abs, "absolute") RICCI_UNARY(sqrt, "sqrt") RICCI_UNARY(exp, "exp") RICCI_UNARY(log, "log")
RICCI_UNARY(sin, "sin") RICCI_UNARY(cos, "cos") RICCI_UNARY(tan, "tan") RICCI_UNARY(tanh, "tanh")
RICCI_UNARY(floor, "floor") RICCI_UNARY(ceil, "ceil") RICCI_UNARY(isnan, "isnan")
RICCI_UNARY(sign, "sign") RICCI_UNARY(isfinite, "isfinite") RICCI_BINARY(floor_divide, "floor_divide")
// clang-format on
#undef RICCI_UNARY
#undef RICCI_BINARY

}  // namespace ricci
