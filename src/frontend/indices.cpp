// Indices, their ranges, subscripts and reductions.
#include <algorithm>
#include <utility>

#include "frontend/elaborator.hpp"
#include "frontend/types.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {

using Kind = Expression::Kind;

Value Elaborator::subscripted(const Expression& expression, const Context& context) {
  const Expression& base = expression.operands.front();
  // A named array need only be written where it is read.
  Variable* variable =
      base.kind == Kind::Name ? std::get_if<Variable>(context.scope->find(base.name.text())) : nullptr;
  const Value array = variable ? variable->value : value_of(base, context);
  const auto [subscripts, guard, packings, points] =
      select_entries(base.span, array, expression.arguments(), context);
  if (variable) require_written(*variable, expression.span, subscripts, context);

  // A formula may have no read to carry the checks, as a list of literals has none.
  return slice(array, subscripts, guard.holds).mapped([&, &guard = guard](Expr formula) {
    const Expr entry = without_index_base(formula);
    if (is_true(guard.checks) || (entry->op == Op::Read && entry->guard() == guard.holds)) return formula;
    return select(guard.checks, formula, graph_.number(0, formula->type));
  });
}

Elaborator::Selection Elaborator::select_entries(const Span& array_text, const Value& array,
                                                 std::span<const Expression> subscripts,
                                                 const Context& context) {
  const Exprs& shape = array.shape;
  if (subscripts.size() > shape.size())
    fail_at(subscripts[shape.size()].span, "{} has {} (shape {}), but {}", array_text.quoted(),
            counted(shape.size(), "axis", "axes"), names_.shape(shape),
            counted(subscripts.size(), "subscript", "subscripts"));
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
    infer_range(subscripts[axis], {shape, axis, array_text}, *context.scope);

  Selection selection{Exprs(shape.size()), {graph_.boolean(true), graph_.boolean(true)}};
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    const Expression& syntax = subscripts[axis];
    if (syntax.kind == Kind::WholeAxis) continue;
    if (syntax.kind == Kind::Tuple) {
      const Packing& packing = packing_for(syntax, array, axis, array_text);
      Exprs& point = selection.points[axis];
      for (const Expression& part : syntax.operands) point.push_back(subscript_of(part, context));
      const auto [place, guard] = place_of(syntax, point, packing, context);

      selection.subscripts[axis] = place;
      selection.guard.holds = both(selection.guard.holds, guard);
      continue;
    }
    const Expr subscript = subscript_of(syntax, context);
    selection.subscripts[axis] = tabulated(subscript);
    if (stand_ins_ > 0) continue;
    const Guard guard = safety_.guard({subscript, shape, axis, array_text, syntax.span}, context.condition);
    selection.guard = {both(selection.guard.holds, guard.holds), both(selection.guard.checks, guard.checks)};
  }
  return selection;
}

Expr Elaborator::subscript_of(const Expression& syntax, const Context& context) {
  return syntax.kind == Kind::Bound ? std::get<Value>(look_up(syntax.name, context)).body
                                    : integer_of(syntax, context, "subscript");
}

/// If the subscript is a bare index without a bound, the axis gives it its range, or must agree with it.
void Elaborator::infer_range(const Expression& subscript, const Index::Origin& origin, Scope& scope) {
  Index* const* found = subscript.kind == Kind::Name ? scope.local<Index*>(subscript.name.text()) : nullptr;
  if (!found || (*found)->bound || (*found)->packing) return;
  Index& index = **found;
  const Expr extent = origin.shape[origin.axis];
  if (!index.origin) {
    index.origin = origin;
    index.count = extent;
    index.value = index.variable = graph_.index(extent);
  } else if (index.count != extent) {
    const auto describe = [&](const Index::Origin& use) {
      return fmt::format("{} on {}", names_.size(use.shape[use.axis]),
                         names_.axis(use.axis, use.array_text.quoted(), use.shape));
    };
    fail_at(subscript.span,
            "the ranges of index {} differ: {}, but {}; to use part of an axis, bound it: {} < ...",
            index.name.quoted(), describe(*index.origin), describe(origin), index.name.text());
  }
}

void Elaborator::require_written(Variable& variable, const Span& use, const Exprs& subscripts,
                                 const Context& context) {
  if (variable.written.is_complete() || stand_ins_ > 0) return;
  Expr condition = both(context.condition, safety_.loop_constraints(context.condition));
  for (const Expr subscript : subscripts)
    if (subscript) condition = both(condition, safety_.loop_constraints(subscript));
  if (variable.written.covers(subscripts, condition)) return;
  if (variable.written.is_untouched()) fail_at(use, "{} is read before it is written", use.quoted());
  fail_at(use, "{} reads entries that may not be written yet; the array's shape is {}", use.quoted(),
          names_.shape(variable.value.shape));
}

