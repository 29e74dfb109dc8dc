// Writes into existing arrays: as a selection between new and old where possible, and else as a scatter.
#include <algorithm>

#include "frontend/elaborator.hpp"
#include "frontend/operators.hpp"
#include "frontend/types.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

/// Whether the tuples keep the writes apart. Their places come from lists, of which isl knows nothing.
bool has_distinct_points(Region region, const std::map<std::size_t, Exprs>& points) {
  for (const auto& [axis, point] : points) {
    region.subscripts[axis] = point.front();
    region.subscripts.insert(region.subscripts.end(), point.begin() + 1, point.end());
  }
  return !points.empty() && is_injective(region);
}

}  // namespace

void Elaborator::update(const Target& target, Variable& variable, const Selection& selection,
                        const Points& points, std::optional<Op> combine, Value value,
                        const Context& context) {
  Value& array = variable.value;
  if (array.weak) {
    std::array pair{array, value};
    unify(pair, target.span);
    array.body = pair[0].body;
    array.imaginary = pair[0].imaginary;
    array.weak = pair[0].weak;
  }
  value = widened(value, array.type(), target.name, target.span);
  if (combine && array.type() == Type::Bool && combine != Op::Min && combine != Op::Max)
    fail_at(target.span, "{} holds bool, which only 'min=' and 'max=' accumulate", target.name.quoted());
  if (combine == Op::Sub) {
    combine = Op::Add;
    value = value.mapped([](Expr part) { return make(Op::Neg, part); });
  }
  if (value.imaginary && (combine == Op::Min || combine == Op::Max))
    fail_at(target.span, "{} holds complex numbers, which have no order", target.name.quoted());
  if (combine) require_explicit_sums(target, variable, selection, *context.scope);

  // The write spans the blocks entered since the array was made, the statement's indices, and the axes left
  // over.
  Region region{joined(block_variables(variable.blocks, blocks_.size()), points.variables), points.condition,
                selection.subscripts};
  for (const Block& block : std::span(blocks_).subspan(variable.blocks))
    region.condition = both(block.condition, region.condition);
  region.subscripts.resize(array.shape.size());
  Exprs leftover;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis)
    if (!region.subscripts[axis])
      region.subscripts[axis] = leftover.emplace_back(graph_.index(array.shape[axis]));
  region.variables = joined(region.variables, leftover);
  if (!value.shape.empty() && value.shape != extents_of(leftover))
    fail_at(target.span, "the left side has shape {}, but the right side has shape {}",
            names_.shape(extents_of(leftover)), names_.shape(value.shape));
  const Value entry = value.shape.empty() ? value : slice(value, leftover);

  // A branch sees to what counts as written after it.
  const Region within_arm = region;
  for (const Arm& arm : std::span(arms_).subspan(variable.branches))
    region.condition = both(arm.test, region.condition);

  if (combine)
    require_written(variable, target.span, region.subscripts, context.guarded_by(region.condition));
  const Expr checks = selection.guard.checks;
  // A selection visits only the entries that exist, so it would miss a point that fails its check.
  const auto inverse = depends_on_any(checks, region.variables) ? std::nullopt : invert(region, array.shape);
  if (inverse && (is_true(inverse->written) || context.at_point || !is_updated_in_place(variable))) {
    Value fresh = entry.mapped([&](Expr part) { return inverse->pull_back(part, region); });
    fresh.weak = array.weak;
    if (combine) fresh = arithmetic(*combine, array, fresh, false, target.span);
    const Value updated = by_parts(array, [&](Part part) {
      return array.part(part).mapped(
          [&](Expr old) { return select(both(checks, inverse->written), fresh.part(part).body, old); });
    });
    array = materialise(updated, target.name, context);
  } else {
    const bool is_unique = points.is_unique || (!combine && has_distinct_points(region, selection.points));
    const Update write{target, combine, region, checks, entry, is_unique, points.is_atomic};
    const Value updated = by_parts(array, [&](Part part) { return scatter(write, variable, part, context); });
    array.body = updated.body;
    array.imaginary = updated.imaginary;
  }
  if (!combine && !points.is_conditional) mark_written(variable, within_arm);
}

/// An accumulation in a block must say where each point's part goes. Names decide what the subscripts cannot,
/// because a particular specialisation may fold an index away.
void Elaborator::require_explicit_sums(const Target& target, const Variable& variable,
                                       const Selection& selection, Scope& scope) const {
  for (std::size_t level = variable.blocks; level < blocks_.size(); ++level) {
    const Block& block = blocks_[level];
    bool used = std::ranges::any_of(selection.subscripts, [&](Expr subscript) {
      return subscript && depends_on(subscript, block.variable);
    });
    for (const Expression& subscript : target.subscripts) {
      visit_names(subscript, [&](const Span& name, Use) {
        const auto* local = scope.local<Variable>(name.text());
        used |= name.text() == block.name.text() || (local && local->blocks > level);
      });
    }
    if (!used)
      fail_at(target.span,
              "the left side does not use index {}; sums are explicit, so write sum({}, ...) outside "
              "the block",
              block.name.quoted(), block.name.text());
  }
}

/// Whether the array already lies in memory that may be written, so that a partial write need not copy the
/// rest.
bool Elaborator::is_updated_in_place(const Variable& variable) const {
  const Tensor tensor = holder(variable.value, block_variables(0, variable.blocks));
  if (!tensor) return false;
  return tensor->parameter >= 0 ? signature_.parameters[tensor->parameter].role == runtime::Role::InOut
                                : tensor->kind == graph::TensorNode::Kind::Scatter;
}

Value Elaborator::scatter(const Update& update, const Variable& variable, Part part, const Context& context) {
  const auto& [target, combine, region, checks, entry, is_unique, is_atomic] = update;
  if (combine == Op::Mul && entry.imaginary && !entry.imaginary->absorbing)
    fail_at(
        target.span,
        "this '*=' writes only some entries, and so takes only real factors; write x[...] = x[...] * ...");
  const Expr value = entry.part(combine == Op::Mul ? Part::Real : part).body;
  if (context.at_point)
    fail_at(target.span,
            "this write needs a scatter, which a function cannot make when it is called under an "
            "index, a sum or a 'where', nor can a 'while'; write it in a 'for' block instead");
  if (!combine && !is_unique && may_conflict(region, value))
    fail_at(target.span,
            "different values may be written to one entry of {}; accumulate with '+=', give the left "
            "side every index, or declare the index array 'unique'",
            target.name.quoted());

  const Exprs outer = block_variables(0, variable.blocks);
  const Exprs variables = joined(outer, region.variables);
  if (variables.size() > max_rank)
    fail_at(target.span, "a scatter runs over at most {} indices and axes, those of its blocks included",
            max_rank);
  graph::TensorNode scatter{.domain = extents_of(variables),
                            .base = store(variable.value.part(part), outer, target.name.text()),
                            .combine = combine,
                            .collides = combine && !is_unique && !is_injective(region),
                            .name = std::string(target.name.text())};
  scatter.atomic = is_atomic && scatter.collides;
  graph::Substitution onto_domain(variables, graph_.axes(scatter.domain));
  scatter.body = onto_domain(value);
  scatter.guard = onto_domain(both(both(context.condition, region.condition), checks));
  for (const Expr subscript : joined(outer, region.subscripts))
    scatter.targets.push_back(onto_domain(subscript));
  const Tensor tensor = graph_.scatter(std::move(scatter));
  record_origin(tensor, target.name, outer);
  return contents(tensor, outer);
}

}  // namespace ricci::frontend
