// Names, operators and array literals.
#include "frontend/elaborator.hpp"
#include "frontend/limits.hpp"
#include "frontend/operators.hpp"
#include "frontend/signature.hpp"
#include "frontend/types.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {

using Kind = Expression::Kind;

Datum Elaborator::evaluate(const Expression& expression, const Context& context) {
  if (++expressions_ > max_inlined_expressions)
    fail_at(expression.span, "the kernel is too large: inlined, it has more than {} expressions",
            max_inlined_expressions);
  if (expression.kind == Kind::Name) return look_up(expression.name, context);
  if (++nesting_ > max_inlined_nesting)
    fail_at(expression.span, "with its functions inlined, this is nested more than {} deep",
            max_inlined_nesting);
  Datum result;
  if (expression.kind == Kind::Call || expression.kind == Kind::Partial) {
    std::vector<Datum> results = call(expression, context);
    if (results.size() != 1)
      fail_at(expression.span, "this gives {} results where one is needed; name them first: a, b = ...",
              results.size());
    result = std::move(results.front());
  } else {
    result = compute(expression, context);
  }
  --nesting_;
  return result;
}

Value Elaborator::value_of(const Expression& expression, const Context& context) {
  Datum datum = evaluate(expression, context);
  if (auto* value = std::get_if<Value>(&datum)) return std::move(*value);
  fail_at(expression.span, "{} is a function, where a value is needed", expression.span.quoted());
}

Value Elaborator::compute(const Expression& expression, const Context& context) {
  switch (expression.kind) {
    case Kind::Number: {
      const Expr number = graph_.literal(expression.number, part_type(expression.number_type));
      if (!is_complex(expression.number_type)) return {{}, number, true};
      return {.body = graph_.absorbing_zero(Type::F64), .weak = true, .imaginary = number};
    }
    case Kind::Negation: {
      return as_number(value_of(expression.operands[0], context)).mapped([&](Expr x) {
        return make(Op::Neg, context.indexing && is_integer(x->type) ? as_index(x) : x);
      });
    }
    case Kind::Not: {
      const Value value = value_of(expression.operands[0], context);
      require_bool(value, expression.operands[0].span);
      return {value.shape, negation(value.body)};
    }
    case Kind::Arithmetic:
    case Kind::Comparison: return chain(expression, context);
    case Kind::Logic: return logic(expression, context);
    case Kind::Subscript: return subscripted(expression, context);
    case Kind::Stack: return array_literal(expression, context);
    case Kind::Reduction: return reduction(expression, context);
    case Kind::Tuple: fail_at(expression.span, "a list in round brackets can only subscript a packed axis");
    default: bug("an expression is out of place");
  }
}

Datum Elaborator::look_up(const Span& name, const Context& context) {
  Binding* binding = context.scope->find(name.text());
  if (auto* variable = std::get_if<Variable>(binding)) {
    require_written(*variable, name, {}, context);
    return variable->value;
  }
  if (auto* const* index = std::get_if<Index*>(binding)) return Value{{}, value_of(**index, name), true};
  if (const Function* function = function_named(name, *context.scope)) return function;
  if (auto value = constant_named(graph_, name.text())) return *std::move(value);
  fail_unknown_name(name, context.scope->unit(), context.scope->visible_names());
}

/// `role` is "subscript", "bound" or "size".
Expr Elaborator::integer_of(const Expression& expression, const Context& context, std::string_view role) {
  Context inner = context;
  inner.indexing = true;
  const Value value = value_of(expression, inner);
  if (!value.shape.empty())
    fail_at(expression.span, "a {} must be one number, but {} has shape {}", role, expression.span.quoted(),
            names_.shape(value.shape));
  if (!is_integer(value.type()))
    fail_at(expression.span, "a {} must be an integer, but {} is {}", role, expression.span.quoted(),
            name_of(value.type()));
  return as_index(value.body);
}

