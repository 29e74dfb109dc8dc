#include "frontend/safety.hpp"

#include <algorithm>

#include "graph/linear.hpp"
#include "graph/polyhedral.hpp"
#include "graph/program.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

using graph::Linear;

/// For an affine subscript, the condition on sizes that both its extremes lie in the axis.
std::optional<Expr> extremes_inside(const Access& access) {
  const auto least = extreme(access.subscript, false), most = extreme(access.subscript, true);
  if (!least || !most) return std::nullopt;
  return both(less_equal(access.subscript->graph->integer(0), *least),
              less(*most, access.shape[access.axis]));
}

/// Whether the read visits every entry of its tensor as its variables run.
bool reads_everything(Expr read) {
  const Exprs subscripts(read->subscripts().begin(), read->subscripts().end());
  return is_true(read->guard()) && read->variables.size() == subscripts.size() &&
         extents_of(subscripts) == read->tensor->shape;
}

/// Whether the condition, and the ranges of its variables, involve a run-time size.
bool involves_sizes(Expr condition) {
  bool found = false;
  graph::walk({condition},
              [&](Expr expr) { found |= expr->op == Op::Size || (expr->extent && !constant(expr->extent)); });
  return found;
}

/// What a proof may assume of a context.
struct Assumption {
  Expr holds;
  bool is_whole = true;
};

/// Leaves out the tests of floats, and all but the innermost tests: each costs isl a dimension, to no
/// purpose.
Assumption assumption_from(Expr context) {
  constexpr int most_parts = 64;
  Assumption assumption{context->graph->boolean(true)};
  Exprs pending{context};
  for (int parts = 0; parts < most_parts && !pending.empty(); ++parts) {
    const Expr part = pending.back();
    pending.pop_back();
    const Expr test = part->op == Op::Not ? part->operands[0] : part;
    if (part->op == Op::And)
      pending = joined(std::move(pending), part->operands);
    else if (is_comparison(test->op) && is_float(test->operands[0]->type))
      assumption.is_whole = false;
    else
      assumption.holds = both(assumption.holds, part);
  }
  assumption.is_whole &= pending.empty();
  return assumption;
}

std::optional<Expr> outer_bound_of_atom(Expr atom, bool greatest) {
  constexpr int deepest = 16;
  constexpr i64 widest = 1 << 20;
  const Exprs& operands = atom->operands;
  if (const auto exact = extreme(atom, greatest)) return exact;
  if (atom->depth > deepest) return std::nullopt;
  if (atom->op == Op::Min || atom->op == Op::Max) {
    const auto a = outer_bound(operands[0], greatest), b = outer_bound(operands[1], greatest);
    if (a && b) return make(atom->op, *a, *b);
    if ((a || b) && (atom->op == Op::Min) == greatest) return a ? a : b;
  } else if (atom->op == Op::FloorDiv && constant(operands[1]) > 0) {
    if (const auto dividend = outer_bound(operands[0], greatest)) return floor_div(*dividend, operands[1]);
  }
  const i64 limit = greatest ? atom->range.high : atom->range.low;
  if (limit < -widest || limit > widest) return std::nullopt;
  return atom->graph->integer(limit);
}

}  // namespace

Guard Safety::guard(const Access& access, Expr context) {
  const Expr always = context->graph->boolean(true);
  const Guard unguarded{always, always}, by_context{context, always};
  const Expr inside = in_range(access.subscript, access.shape[access.axis]);
  if (is_true(inside)) return unguarded;
  if (is_false(context)) return by_context;

  const auto for_sizes = extremes_inside(access);
  if (for_sizes && is_true(*for_sizes)) return unguarded;
  if (is_true(context) && (for_sizes ? require_of_sizes(access, *for_sizes) : require_of_fixed_array(access)))
    return unguarded;

  Expr strays = both(loop_constraints(access.subscript), negation(inside));
  if (!for_sizes && !may_hold(strays)) return unguarded;
  const Assumption assumed = assumption_from(context);
  if (for_sizes || !is_true(assumed.holds)) {
    strays = both(both(assumed.holds, loop_constraints(assumed.holds)), strays);
    if (!may_hold(strays)) return by_context;
  }
  if (assumed.is_whole && is_affine(strays) && !involves_sizes(strays))
    fail_at(access.subscript_text, "{} goes out of range", describe(access));
  return check_at_run_time(access, context);
}

