// NumPy's ufuncs, with its rules for types.
#include <fmt/args.h>
#include <fmt/ranges.h>

#include <map>

#include "lazy/node.hpp"
#include "support/fail.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace {

/// The type in which an operation works, and that of its result.
enum class Rule { Common, Real, Test, Comparison, Logic };

struct Operation {
  std::size_t arity = 1;
  Rule rule = Rule::Real;
  std::string formula;
  /// For Rule::Common on bools alone, which without it are refused.
  std::string logic;
  /// For Rule::Common on integers, where that differs.
  std::string whole;

  const std::string& formula_in(Type type) const {
    if (rule == Rule::Common && type == Type::Bool) return logic;
    return is_integer(type) && !whole.empty() ? whole : formula;
  }
  bool gives_bools() const { return rule == Rule::Test || rule == Rule::Comparison; }
};

std::map<std::string, Operation, std::less<>> all_operations() {
  using enum Rule;
  std::map<std::string, Operation, std::less<>> all{
      {"positive", {1, Common, "{}"}},
      {"negative", {1, Common, "-{}"}},
      {"absolute", {1, Common, "abs({})", "{}"}},
      {"square", {1, Common, "{0} * {0}"}},
      {"add", {2, Common, "{} + {}", "{} or {}"}},
      {"subtract", {2, Common, "{} - {}"}},
      {"multiply", {2, Common, "{} * {}", "{} and {}"}},
      {"remainder", {2, Common, "{} % {}"}},
      {"maximum", {2, Common, "max({}, {})", "{} or {}"}},
      {"minimum", {2, Common, "min({}, {})", "{} and {}"}},
      {"fmax", {2, Common, "where({0} >= {1} or {1} != {1}, {0}, {1})", "{} or {}"}},
      {"fmin", {2, Common, "where({0} <= {1} or {1} != {1}, {0}, {1})", "{} and {}"}},
      {"sign",
       {1, Common, "where({0} > 0, 1, where({0} < 0, -1, {0}))", "",
        "where({0} < 0, {0} % 1 - 1, min({0}, 1))"}},
      {"floor", {1, Common, "floor({})", "{}", "{}"}},
      {"ceil", {1, Common, "ceil({})", "{}", "{}"}},
      {"trunc", {1, Common, "trunc({})", "{}", "{}"}},
      {"fmod",
       {2, Common, "fmod({}, {})", "",
        "{0} % {1} - where({0} % {1} != 0 and ({0} < 0) != ({1} < 0), {1}, 0)"}},
      // From the exact remainder, since the rounded quotient may be a whole number too many.
      {"floor_divide",
       {2, Common,
        "where({1} == 0, {0} / {1}, rint(({0} - fmod({0}, {1})) / {1}) - "
        "where(fmod({0}, {1}) != 0 and ({0} < 0) != ({1} < 0), 1, 0))",
        "", "quotient({}, {})"}},
      {"where", {3, Common, "where({}, {}, {})", "where({}, {}, {})"}},
      {"divide", {2, Real, "{} / {}"}},
      {"power", {2, Real, "pow({}, {})"}},
      // Equal infinities have no difference.
      {"logaddexp", {2, Real, "max({0}, {1}) + log1p(where({0} == {1}, 1, exp(-abs({0} - {1}))))"}},
      {"logaddexp2",
       {2, Real, "max({0}, {1}) + log1p(where({0} == {1}, 1, exp2(-abs({0} - {1})))) / log(2.0)"}},
      {"less", {2, Comparison, "{} < {}"}},
      {"less_equal", {2, Comparison, "{} <= {}"}},
      {"greater", {2, Comparison, "{} > {}"}},
      {"greater_equal", {2, Comparison, "{} >= {}"}},
      {"equal", {2, Comparison, "{} == {}"}},
      {"not_equal", {2, Comparison, "{} != {}"}},
      {"isnan", {1, Test, "{0} != {0}"}},
      {"isinf", {1, Test, "abs({}) == inf"}},
      {"isfinite", {1, Test, "abs({}) < inf"}},
      {"signbit", {1, Test, "copysign(1.0, {}) < 0"}},
      {"logical_not", {1, Logic, "not {}"}},
      {"logical_and", {2, Logic, "{} and {}"}},
      {"logical_or", {2, Logic, "{} or {}"}},
      {"logical_xor", {2, Logic, "{} != {}"}}};
  for (auto op = Op::Sqrt; op <= Op::Fmod; op = static_cast<Op>(static_cast<int>(op) + 1)) {
    const std::string name(name_of(op));
    const bool is_binary = arity(op) == 2;
    all.emplace(name.starts_with('a') ? "arc" + name.substr(1) : name,
                Operation{is_binary ? 2U : 1U, Real, name + (is_binary ? "({}, {})" : "({})")});
  }
  return all;
}

