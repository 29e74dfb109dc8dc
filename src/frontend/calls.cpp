// Functions as values, and their inlining.
#include <algorithm>

#include "frontend/elaborator.hpp"
#include "frontend/fourier.hpp"
#include "frontend/limits.hpp"
#include "frontend/operators.hpp"
#include "frontend/types.hpp"

namespace ricci::frontend {
namespace {

using Kind = Expression::Kind;

bool is_generic(const Definition& definition, const Span& name) {
  return std::ranges::count(definition.generics, name.text(), &Span::text) > 0;
}

/// Both arms of a `where` are inlined, so recursion never ends and shows itself at the limit on depth. To
/// refuse every second entry would also refuse twice(twice(f, ...), x).
[[noreturn]] void fail_too_deep(const std::vector<const Definition*>& stack, const Definition& callee,
                                const Span& site) {
  if (std::ranges::count(stack, &callee) > 0)
    fail_at(site, "{} calls itself; functions are inlined, so they cannot be recursive",
            callee.name.quoted());
  fail_at(site, "calls are nested more than {} deep", max_call_depth);
}

[[noreturn]] void rethrow_from_call(const SourceError& error, const Function& function, const Span& site) {
  const std::string note = site.annotate("note", fmt::format("in this call of '{}'", function.name));
  if (std::string_view(error.what()).find(note) != std::string_view::npos) throw error;
  throw SourceError(fmt::format("{}\n{}", error.what(), note));
}

void require_count(const Function& function, std::size_t given, bool is_partial, const Span& site) {
  if (!function.definition) return;
  const std::size_t wanted = function.definition->parameters.size();
  if (given > wanted || (given < wanted && !is_partial))
    fail_at(site, "'{}' takes {}, not {}", function.name, counted(wanted, "argument", "arguments"), given);
}

}  // namespace

/// An array does not hide a function from a call, so `max = max(a, b)` can be written twice.
const Function* Elaborator::function_named(const Span& name, Scope& scope) {
  const std::string_view text = name.text();
  Binding* binding = scope.find(text);
  if (auto* const* function = std::get_if<const Function*>(binding)) return *function;
  if (const auto* type = std::get_if<Type>(binding))
    return &functions_.emplace_back(Function{.name = text, .cast = *type});
  if (const auto found = scope.unit().functions.find(text); found != scope.unit().functions.end())
    return &functions_.emplace_back(Function{text, found->second.definition, found->second.unit});
  const auto cast = type_named(text);
  return cast || is_builtin_function(text) ? &functions_.emplace_back(Function{.name = text, .cast = cast})
                                           : nullptr;
}

std::vector<Datum> Elaborator::call(const Expression& expression, const Context& context) {
  const Expression& callee = expression.operands.front();
  const Function* function =
      callee.kind == Kind::Name ? function_named(callee.name, *context.scope) : nullptr;
  if (!function) {
    const bool is_array = callee.kind == Kind::Name && context.scope->find(callee.name.text());
    const Datum datum = is_array ? Datum{} : evaluate(callee, context);
    if (std::holds_alternative<Value>(datum))
      fail_at(callee.span, "{} is not a function; subscripts go in square brackets", callee.span.quoted());
    function = std::get<const Function*>(datum);
  }

  const std::span<const Expression> written = expression.arguments();
  std::vector<Datum> arguments = function->leading;
  if (function->name == "where" && !function->definition && arguments.empty() && written.size() == 3) {
    const Value condition = value_of(written[0], context);
    require_bool(condition, written[0].span);
    arguments = {condition, guarded(written[1], condition, context),
                 guarded(written[2], {condition.shape, negation(condition.body)}, context)};
  } else {
    for (const Expression& argument : written) {
      auto* value = std::get_if<Value>(&arguments.emplace_back(evaluate(argument, context)));
      // Otherwise its formula would be charged to the function's statements.
      if (origins_ && function->definition && value && is_float(value->body->type))
        *value = materialise(*value, argument.span, context);
    }
  }

  if (arguments.size() > max_arguments)
    fail_at(expression.span, "a call has at most {} arguments", max_arguments);
  if (expression.kind == Kind::Call) return apply(*function, std::move(arguments), expression.span, context);
  require_count(*function, arguments.size(), true, expression.span);
  Function& partial = functions_.emplace_back(*function);
  partial.leading = std::move(arguments);
  return {&partial};
}

/// The arguments include the function's leading ones.
std::vector<Datum> Elaborator::apply(const Function& function, std::vector<Datum> arguments, const Span& site,
                                     const Context& context) {
  require_count(function, arguments.size(), false, site);
  if (function.definition) return inline_call(function, std::move(arguments), site, context);
  if (function.name == "tangent" && !function.cast) return tangent(arguments, site, context);
  return {call_primitive(function, arguments, site, context)};
}

Value Elaborator::call_primitive(const Function& function, const std::vector<Datum>& arguments,
                                 const Span& site, const Context& context) {
  std::vector<Value> values;
  Exprs shape;
  for (const Datum& argument : arguments) {
    if (!std::holds_alternative<Value>(argument))
      fail_at(site, "'{}' takes values, not functions", function.name);
    match_shape(shape, values.emplace_back(std::get<Value>(argument)), site);
  }
  if (is_fourier_transform(function.name) && !function.cast)
    return record_origins(fourier_transform(function.name, values, site), site);
  if (!function.cast) return call_builtin(function.name, values, context.indexing, site);
  if (values.size() != 1) fail_at(site, "a cast takes 1 argument, not {}", values.size());
  if (values.front().imaginary && !is_complex(*function.cast))
    fail_at(site, "a complex number has no cast to {}; take real(...) or abs(...) of it",
            name_of(*function.cast));
  return converted(values.front(), *function.cast);
}

std::vector<Datum> Elaborator::inline_call(const Function& function, std::vector<Datum> arguments,
                                           const Span& site, const Context& context) {
  const Definition& definition = *function.definition;
  if (call_stack_.size() >= max_call_depth) fail_too_deep(call_stack_, definition, site);
  if (++calls_ > max_inlined_calls)
    fail_at(site, "the kernel is too large: it inlines more than {} calls", max_inlined_calls);

  Scope& scope = scopes_.emplace_back(*function.unit, function.closure);
  const Context inner{&scope, context.condition, context.at_point};
  call_stack_.push_back(&definition);
  call_sites_.push_back(site);
  bind_generics(definition, arguments, site, scope);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Definition::Parameter& parameter = definition.parameters[i];
    if (const auto* value = std::get_if<Value>(&arguments[i]))
      scope.bind(parameter.name.text(),
                 fresh(Variable::Kind::Temporary, conform(parameter, *value, site, inner)));
    else
      scope.bind(parameter.name.text(), std::get<const Function*>(arguments[i]));
  }
  try {
    execute(definition.body, inner);
    std::vector<Datum> results = evaluate_list(definition.results, inner);
    call_stack_.pop_back();
    call_sites_.pop_back();
    return results;
  } catch (const SourceError& error) {
    rethrow_from_call(error, function, site);
  }
}

