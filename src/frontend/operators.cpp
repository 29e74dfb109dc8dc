#include "frontend/operators.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "frontend/complex.hpp"
#include "frontend/types.hpp"

namespace ricci::frontend {
namespace {

struct Constant {
  std::string_view name;
  double value;
  Type type;
};
constexpr auto constants =
    std::to_array<Constant>({{"pi", std::numbers::pi, Type::F64},
                             {"inf", std::numeric_limits<double>::infinity(), Type::F64},
                             {"nan", std::numeric_limits<double>::quiet_NaN(), Type::F64},
                             {"true", 1, Type::Bool},
                             {"false", 0, Type::Bool}});

/// The built-in functions that are not C's functions of floats.
constexpr auto special_functions = std::to_array<std::string_view>(
    {"abs", "bit_and", "bit_or", "bit_xor", "complex", "conj", "fft", "fma", "ifft", "imag", "irfft", "isnan",
     "max", "min", "quotient", "real", "rfft", "tangent", "where"});

/// The shape of a pointwise result: that of any operand which is not a scalar.
Exprs shape_among(std::span<const Value> operands) {
  return std::ranges::max_element(operands, {}, [](const Value& value) { return value.shape.size(); })->shape;
}

/// An operation on operands of one type.
Value pointwise(Op op, std::span<const Value> operands, const Span& where) {
  if (operands.front().imaginary) {
    const std::optional<Complex> result =
        apply(op, Complex::of(operands.front()), Complex::of(operands.back()));
    if (!result)
      fail_at(where, "'{}' takes no complex numbers; take real(...), imag(...) or abs(...) of them",
              op == Op::FloorDiv ? "quotient" : name_of(op));
    return {
        shape_among(operands), result->real, operands.front().weak && !is_comparison(op), {}, result->imag};
  }
  std::array<Expr, 3> bodies;
  std::ranges::transform(operands, bodies.begin(), &Value::body);
  return {shape_among(operands), make(op, bodies[0], bodies[1], bodies[2]),
          operands.front().weak && !is_comparison(op)};
}

Value real_function(Op op, std::vector<Value> operands, const Span& where) {
  unify(operands, where);
  for (Value& operand : operands) operand = as_real(operand);
  return pointwise(op, operands, where);
}

Value whole_power(const Value& base, i64 exponent, const Span& where) {
  if (exponent == 1) return base;
  if (exponent == 0) {
    Value one = converted({base.shape, base.graph().integer(1)}, base.type());
    one.weak = base.weak;
    return one;
  }
  if (exponent < 0)
    return pointwise(Op::Div, std::array{whole_power(base, 0, where), whole_power(base, -exponent, where)},
                     where);
  const Value half = whole_power(base, exponent / 2, where),
              square = pointwise(Op::Mul, std::array{half, half}, where);
  return exponent % 2 == 0 ? square : pointwise(Op::Mul, std::array{square, base}, where);
}

/// The exponent, if it is a whole literal small enough for multiplications to be both faster and accurate.
std::optional<i64> small_exponent(const Value& exponent, bool base_is_real) {
  if (!exponent.weak || exponent.imaginary || exponent.body->op != Op::Literal) return std::nullopt;
  const double value = cast(exponent.body, Type::F64)->value.real();
  if (value != std::trunc(value) || std::abs(value) > (base_is_real ? 16 : 63)) return std::nullopt;
  return static_cast<i64>(value);
}

Value power(const std::vector<Value>& operands, const Span& where) {
  const auto exponent = small_exponent(operands[1], is_float(operands[0].body->type));
  if (!exponent && (operands[0].imaginary || operands[1].imaginary))
    fail_at(where, "a complex 'pow' takes a whole literal exponent of at most 16; write exp(y * log(x))");
  if (!exponent) return real_function(Op::Pow, operands, where);
  Value result =
      *exponent < 0 || is_float(operands[1].type()) ? as_real(operands[0]) : as_number(operands[0]);
  result.shape = shape_among(operands);
  return whole_power(result, *exponent, where);
}

Value bitwise(std::string_view name, const std::vector<Value>& arguments, const Span& where) {
  std::array operands{as_number(arguments[0]), as_number(arguments[1])};
  unify(operands, where);
  if (!is_integer(operands[0].type()))
    fail_at(where, "'{}' takes integers, not {}", name, name_of(operands[0].type()));
  return pointwise(name == "bit_and"  ? Op::BitAnd
                   : name == "bit_or" ? Op::BitOr
                                      : Op::BitXor,
                   operands, where);
}

Value from_parts(const std::vector<Value>& arguments, const Span& where) {
  std::array parts{as_real(arguments[0]), as_real(arguments[1])};
  unify(parts, where);
  if (parts[0].imaginary) fail_at(where, "'complex' takes two real numbers");
  return {shape_among(parts), parts[0].body, parts[0].weak, {}, parts[1].body};
}

}  // namespace

Op arithmetic_operator(std::string_view symbol) {
  constexpr std::array operations{Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Mod};
  return operations.at(std::string_view("+-*/%").find(symbol));
}

Value arithmetic(Op op, const Value& a, const Value& b, bool indexing, const Span& where) {
  const bool floors = indexing && !is_float(a.body->type) && !is_float(b.body->type);
  if (op == Op::Div && !floors) return real_function(op, {a, b}, where);
  std::array operands{a, b};
  for (Value& operand : operands) {
    if (op != Op::Min && op != Op::Max) operand = as_number(operand);
    if (floors && is_integer(operand.type())) operand.body = as_index(operand.body);
  }
  unify(operands, where);
  return pointwise(op == Op::Div ? Op::FloorDiv : op, operands, where);
}

Value compare(const Span& symbol, const Value& a, const Value& b) {
  const std::string_view text = symbol.text();
  std::array operands = text.starts_with('>') ? std::array{b, a} : std::array{a, b};
  unify(operands, symbol);
  const Op op = text == "==" || text == "!=" ? Op::Equal : text.ends_with('=') ? Op::LessEqual : Op::Less;
  Value result = pointwise(op, operands, symbol);
  if (text == "!=") result.body = negation(result.body);
  return result;
}

Value choose(const Value& condition, const Value& yes, const Value& no, const Span& where) {
  require_bool(condition, where);
  std::array operands{condition, yes, no};
  unify(std::span(operands).last(2), where);
  return by_parts(operands[1], [&](Part part) {
    return Value{shape_among(operands),
                 select(condition.body, operands[1].part(part).body, operands[2].part(part).body),
                 operands[1].weak};
  });
}

void require_bool(const Value& value, const Span& where) {
  if (value.type() != Type::Bool)
    fail_at(where, "a condition must be a bool, but this is {}; compare it, as in 'x != 0'",
            name_of(value.type()));
}

std::optional<Value> constant_named(Graph& graph, std::string_view name) {
  const auto* found = std::ranges::find(constants, name, &Constant::name);
  if (found == constants.end()) return std::nullopt;
  return Value{{}, graph.number(found->value, found->type), is_float(found->type)};
}

bool is_builtin_function(std::string_view name) {
  return std::ranges::count(special_functions, name) > 0 || math_function_named(name);
}

bool is_predefined(std::string_view name) {
  return std::ranges::count(constants, name, &Constant::name) > 0 || is_builtin_function(name) ||
         type_named(name);
}

std::vector<std::string_view> predefined_names() {
  std::vector<std::string_view> names{"sum", "prod", "maximum", "minimum"};
  names.insert(names.end(), special_functions.begin(), special_functions.end());
  for (const Constant& constant : constants) names.push_back(constant.name);
  for (auto op = static_cast<int>(Op::Sqrt); op <= static_cast<int>(Op::Fmod); ++op)
    names.push_back(name_of(static_cast<Op>(op)));
  return names;
}

Value call_builtin(std::string_view name, const std::vector<Value>& arguments, bool indexing,
                   const Span& where) {
  if (name == "min" || name == "max") {
    if (arguments.size() < 2)
      fail_at(where, "'{0}' takes two or more arguments; over an index, write {0}imum(i, x[i])", name);
    Value result = arguments.front();
    for (const Value& next : std::span(arguments).subspan(1))
      result = arithmetic(name == "min" ? Op::Min : Op::Max, result, next, indexing, where);
    return result;
  }

  const std::optional<Op> op = name == "fma" ? Op::Fma : math_function_named(name);
  const std::size_t wanted = op                ? arity(*op)
                             : name == "where" ? 3
                             : name == "quotient" || name == "complex" || name.starts_with("bit_") ? 2
                                                                                                   : 1;
  if (arguments.size() != wanted)
    fail_at(where, "'{}' takes {}, not {}", name, counted(wanted, "argument", "arguments"), arguments.size());
  if (op) return op == Op::Pow ? power(arguments, where) : real_function(*op, arguments, where);
  if (name == "where") return choose(arguments[0], arguments[1], arguments[2], where);
  if (name.starts_with("bit_")) return bitwise(name, arguments, where);
  if (name == "quotient") {
    std::array operands{as_number(arguments[0]), as_number(arguments[1])};
    unify(operands, where);
    return pointwise(Op::FloorDiv, operands, where);
  }
  if (name == "complex") return from_parts(arguments, where);
  Value x = as_number(arguments[0]);
  if (name == "real" || name == "imag") return x.part(name == "real" ? Part::Real : Part::Imaginary);
  if (name == "isnan") return {x.shape, negation(pointwise(Op::Equal, std::array{x, x}, where).body)};
  if (name == "abs") return pointwise(Op::Abs, std::array{x}, where);
  if (x.imaginary) x.imaginary = make(Op::Neg, x.imaginary);
  return x;
}

}  // namespace ricci::frontend
