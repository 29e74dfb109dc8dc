#include "support/scalar.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "support/fail.hpp"

namespace ricci {
namespace {

constexpr auto op_names = std::to_array<std::string_view>(
    {"literal", "size",  "axis",  "index",    "read", "reduce", "require", "search", "state", "while",
     "result",  "cast",  "neg",   "abs",      "+",    "-",      "*",       "fma",    "/",     "//",
     "%",       "min",   "max",   "<",        "<=",   "==",     "not",     "and",    "or",    "where",
     "&",       "|",     "^",     "sqrt",     "cbrt", "exp",    "exp2",    "expm1",  "log",   "log2",
     "log10",   "log1p", "sin",   "cos",      "tan",  "asin",   "acos",    "atan",   "sinh",  "cosh",
     "tanh",    "asinh", "acosh", "atanh",    "erf",  "erfc",   "floor",   "ceil",   "trunc", "rint",
     "pow",     "atan2", "hypot", "copysign", "fmod"});
static_assert(op_names.size() == static_cast<std::size_t>(Op::Fmod) + 1);

template <class Visitor>
decltype(auto) with_type(Type type, Visitor visit) {
  switch (type) {
    case Type::Bool: return visit(bool{});
    case Type::I32: return visit(std::int32_t{});
    case Type::I64: return visit(std::int64_t{});
    case Type::U32: return visit(std::uint32_t{});
    case Type::U64: return visit(std::uint64_t{});
    case Type::F32: return visit(float{});
    case Type::F64: return visit(double{});
    default: fail("this takes no complex numbers, such as those of {}", name_of(type));
  }
}

template <class T>
T unpack(Scalar value) {
  if constexpr (std::is_floating_point_v<T>)
    return static_cast<T>(value.real());
  else
    return static_cast<T>(value.bits);
}

template <class T>
Scalar pack(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return Scalar::of_real(value);
  else
    return {static_cast<i64>(value)};
}

template <class T>
T math_function(Op op, T a, T b) {
  switch (op) {
    case Op::Sqrt: return std::sqrt(a);
    case Op::Cbrt: return std::cbrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Log10: return std::log10(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Asinh: return std::asinh(a);
    case Op::Acosh: return std::acosh(a);
    case Op::Atanh: return std::atanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Erfc: return std::erfc(a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Rint: return std::rint(a);
    case Op::Pow: return std::pow(a, b);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Hypot: return std::hypot(a, b);
    case Op::Copysign: return std::copysign(a, b);
    case Op::Fmod: return std::fmod(a, b);
    default: bug("not an operation on floats");
  }
}

template <std::floating_point T>
T arithmetic(Op op, T a, T b, T c) {
  switch (op) {
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Fma: return std::fma(a, b, c);
    case Op::Div: return a / b;
    case Op::FloorDiv: return std::floor(a / b);
    case Op::Mod: {
      const T rest = std::fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case Op::Min: return a < b || std::isnan(a) ? a : b;
    case Op::Max: return b < a || std::isnan(a) ? a : b;
    default: return math_function(op, a, b);
  }
}

template <std::integral T>
T arithmetic(Op op, T a, T b, T /*unused*/) {
  // 128 bits hold every exact quotient and sum; the conversion back wraps.
  const __int128_t x = a, y = b;
  const auto floored = [&] { return x / y - (x % y != 0 && (x < 0) != (y < 0)); };
  switch (op) {
    case Op::Neg: return static_cast<T>(-x);
    case Op::Abs: return static_cast<T>(x < 0 ? -x : x);
    case Op::Add: return static_cast<T>(x + y);
    case Op::Sub: return static_cast<T>(x - y);
    case Op::Mul: return static_cast<T>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b) + 0);
    case Op::Div: return static_cast<T>(y == 0 ? 0 : x / y);
    case Op::FloorDiv: return static_cast<T>(y == 0 ? 0 : floored());
    case Op::Mod: return static_cast<T>(y == 0 ? 0 : x - y * floored());
    case Op::Min: return a < b ? a : b;
    case Op::Max: return b < a ? a : b;
    case Op::Not: return !a;
    case Op::And: return a && b;
    case Op::Or: return a || b;
    case Op::BitAnd: return static_cast<T>(x & y);
    case Op::BitOr: return static_cast<T>(x | y);
    case Op::BitXor: return static_cast<T>(x ^ y);
    default: bug("not an operation on integers");
  }
}

}  // namespace

std::string_view name_of(Op op) { return op_names.at(static_cast<std::size_t>(op)); }

std::optional<Op> math_function_named(std::string_view name) {
  for (auto i = static_cast<std::size_t>(Op::Sqrt); i < op_names.size(); ++i)
    if (op_names[i] == name) return static_cast<Op>(i);
  return std::nullopt;
}

int arity(Op op) {
  if (op < Op::Cast) return 0;
  if (op == Op::Fma || op == Op::Select) return 3;
  if (op <= Op::Abs || op == Op::Not || (op >= Op::Sqrt && op < Op::Pow)) return 1;
  return 2;
}

Scalar convert(Scalar value, Type from, Type to) {
  return with_type(from, [&]<class From>(From) {
    const From x = unpack<From>(value);
    return with_type(to, [&]<class To>(To) {
      if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        using Limits = std::numeric_limits<To>;
        if (std::isnan(x)) return Scalar{};
        if (x <= static_cast<From>(Limits::min())) return pack(Limits::min());
        if (x >= static_cast<From>(Limits::max())) return pack(Limits::max());
      }
      return pack(static_cast<To>(x));
    });
  });
}

Scalar apply(Op op, Type type, Scalar a, Scalar b, Scalar c) {
  if (op == Op::Select) return a.bits != 0 ? b : c;
  return with_type(type, [&]<class T>(T) {
    const T x = unpack<T>(a), y = unpack<T>(b);
    switch (op) {
      case Op::Less: return pack(x < y);
      case Op::LessEqual: return pack(x <= y);
      case Op::Equal: return pack(x == y);
      default: return pack(arithmetic(op, x, y, unpack<T>(c)));
    }
  });
}

Scalar identity_of(Op op, Type type) {
  if (op == Op::Add || op == Op::Mul) return convert({op == Op::Mul}, Type::I64, type);
  if (type == Type::Bool) return {op == Op::Min};
  const double infinity = std::numeric_limits<double>::infinity();
  return convert(Scalar::of_real(op == Op::Min ? infinity : -infinity), Type::F64, type);
}

Scalar load_scalar(const void* array, i64 index, Type type) {
  if (type == Type::Bool) return {static_cast<const unsigned char*>(array)[index] != 0};
  return with_type(type, [&]<class T>(T value) {
    std::memcpy(&value, static_cast<const char*>(array) + index * i64{sizeof(T)}, sizeof(T));
    return pack(value);
  });
}

void store_scalar(void* array, i64 index, Type type, Scalar value) {
  with_type(type, [&]<class T>(T) {
    const T entry = unpack<T>(value);
    std::memcpy(static_cast<char*>(array) + index * i64{sizeof(T)}, &entry, sizeof(T));
  });
}

std::string to_string(Scalar value, Type type) {
  return with_type(type, [&]<class T>(T) { return fmt::format("{}", unpack<T>(value)); });
}

}  // namespace ricci