Value Elaborator::shape_of(const Annotation& annotation, const Context& context) {
  Value result;
  for (const Expression& extent : annotation.shape) {
    const Packing* packing =
        result.packings.emplace_back(extent.is_domain() ? packing_of(extent, context) : nullptr);
    result.shape.push_back(packing ? packing->extent() : integer_of(extent, context, "size"));
    if (!is_size(result.shape.back()))
      fail_at(extent.span, "a shape may depend only on sizes, but {} depends on an index or on data",
              extent.span.quoted());
  }
  return result;
}

Type Elaborator::type_of(const Span& name, const Context& context) {
  if (const auto* type = std::get_if<Type>(context.scope->find(name.text()))) return *type;
  if (const auto type = type_named(name.text())) return *type;
  fail_unknown_type(name);
}

Value Elaborator::chain(const Expression& expression, const Context& context) {
  Value left = value_of(expression.operands[0], context);
  Exprs shape = left.shape;
  Expr all_hold = graph_.boolean(true);
  for (std::size_t i = 1; i < expression.operands.size(); ++i) {
    const Span& symbol = expression.operators[i - 1];
    Value right = value_of(expression.operands[i], context);
    match_shape(shape, right, symbol);
    if (expression.kind == Kind::Arithmetic) {
      Packings packings = common_packings(left, right);
      left = arithmetic(arithmetic_operator(symbol.text()), left, right, context.indexing, symbol);
      left.packings = std::move(packings);
    } else {
      all_hold = both(all_hold, compare(symbol, left, right).body);
      left = std::move(right);
    }
  }
  return expression.kind == Kind::Arithmetic ? left : Value{shape, all_hold};
}

/// Each operand is guarded by the earlier ones, so `i > 0 and x[i-1] > 0` is in range.
Value Elaborator::logic(const Expression& expression, const Context& context) {
  const bool is_and = expression.operators.front().text() == "and";
  Value result{{}, graph_.boolean(is_and)};
  for (const Expression& operand : expression.operands) {
    const Value next =
        guarded(operand, {result.shape, is_and ? result.body : negation(result.body)}, context);
    require_bool(next, operand.span);
    match_shape(result.shape, next, operand.span);
    result.body = make(is_and ? Op::And : Op::Or, result.body, next.body);
  }
  return result;
}

/// The value of an expression that matters only at the entries where `condition` holds.
Value Elaborator::guarded(const Expression& expression, const Value& condition, const Context& context) {
  // Inside, Axis variables belong to other arrays, so the condition's own go by other names meanwhile.
  const Exprs entry = indices_over(graph_, condition.shape);
  Value value = value_of(expression, context.guarded_by(slice(condition, entry).body));
  if (!depends_on_any(value.body, entry) && !depends_on_any(value.part(Part::Imaginary).body, entry))
    return value;
  match_shape(value.shape, condition, expression.span);
  return value.mapped([&](Expr x) { return substitute(x, entry, graph_.axes(condition.shape)); });
}

Value Elaborator::array_literal(const Expression& expression, const Context& context) {
  std::vector<Value> parts;
  Exprs shape;
  for (const Expression& part : expression.operands) {
    parts.push_back(value_of(part, context));
    match_shape(shape, parts.back(), part.span);
  }
  if (shape.size() >= max_rank) fail_at(expression.span, "an array has at most {} axes", max_rank);
  unify(parts, expression.span);
  return stack(parts, shape);
}

/// Brings one more operand into a pointwise operation, whose shape so far is `shape`.
void Elaborator::match_shape(Exprs& shape, const Value& operand, const Span& where) const {
  if (shape.empty()) shape = operand.shape;
  if (!operand.shape.empty() && operand.shape != shape)
    fail_at(where, "the shapes {} and {} differ; without indices, only equal shapes and scalars combine",
            names_.shape(shape), names_.shape(operand.shape));
}

}  // namespace ricci::frontend
