#include "frontend/types.hpp"

#include <cmath>
#include <unordered_map>

#include "support/promotion.hpp"

namespace ricci::frontend {
namespace {

/// Moves a cast down to the leaves of a weak expression.
class Retyping {
 public:
  explicit Retyping(Type type) : type_(type) {}

  Expr operator()(Expr expr) {
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    const Expr result = retype(expr);
    return done_[expr] = result;
  }

 private:
  Expr retype(Expr expr) {
    const Exprs& operands = expr->operands;
    if (expr->op == Op::Select) {
      const Expr yes = (*this)(operands[1]);
      return select(operands[0], yes, (*this)(operands[2]));
    }
    if (!is_float(expr->type) || !is_float(type_) || expr->op == Op::Literal || expr->op == Op::Read ||
        expr->op == Op::State || expr->op == Op::Result)
      return cast(expr, type_);
    if (expr->op == Op::Cast) return (*this)(operands[0]);
    if (expr->op == Op::Reduce) return reduce(expr->combine, operands[0], operands[1], (*this)(operands[2]));
    Exprs retyped;
    for (const Expr operand : operands) retyped.push_back((*this)(operand));
    retyped.resize(3);
    return make(expr->op, retyped[0], retyped[1], retyped[2]);
  }

  Type type_;
  std::unordered_map<Expr, Expr> done_;
};

bool fits(Expr literal, Type type) {
  const Scalar result = convert(literal->value, literal->type, type);
  if (is_float(literal->type)) return std::isfinite(result.real()) || !std::isfinite(literal->value.real());
  return is_float(type) || (result == literal->value && (result.bits >= 0 || !is_unsigned(type)));
}

/// An implicit conversion, which must not change a literal beyond rounding.
Value adapted(const Value& value, Type type, const Span& where) {
  for (const Expr number : {value.body, value.imaginary})
    if (value.weak && number && number->op == Op::Literal && !fits(number, part_type(type)))
      fail_at(where, "{} does not fit in {}", to_string(number->value, number->type), name_of(type));
  return converted(value, type);
}

}  // namespace

Value converted(const Value& value, Type type) {
  if (is_complex(type)) {
    const Value real = converted(value.part(Part::Real), part_type(type));
    return {.shape = value.shape,
            .body = real.body,
            .imaginary = value.imaginary ? converted(value.part(Part::Imaginary), part_type(type)).body
                                         : real.part(Part::Imaginary).body};
  }
  const bool retypes = value.weak && value.type() != type;
  return {value.shape, retypes ? Retyping(type)(value.body) : cast(value.body, type)};
}

void unify(std::span<Value> values, const Span& where) {
  Type type = Type::Bool;
  bool weak_real = false, weak_integer = false, varying_integer = false, has_complex = false;
  for (const Value& value : values) {
    const Type own = value.body->type;
    has_complex |= is_complex(value.type());
    if (value.weak) {
      (is_float(own) ? weak_real : weak_integer) = true;
      varying_integer |= !is_float(own) && value.body->op != Op::Literal;
    } else if (const auto wider = promoted(type, own)) {
      type = *wider;
    } else {
      fail_at(where, "no type holds both {} and {}; cast one of them", name_of(type), name_of(value.type()));
    }
  }
  const bool weak = type == Type::Bool && (weak_real || weak_integer);
  if (weak_real && !is_float(type)) type = Type::F64;
  if (weak_integer && type == Type::Bool) type = Type::I64;
  if (varying_integer && (type == Type::I32 || type == Type::U32)) type = Type::I64;
  if (has_complex) type = complex_type(type);
  for (Value& value : values) {
    value = adapted(value, type, where);
    value.weak = weak;
  }
}

Value widened(const Value& value, Type type, const Span& receiver, const Span& where) {
  if (value.imaginary && !is_complex(type))
    fail_at(where,
            "{} holds {}, but this value is complex; make it complex from the start, or take real(...) or "
            "abs(...)",
            receiver.quoted(), name_of(type));
  const bool widens = value.weak ? is_float(part_type(type)) || (is_integer(type) && is_integer(value.type()))
                                 : promoted(value.type(), type) == type;
  if (!widens)
    fail_at(where, "{0} holds {1}, but this value is {2}; narrowing needs a cast: {1}(...)",
            receiver.quoted(), name_of(type), name_of(value.type()));
  return adapted(value, type, where);
}

Value as_number(const Value& value) {
  return value.type() == Type::Bool ? Value{value.shape, cast(value.body, Type::I64), true} : value;
}

Value as_real(const Value& value) {
  if (is_float(value.body->type)) return value;
  const Value number = as_number(value);
  return {value.shape, converted(number, Type::F64).body, number.weak};
}

Expr as_index(Expr integer) {
  const Expr entry = without_index_base(integer);
  if (entry == integer || integer->type == Type::I64) return cast(integer, Type::I64);
  return cast(entry, Type::I64) - integer->operands[1]->value.bits;
}

Expr without_index_base(Expr expr) {
  // An i64 subtraction is held as the sum with a negative literal.
  if (!is_integer(expr->type) || expr->op != (expr->type == Type::I64 ? Op::Add : Op::Sub)) return expr;
  const Expr entry = expr->operands[0];
  const bool is_input = entry->op == Op::Read && entry->tensor->kind == graph::TensorNode::Kind::Input;
  return is_input && expr->operands[1]->op == Op::Literal ? entry : expr;
}

}  // namespace ricci::frontend