Expr Elaborator::value_of(Index& index, const Span& use) {
  if (index.value) return index.value;
  if (index.bound) fail_at(use, "index {} is used before its bounds are given", use.quoted());
  if (!index.stand_in) {
    constexpr i64 any_extent = 1 << 20;
    index.stand_in = graph_.index(graph_.integer(any_extent));
    ++stand_ins_;
    used_before_range_.insert(index.name.text().data());
  }
  return index.stand_in;
}

/// An index's first value, and the one after its last.
std::pair<Expr, Expr> Elaborator::limits_of(const Expression& bound, const Context& context) {
  Expr first = graph_.integer(0);
  if (bound.operands.size() == 2)
    first = integer_of(bound.operands.front(), context, "bound") +
            (bound.operators.front().text() == "<" ? 1 : 0);
  return {first, integer_of(bound.operands.back(), context, "bound") +
                     (bound.operators.back().text() == "<=" ? 1 : 0)};
}

/// Gives a bounded index its variable, and returns which of the variable's values lie within the bounds. A
/// write `needs_box`: a variable whose extent depends on sizes alone.
Expr Elaborator::open(Index& index, bool needs_box, const Context& context) {
  const Expression& bound = *index.bound;
  const auto [first, end] = limits_of(bound, context);
  index.count = end - first;
  if (is_size(index.count) || !needs_box) {
    index.variable = is_size(index.count) ? graph_.index(index.count) : safety_.dependent_index(index.count);
    index.count = tabulated(index.count);
    index.value = first + index.variable;
    // A count that comes from data means nothing, and may be vast, where the context fails.
    if (index.count->reads && !folds(index.count))
      index.count = select(context.condition, index.count, graph_.integer(0));
    return graph_.boolean(index.count->range.high > 0);
  }
  const auto least = outer_bound(first, false), most = outer_bound(end, true);
  if (!least || !most)
    fail_at(bound.span, "no size limits the range of {}; give it a wider range, and choose with where(...)",
            index.name.quoted());
  index.count = *most - *least;
  index.variable = graph_.index(index.count);
  index.value = *least + index.variable;
  return both(less_equal(first, index.value), less(index.value, end));
}

/// Runs `body` with the indices in scope, and returns which of their points count. An index that is used
/// before any axis gives its range gets a stand-in, and the body then runs a second time.
Expr Elaborator::with_indices(std::vector<Index>& indices, bool needs_box, const Context& context,
                              const std::function<void(const Context&)>& body) {
  Scope scope(context.scope);
  for (Index& index : indices) {
    if (scope.local<Index*>(index.name.text()))
      fail_at(index.name, "index {} is already in use here; choose another name", index.name.quoted());
    scope.bind(index.name.text(), &index);
    if (used_before_range_.contains(index.name.text().data())) value_of(index, index.name);
  }
  while (true) {
    Context inner = context;
    inner.scope = &scope;
    inner.at_point |= !indices.empty();
    Expr condition = graph_.boolean(true);
    for (Index& index : indices)
      if (index.bound) index.value = {};
    for (Index& index : indices) {
      if (!index.bound && !index.packing) continue;
      const Expr inside =
          index.packing ? less(graph_.integer(0), index.packing->extent()) : open(index, needs_box, inner);
      condition = both(condition, inside);
      inner = inner.guarded_by(inside);
    }
    body(inner);

    const int stand_ins_before = stand_ins_;
    for (Index& index : indices) {
      if (!index.variable)
        fail_at(index.name,
                "index {} has no range, because it subscripts no axis bare; give it a bound: {} < ...",
                index.name.quoted(), index.name.text());
      if (std::exchange(index.stand_in, {})) --stand_ins_;
    }
    // While an outer index has a stand-in, its own second run repeats this too.
    if (stand_ins_before == 0 || stand_ins_ > 0) return condition;
  }
}

Value Elaborator::reduction(const Expression& expression, const Context& context) {
  std::vector<Index> indices;
  for (const Expression& index : expression.indices())
    indices.push_back({index.name, index.kind == Kind::Bound ? &index : nullptr});
  Value result;
  with_indices(indices, false, context,
               [&](const Context& inner) { result = value_of(expression.operands.back(), inner); });
  if (expression.combine == Op::Add || expression.combine == Op::Mul) result = as_number(result);
  if (result.imaginary && expression.combine != Op::Add)
    fail_at(expression.span, "the only reduction of complex numbers is 'sum'");

  Exprs inner_variables;
  for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
    if (depends_on_any(index->count, inner_variables) || depends_on_any(index->value, inner_variables))
      fail_at(index->name, "the bounds of {} use an index that is listed after it", index->name.quoted());
    result = result.mapped(
        [&](Expr term) { return reduce(expression.combine, index->variable, index->count, term); });
    inner_variables.push_back(index->variable);
  }
  return result;
}

}  // namespace ricci::frontend
