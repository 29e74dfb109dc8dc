// Statements: what their names declare, and which results become tensors.
#include <algorithm>
#include <cmath>

#include "frontend/elaborator.hpp"
#include "frontend/limits.hpp"
#include "frontend/operators.hpp"
#include "frontend/types.hpp"
#include "support/lists.hpp"

namespace ricci::frontend {
namespace {

using Kind = Expression::Kind;

/// The indices of a statement: those that its left side bounds, and the names there that stand for no value.
void add_indices(const std::vector<Target>& targets, Scope& scope, std::vector<Index>& indices) {
  const auto declare = [&](const Span& name, const Expression* bound) {
    const auto known =
        std::ranges::find(indices, name.text(), [](const Index& index) { return index.name.text(); });
    if (known == indices.end()) {
      if (indices.size() >= max_indices) fail_at(name, "a statement has at most {} indices", max_indices);
      indices.push_back({name, bound});
    } else if (bound) {
      if (known->bound || known->packing) fail_at(name, "index {} has bounds already", name.quoted());
      known->bound = bound;
    }
  };
  const auto declare_if_new = [&](const Span& name, Use use) {
    if (use == Use::Value && is_free_name(name, scope)) declare(name, nullptr);
  };
  const auto is_packed = [&](const Expression& part) {
    return std::ranges::any_of(indices, [&](const Index& index) {
      return index.packing && index.name.text().data() == part.name.text().data();
    });
  };
  for (const Target& target : targets)
    for (const Expression* part : target.parts())
      if (part->kind != Kind::Bound)
        visit_names(*part, declare_if_new);
      else if (!is_packed(*part))
        declare(part->name, part);
}

/// The array that a target names, or null if the name is free to take a new value.
Variable* writable(const Target& target, Scope& scope) {
  Binding* binding = scope.find_local(target.name.text());
  if (!binding || std::holds_alternative<const Function*>(*binding)) return nullptr;
  auto* variable = std::get_if<Variable>(binding);
  if (variable && variable->kind == Variable::Kind::Input)
    fail_at(target.name, "{} is an input, so it cannot be written; make it 'inout', or use a new name",
            target.name.quoted());
  if (!variable || variable->kind == Variable::Kind::Size)
    fail_at(target.name, "{} is {}, so it cannot be assigned", target.name.quoted(),
            variable                                 ? "a size"
            : std::holds_alternative<Type>(*binding) ? "a type"
                                                     : "an index");
  return variable;
}

/// Whether a named value deserves a tensor. A view has one already; and the proofs about subscripts, like the
/// type of a weak value, depend on seeing the formula.
bool deserves_tensor(const Value& value) {
  constexpr int deepest_formula = 32;
  const Expr body = without_index_base(value.body);
  if (body->reduces || body->depth > deepest_formula) return true;
  if (value.weak || body->op == Op::Literal || (value.shape.empty() && !is_float(value.type()))) return false;
  return body->op != Op::Read ||
         std::ranges::any_of(body->operands, [](Expr operand) { return operand->reads; });
}

bool may_make_nan(const Value& value) {
  if (!is_float(value.type()) || value.body->op == Op::Read) return false;
  return value.body->op != Op::Literal || std::isnan(value.body->value.real());
}

}  // namespace

void Elaborator::execute(const std::vector<Statement>& body, const Context& context) {
  for (const Statement& statement : body) {
    try {
      switch (statement.kind) {
        case Statement::Kind::Assignment: assign(statement, context); break;
        case Statement::Kind::Let: declare(statement, context); break;
        case Statement::Kind::Block: run_block(statement, context); break;
        case Statement::Kind::Branch: run_branch(statement, context); break;
        case Statement::Kind::Loop: run_loop(statement, context); break;
        case Statement::Kind::Function: {
          const Definition& definition = *statement.function;
          const Function function{definition.name.text(), &definition, &context.scope->unit(), context.scope};
          bind_result(definition.name, &functions_.emplace_back(function), context);
          break;
        }
      }
    } catch (const SourceError&) {
      throw;
    } catch (const Error& limit) {  // The graph knows its limits, but no places.
      fail_at(statement.span, "{}", limit.what());
    }
  }
}

Variable Elaborator::fresh(Variable::Kind kind, Value value, Coverage written) const {
  return {kind, std::move(value), std::move(written), blocks_.size(), arms_.size()};
}

/// Whether it is a temporary from within the innermost block and arm, which may take any new value.
bool Elaborator::is_local(const Variable& variable) const {
  return variable.kind == Variable::Kind::Temporary && variable.blocks == blocks_.size() &&
         variable.branches == arms_.size();
}

void Elaborator::declare(const Statement& statement, const Context& context) {
  const Span& name = statement.targets.front().name;
  if (context.scope->find_local(name.text())) fail_at(name, "{} exists already", name.quoted());
  const Type type = type_of(statement.annotation.type.value(), context);
  const Value empty = zeros(shape_of(statement.annotation, context), graph_, type);
  context.scope->bind(name.text(), fresh(Variable::Kind::Declared, empty, Coverage(empty.shape)));
  if (!statement.values.empty()) assign(statement, context);
}

void Elaborator::run_block(const Statement& statement, const Context& context) {
  const Expression& bound = statement.values.front();
  if (blocks_.size() >= max_rank) fail_at(bound.span, "blocks are nested more than {} deep", max_rank);
  if (context.scope->find_local(bound.name.text()))
    fail_at(bound.name, "{} is already in use here; choose another name", bound.name.quoted());
  Index& index = block_indices_.emplace_back(Index{bound.name, &bound});
  const Expr inside = open(index, true, context);

  Scope& scope = scopes_.emplace_back(context.scope);
  scope.bind(bound.name.text(), &index);
  blocks_.push_back({bound.name, index.variable, inside, index.value - index.variable});
  execute(statement.body, {&scope, both(context.condition, inside), context.at_point});
  remember_temporaries(scope);
  blocks_.pop_back();
}

void Elaborator::assign(const Statement& statement, const Context& context) {
  const std::vector<Target>& targets = statement.targets;
  Scope& scope = *context.scope;
  std::vector<Index> indices;
  for (const Target& target : targets) {
    const Variable* array = scope.local<Variable>(target.name.text());
    add_packed_indices(target, array ? &array->value : nullptr, context, indices);
  }
  add_indices(targets, scope, indices);
  std::vector<Datum> results;
  std::vector<Selection> selections(targets.size());
  Points points{.is_unique = statement.is_unique,
                .is_atomic = statement.is_atomic,
                .is_conditional = statement.condition.has_value()};
  Expr is_wanted = graph_.boolean(true);
  points.condition = with_indices(indices, true, context, [&](Context inner) {
    // The left side's axes come first, as a reader meets them, but its subscripts may need the right side's.
    for (const Target& target : targets)
      if (const Variable* array = writable(target, scope))
        for (std::size_t axis = 0; axis < std::min(target.subscripts.size(), array->value.shape.size());
             ++axis)
          infer_range(target.subscripts[axis], {array->value.shape, axis, target.name}, *inner.scope);
    if (statement.condition) inner = inner.guarded_by(is_wanted = condition_of(*statement.condition, inner));
    results = evaluate_list(statement.values, inner);
    for (std::size_t i = 0; i < targets.size(); ++i) selections[i] = locate(targets[i], inner);
  });
  points.condition = both(points.condition, is_wanted);
  for (const Index& index : indices)
    if (!has(points.variables, index.variable)) points.variables.push_back(index.variable);
  if (results.size() != targets.size())
    fail_at(statement.span, "the left side takes {}, but the right side gives {}",
            counted(targets.size(), "value", "values"), results.size());

  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[i];
    Variable* variable = writable(target, scope);
    const bool is_free = !variable || is_local(*variable);
    if (!variable && statement.condition)
      fail_at(target.name, "{} has no value here to keep where the condition fails", target.name.quoted());
    if (is_free && target.subscripts.empty() && indices.empty() && !statement.combine &&
        !statement.condition) {
      bind_result(target.name, results[i], context);
      continue;
    }
    const auto* value = std::get_if<Value>(&results[i]);
    if (!value) fail_at(target.span, "{} cannot hold a function", target.span.quoted());
    if (!variable && statement.combine)
      fail_at(target.name, "{} has no value here to accumulate into{}", target.name.quoted(),
              scope.find(target.name.text()) ? "; a function cannot change what lies outside it"
                                             : did_you_mean(target.name.text(), scope.visible_names()));
    if (!variable) variable = &create(target, selections[i], *value, scope);
    update(target, *variable, selections[i], points, statement.combine, *value, context);
  }
}