/// A size takes the extent of the first axis that it annotates bare, and a type is the common type of all the
/// arguments that it annotates.
void Elaborator::bind_generics(const Definition& definition, const std::vector<Datum>& arguments,
                               const Span& site, Scope& scope) {
  std::map<std::string_view, std::vector<Value>> by_type_name;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [name, annotation, role, unique] = definition.parameters[i];
    if (!annotation) continue;
    const auto* value = std::get_if<Value>(&arguments[i]);
    if (!value)
      fail_at(site, "parameter {} of {} takes a value, not a function", name.quoted(),
              definition.name.quoted());
    if (value->shape.size() != annotation->shape.size())
      fail_at(site, "parameter {} of {} has {}, but its argument has shape {}", name.quoted(),
              definition.name.quoted(), counted(annotation->shape.size(), "axis", "axes"),
              names_.shape(value->shape));
    if (annotation->type && is_generic(definition, *annotation->type))
      by_type_name[annotation->type->text()].push_back(*value);
    for (std::size_t axis = 0; axis < value->shape.size(); ++axis) {
      const Expression& extent = annotation->shape[axis];
      if (extent.kind == Kind::Name && is_generic(definition, extent.name) &&
          !scope.find_local(extent.name.text()))
        scope.bind(extent.name.text(), Variable{Variable::Kind::Size, {{}, value->shape[axis], true}});
    }
  }
  for (auto& [name, values] : by_type_name) {
    unify(values, site);
    scope.bind(name, values.front().type());
  }
  for (const Span& name : definition.generics)
    if (!scope.find_local(name.text()))
      fail_at(name, "no argument decides {}; it must be a parameter's type, or one whole extent of its shape",
              name.quoted());
}

/// The argument as its parameter's annotation describes it.
Value Elaborator::conform(const Definition::Parameter& parameter, const Value& argument, const Span& site,
                          const Context& context) {
  if (!parameter.annotation) return argument;
  const Annotation& annotation = *parameter.annotation;
  const Value declared = shape_of(annotation, context);
  if (declared.shape != argument.shape)
    fail_at(site, "parameter {} of {} has shape {}, here {}, but its argument has shape {}",
            parameter.name.quoted(), call_stack_.back()->name.quoted(), annotation.shape_text,
            names_.shape(declared.shape), names_.shape(argument.shape));
  Value result = annotation.type ? widened(argument, type_of(*annotation.type, context), parameter.name, site)
                                 : argument;
  result.packings = declared.packings;
  for (std::size_t axis = 0; axis < result.shape.size(); ++axis)
    if (!result.packings[axis]) result.packings[axis] = argument.packing(axis);
  return result;
}

/// One datum for each expression, except that a lone call gives all its results.
std::vector<Datum> Elaborator::evaluate_list(const std::vector<Expression>& expressions,
                                             const Context& context) {
  if (expressions.size() == 1 && expressions.front().kind == Kind::Call)
    return call(expressions.front(), context);
  std::vector<Datum> data;
  for (const Expression& expression : expressions) data.push_back(evaluate(expression, context));
  return data;
}

}  // namespace ricci::frontend
