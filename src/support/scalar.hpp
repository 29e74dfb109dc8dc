// What each scalar operation means. Constant folding, `reference` and `sim` all take it from here.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ricci/type.hpp"

namespace ricci {

using i64 = std::int64_t;

// clang-format off
enum class Op : std::uint8_t {
  // Leaves and structured nodes of expressions, which graph/expr.hpp describes.
  Literal, Size, Axis, Index, Read, Reduce, Require, Search, State, While, Result,
  // Integers wrap. A cast to an integer truncates and saturates, and takes NaN to 0.
  Cast, Neg, Abs, Add, Sub, Mul, Fma,
  Div,            // real for floats; truncating for integers, which only the loop IR uses
  FloorDiv, Mod,  // floored; for integers both give 0 when the divisor is 0
  Min, Max,       // NaN propagates
  Less, LessEqual, Equal, Not, And, Or, Select, BitAnd, BitOr, BitXor,
  // Functions of floats, named as in C.
  Sqrt, Cbrt, Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh,
  Asinh, Acosh, Atanh, Erf, Erfc, Floor, Ceil, Trunc, Rint, Pow, Atan2, Hypot, Copysign, Fmod,
};
// clang-format on

constexpr bool is_math_function(Op op) { return op >= Op::Sqrt; }
constexpr bool is_comparison(Op op) { return op == Op::Less || op == Op::LessEqual || op == Op::Equal; }

/// The symbol of an infix operator, or else the name of the function.
std::string_view name_of(Op op);
std::optional<Op> math_function_named(std::string_view name);
int arity(Op op);

/// Only the front end and the runtime know complex numbers. Between them, each part is an array of its own.
enum class Part : std::uint8_t { Whole, Real, Imaginary };

/// Where that part of an entry lies, among numbers of its own type.
template <class Place>
Place place_of_part(Place entry, Part part) {
  return part == Part::Whole ? entry : entry * 2 + (part == Part::Imaginary ? 1 : 0);
}

/// A value whose type is kept elsewhere. Floats are held as doubles; integers and bools are extended to 64
/// bits.
struct Scalar {
  i64 bits = 0;

  static Scalar of_real(double value) { return {std::bit_cast<i64>(value)}; }
  double real() const { return std::bit_cast<double>(bits); }
  bool operator==(const Scalar&) const = default;
};

Scalar convert(Scalar value, Type from, Type to);

/// Applies any operation after Cast. `type` is that of the operands (of the arms, for Select).
Scalar apply(Op op, Type type, Scalar a, Scalar b = {}, Scalar c = {});

/// The result of reducing nothing with Add, Mul, Min or Max.
Scalar identity_of(Op op, Type type);

Scalar load_scalar(const void* array, i64 index, Type type);
void store_scalar(void* array, i64 index, Type type, Scalar value);
std::string to_string(Scalar value, Type type);

constexpr i64 ceil_div(i64 a, i64 b) { return (a + b - 1) / b; }
constexpr i64 round_up(i64 a, i64 multiple) { return ceil_div(a, multiple) * multiple; }

}  // namespace ricci