/// The entries that a target names. A new temporary has no axes to check them against.
Elaborator::Selection Elaborator::locate(const Target& target, const Context& context) {
  if (const Variable* array = context.scope->local<Variable>(target.name.text()))
    return select_entries(target.name, array->value, target.subscripts, context);
  Selection selection{{}, {graph_.boolean(true), graph_.boolean(true)}};
  for (const Expression& subscript : target.subscripts) {
    if (subscript.is_domain()) {
      const Index& index = **context.scope->local<Index*>(subscript.operands[0].name.text());
      selection.packings.resize(selection.subscripts.size());
      selection.packings.push_back(index.packing);
      selection.subscripts.push_back(index.variable);
      continue;
    }
    const bool is_named = subscript.kind == Kind::Name || subscript.kind == Kind::Bound;
    const bool is_own_index = is_named && context.scope->bindings().contains(subscript.name.text());
    if (!is_own_index && subscript.kind != Kind::WholeAxis)
      fail_at(target.span,
              "{0} does not exist, and a new temporary takes its shape only from the statement's own "
              "indices{2}; or declare it first: let {1}: f64[...]",
              target.name.quoted(), target.name.text(),
              did_you_mean(target.name.text(), context.scope->visible_names()));
    selection.subscripts.push_back(is_own_index ? std::get<Value>(look_up(subscript.name, context)).body
                                                : Expr{});
  }
  return selection;
}