Lazy whole_power(const Lazy& base, i64 exponent) {
  if (exponent < 2) return exponent == 1 ? base : full(base.shape(), Lazy(1).astype(base.type()));
  const Lazy half = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

/// Integers compare exactly, even where no type holds both.
Lazy compare_integers(std::string_view name, const Lazy& a, const Lazy& b) {
  const auto in = [&](Type type) { return pointwise(name, {a.astype(type), b.astype(type)}); };
  if (a.type() != Type::U64 && b.type() != Type::U64) return in(Type::I64);
  const bool is_first_signed = b.type() == Type::U64;
  return where((is_first_signed ? a : b) < 0, pointwise(name, {is_first_signed ? -1 : 1, 0}), in(Type::U64));
}

bool is_lost_in(const Lazy& integer, Type type) {
  const lazy::Node& node = *integer.node();
  if (node.kind == lazy::Node::Kind::Number) return !lazy::fits(integer, type);
  return is_float(type) || (node.is_weak && type != Type::I64);
}

/// Where the exponent is a number, it is part of the formula, so that small ones become products.
std::optional<Lazy> power_by_number(const Lazy& base, const Lazy& exponent, Type type) {
  const lazy::Node& number = *exponent.node();
  if (!is_float(type)) {
    if (number.kind != lazy::Node::Kind::Number || std::get<i64>(number.number) < 0)
      fail("power: an integer's exponent must be a number that is not negative, or a float");
    return whole_power(base.type() == type ? base : base.astype(type), std::get<i64>(number.number));
  }
  if (number.kind != lazy::Node::Kind::Number) return std::nullopt;
  const std::string entry = lazy::cast(lazy::entry(0, lazy::indices(base.rank())), base.type(), type);
  return lazy::computed(type, base.shape(), fmt::format("pow({}, {})", entry, lazy::literal(number.number)),
                        {base}, base.node()->is_weak);
}

}  // namespace

Lazy pointwise(std::string_view name, const std::vector<Lazy>& operands) {
  static const auto& operations = *new auto(all_operations());
  const auto found = operations.find(name);
  if (found == operations.end()) fail("lazy arrays have no pointwise operation '{}'", name);
  const Operation& operation = found->second;
  if (operands.size() != operation.arity)
    fail("{} takes {} operands, but got {}", name, operation.arity, operands.size());

  const std::ptrdiff_t conditions = name == "where" ? 1 : 0;
  Type type = operation.rule == Rule::Logic
                  ? Type::Bool
                  : lazy::common_type({operands.begin() + conditions, operands.end()});
  if (operation.rule == Rule::Comparison &&
      std::ranges::all_of(operands, [](const Lazy& one) { return is_integer(one.type()); }) &&
      std::ranges::any_of(operands, [&](const Lazy& one) { return is_lost_in(one, type); }))
    return compare_integers(name, operands[0], operands[1]);
  if (name == "power")
    if (std::optional<Lazy> power = power_by_number(operands[0], operands[1], type)) return *power;
  if ((operation.rule == Rule::Real || operation.rule == Rule::Test) && !is_float(type)) type = Type::F64;
  if (operation.rule == Rule::Comparison && type == Type::Bool) type = Type::I32;
  std::for_each(operands.begin() + conditions, operands.end(),
                [&](const Lazy& one) { lazy::require_fit(one, type); });
  const std::string& formula = operation.formula_in(type);
  if (formula.empty()) fail("{} takes no bools: convert them with astype", name);

  const Shape shape = lazy::broadcast(operands, name);
  const lazy::Words indices = lazy::indices(shape.size());
  fmt::dynamic_format_arg_store<fmt::format_context> entries;
  for (std::ptrdiff_t position = 0; const Lazy& operand : operands) {
    entries.push_back(lazy::cast(lazy::entry(position, lazy::broadcast_subscripts(operand.shape(), indices)),
                                 operand.type(), position < conditions ? Type::Bool : type));
    ++position;
  }
  const bool is_weak = std::ranges::all_of(operands, [](const Lazy& one) { return one.node()->is_weak; });
  return lazy::computed(operation.gives_bools() ? Type::Bool : type, shape, fmt::vformat(formula, entries),
                        operands, is_weak, found->first);
}

Lazy Lazy::astype(Type type) const {
  if (type == node_->type && !node_->is_weak) return *this;
  return lazy::computed(type, shape(), lazy::cast(lazy::entry(0, lazy::indices(rank())), node_->type, type),
                        {*this});
}

}  // namespace ricci