bool Safety::require_of_sizes(const Access& access, Expr inside) {
  Graph& graph = *inside->graph;
  Expr holds = inside;
  for (const Expr variable : access.subscript->variables)
    holds = either(holds, less_equal(variable->extent, graph.integer(0)));
  if (is_true(holds) || conditions_.contains(holds)) return true;

  const std::string least = names_.size(extreme(access.subscript, false).value());
  const std::string most = names_.size(extreme(access.subscript, true).value());
  const std::string message =
      fmt::format("{} goes out of range: it {}", describe(access),
                  least == most ? "is " + least : fmt::format("runs from {} to {}", least, most));
  if (is_false(inside)) fail_at(access.subscript_text, "{}", message);
  conditions_.insert(holds);
  contract_.conditions.push_back(
      {formula_of(holds), fmt::format("{}: {}", access.subscript_text.place(), message)});
  return true;
}

bool Safety::require_of_fixed_array(const Access& access) {
  const Linear sum = Linear::of(access.subscript);
  if (sum.terms.size() != 1 || sum.terms.front().factor != 1) return false;
  const Expr atom = sum.terms.front().atom;
  const Expr entry = atom->op == Op::Cast ? atom->operands[0] : atom;
  if (entry->op != Op::Read || !is_integer(entry->type) || !reads_everything(entry)) return false;
  const int parameter = entry->tensor->parameter;
  if (parameter < 0 || entry->tensor->variability == graph::Variability::Call) return false;

  const i64 offset = sum.offset + specialisation_.forms[parameter].index_base;
  const Expr extent = access.shape[access.axis];
  if (index_ranges_.emplace(parameter, offset, extent).second)
    contract_.index_ranges.push_back(
        {parameter, offset, formula_of(extent),
         fmt::format("{}: {}", access.subscript_text.place(), describe(access))});
  return true;
}

Guard Safety::check_at_run_time(const Access& access, Expr context) {
  const Expr test = either(negation(context), in_range(access.subscript, access.shape[access.axis]));
  // Equal tests share a number, so that two mentions of one entry remain one expression.
  const auto [number, is_new_test] = checks_by_test_.try_emplace({test, access.subscript});
  if (is_new_test)
    number->second = check_named(
        fmt::format("{}: {} is out of range: it is", access.subscript_text.place(), describe(access)));
  const Expr check = require(test, access.subscript, number->second);
  return {both(context, check), check};
}

Expr Safety::require_end(Expr loop, Expr limit, const Span& where) {
  return require(
      loop, limit,
      check_named(where.place() + ": this 'while' has not ended within its limit of turns, which is"));
}

int Safety::check_named(std::string text) {
  const auto [entry, is_new] = checks_by_text_.emplace(std::move(text), contract_.checks.size());
  if (is_new) contract_.checks.push_back(entry->first);
  return entry->second;
}

std::string Safety::describe(const Access& access) const {
  return fmt::format("subscript {} on {}", access.subscript_text.quoted(),
                     names_.axis(access.axis, access.array_text.quoted(), access.shape));
}

Expr Safety::dependent_index(Expr count) {
  const Expr index = count->graph->index_within({0, std::max<i64>(tabulated(count)->range.high, 1) - 1});
  assume(index, less(index, count));
  return index;
}

std::optional<Expr> Safety::prove(Expr condition, Expr context) const {
  const Expr fails = both(loop_constraints(condition), negation(condition));
  if (!may_hold(fails)) return context->graph->boolean(true);
  const Expr assumed = assumption_from(context).holds;
  return may_hold(both(both(assumed, loop_constraints(assumed)), fails)) ? std::nullopt
                                                                         : std::optional(context);
}

Expr Safety::loop_constraints(Expr expr) const {
  Expr constraints = expr->graph->boolean(true);
  Exprs variables = expr->variables;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const auto found = constraints_.find(variables[i]);
    if (found == constraints_.end()) continue;
    constraints = both(constraints, found->second);
    for (const Expr outer : found->second->variables)
      if (std::ranges::count(variables, outer) == 0) variables.push_back(outer);
  }
  return constraints;
}

std::optional<Expr> outer_bound(Expr expr, bool greatest) {
  const Linear sum = Linear::of(expr);
  Linear bound{.offset = sum.offset};
  for (const auto& [atom, factor] : sum.terms) {
    const auto part = outer_bound_of_atom(atom, greatest == (factor > 0));
    if (!part) return std::nullopt;
    bound.add(*part, factor);
  }
  return bound.build(*expr->graph);
}

}  // namespace ricci::frontend