/// A new temporary, just large enough for the write that makes it.
Variable& Elaborator::create(const Target& target, const Selection& selection, const Value& value,
                             Scope& scope) {
  Exprs shape;
  auto own_extent = value.shape.begin();
  for (const Expr subscript : selection.subscripts) {
    if (!subscript && own_extent == value.shape.end())
      fail_at(target.span, "the right side has too few axes to give each ':' its extent");
    const auto last = subscript ? outer_bound(subscript, true) : *own_extent++ - 1;
    if (!last) fail_at(target.span, "the shape of {} would depend on data", target.name.quoted());
    shape.push_back(*last + 1);
  }
  shape.insert(shape.end(), own_extent, value.shape.end());
  if (shape.size() > max_rank) fail_at(target.span, "an array has at most {} axes", max_rank);
  Packings packings = selection.packings;
  packings.resize(shape.size());
  const Value empty = zeros({shape, {}, value.weak, packings}, graph_, value.type());
  return std::get<Variable>(
      scope.bind(target.name.text(), fresh(Variable::Kind::Temporary, empty, Coverage(shape))));
}

/// Gives a name a wholly new meaning.
void Elaborator::bind_result(const Span& name, const Datum& datum, const Context& context) {
  Variable* variable = writable({name, name}, *context.scope);
  if (variable && !is_local(*variable)) fail_at(name, "{} exists already", name.quoted());
  const auto* value = std::get_if<Value>(&datum);
  if (!value) {
    if (variable && !context.scope->bindings().contains(name.text()))
      fail_at(name, "{} holds a value outside this loop, so it cannot hold a function", name.quoted());
    context.scope->bind(name.text(), std::get<const Function*>(datum));
  } else if (Variable result = fresh(Variable::Kind::Temporary, materialise(*value, name, context));
             variable) {
    *variable = std::move(result);
  } else {
    context.scope->bind(name.text(), std::move(result));
  }
}

Value Elaborator::materialise(const Value& value, const Span& name, const Context& context) {
  if (value.imaginary)
    return by_parts(value, [&](Part part) { return materialise(value.part(part), name, context); });
  if (context.at_point || !(deserves_tensor(value) || (origins_ && may_make_nan(value)))) return value;
  Exprs variables = block_variables(0, blocks_.size());
  std::erase_if(variables, [&](Expr variable) { return !depends_on(value.body, variable); });
  const Tensor tensor = store(value, variables, name.text());
  record_origin(tensor, name, variables);
  Value stored = contents(tensor, variables);
  stored.weak = value.weak;
  stored.packings = value.packings;
  return stored;
}

}  // namespace ricci::frontend
