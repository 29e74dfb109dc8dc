// Packed axes in shapes, in subscripts and on left sides.
#include <algorithm>

#include "frontend/elaborator.hpp"
#include "frontend/limits.hpp"
#include "support/lists.hpp"

namespace ricci::frontend {

using Kind = Expression::Kind;

const Packing* Elaborator::packing_of(const Expression& domain, const Context& context) {
  Scope scope(context.scope);
  const Context inner{&scope, graph_.boolean(true), true};
  std::vector<Packing::Range> ranges;
  Exprs variables;
  for (const Expression& bound : domain.operands) {
    if (scope.bindings().contains(bound.name.text()))
      fail_at(bound.name, "index {} has bounds already", bound.name.quoted());
    const auto [first, end] = limits_of(bound, inner);
    for (const Expr limit : {first, end})
      if (limit->variability != graph::Variability::Literal || limit->reads || limit->reduces ||
          !without(limit->variables, variables).empty())
        fail_at(
            bound.span,
            "the bounds of a packed axis may use only its earlier indices, and sizes that are named in <>");
    variables.push_back(graph_.index_within({-max_packed_points, max_packed_points}));
    ranges.push_back({variables.back(), first, end});
    scope.bind(bound.name.text(), Variable{Variable::Kind::Size, {{}, variables.back(), true}});
  }
  try {
    return &packings_.emplace_back(std::move(ranges), std::string(domain.span.text()));
  } catch (const Error& limit) {
    fail_at(domain.span, "{}", limit.what());
  }
}

const Packing& Elaborator::packing_for(const Expression& tuple, const Value& array, std::size_t axis,
                                       const Span& array_text) const {
  const Packing* packing = array.packing(axis);
  if (!packing)
    fail_at(tuple.span,
            "{} is not packed; a parameter, a 'let' or a function's annotation can give it a domain",
            names_.axis(axis, array_text.quoted(), array.shape));
  if (packing->rank() != tuple.operands.size())
    fail_at(tuple.span, "axis {} of {} is {}, which has {} indices, not {}", axis, array_text.quoted(),
            packing->text(), packing->rank(), tuple.operands.size());
  return *packing;
}

/// The place of a tuple's point, and where it means anything.
std::pair<Expr, Expr> Elaborator::place_of(const Expression& tuple, const Exprs& point,
                                           const Packing& packing, const Context& context) {
  if (stand_ins_ > 0) return {graph_.integer(0), graph_.boolean(true)};
  for (const Expr part : point)
    for (const Expr variable : part->variables)
      if (variable->extent && variable->extent->range.high <= 0)
        return {graph_.integer(0), graph_.boolean(false)};

  const std::optional<Expr> guard = safety_.prove(packing.contains(point), context.condition);
  if (!guard)
    fail_at(tuple.span, "{} may lie outside {}, which has {}; bound its indices, or guard it with where(...)",
            tuple.span.quoted(), packing.text(),
            counted(constant(packing.extent()).value(), "point", "points"));
  return {packing.place_of(point), *guard};
}

/// A tuple that is a domain, or all new names, runs through a packed axis with one variable.
void Elaborator::add_packed_indices(const Target& target, const Value* array, const Context& context,
                                    std::vector<Index>& indices) {
  const auto is_known = [&](const Expression& part) {
    return std::ranges::any_of(indices,
                               [&](const Index& index) { return index.name.text() == part.name.text(); });
  };
  const auto is_new_name = [&](const Expression& part) {
    return part.kind == Kind::Name && !is_known(part) && is_free_name(part.name, *context.scope);
  };
  for (std::size_t axis = 0; axis < target.subscripts.size(); ++axis) {
    const Expression& tuple = target.subscripts[axis];
    if (tuple.kind != Kind::Tuple) continue;
    const bool spans_axis =
        array && axis < array->shape.size() && std::ranges::all_of(tuple.operands, is_new_name);
    if (!tuple.is_domain() && !spans_axis) continue;
    const Packing* packing =
        spans_axis ? &packing_for(tuple, *array, axis, target.name) : packing_of(tuple, context);
    const Expr place = graph_.index(packing->extent());
    const Exprs point = packing->point_at(place);
    safety_.assume(place, packing->contains(point));
    for (std::size_t i = 0; i < point.size(); ++i) {
      const Expression& part = tuple.operands[i];
      if (is_known(part)) fail_at(part.name, "index {} has bounds already", part.name.quoted());
      indices.push_back({.name = part.name, .packing = packing, .variable = place, .value = point[i]});
    }
  }
}

}  // namespace ricci::frontend
