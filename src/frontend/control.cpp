// `if` and `while`. A branch makes the writes in its arms conditional, and a loop becomes a While node.
#include <algorithm>
#include <array>

#include "frontend/elaborator.hpp"
#include "frontend/limits.hpp"
#include "frontend/operators.hpp"
#include "frontend/types.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

using Targets = std::vector<std::pair<Span, Variable*>>;

void add_targets(const std::vector<Statement>& body, Scope& scope, Targets& found) {
  for (const Statement& statement : body) {
    for (const Target& target : statement.targets) {
      auto* variable = scope.local<Variable>(target.name.text());
      const bool is_writable =
          variable && variable->kind != Variable::Kind::Input && variable->kind != Variable::Kind::Size;
      if (is_writable && std::ranges::count(found, variable, &Targets::value_type::second) == 0)
        found.emplace_back(target.name, variable);
    }
    add_targets(statement.body, scope, found);
    add_targets(statement.otherwise, scope, found);
  }
}

Targets targets_of(const Statement& statement, Scope& scope) {
  Targets found;
  add_targets(statement.body, scope, found);
  add_targets(statement.otherwise, scope, found);
  return found;
}

/// How many real numbers it has, or more than a loop can carry if that depends on run-time sizes.
i64 count_of(const Value& value) {
  const Expr count = volume(value.graph(), value.shape) * std::ssize(value.parts());
  return std::min<i64>(constant(count).value_or(max_loop_states + 1), max_loop_states + 1);
}

Exprs entries_of(const Value& value) {
  Exprs entries;
  for (const Part part : value.parts())
    for (i64 place = 0; place < count_of(value.part(part)); ++place)
      entries.push_back(slice(value.part(part), unflatten(value.graph().integer(place), value.shape)).body);
  return entries;
}

Exprs entries_of(const Targets& targets) {
  Exprs entries;
  for (const auto& [name, variable] : targets)
    entries = joined(std::move(entries), entries_of(variable->value));
  return entries;
}

/// Gives each entry of each variable the value that `entry` has for its number among them all.
void set_entries(const Targets& targets, const std::function<Expr(const Span&, const Value&, i64)>& entry) {
  for (i64 number = 0; const auto& [name, variable] : targets) {
    Value& value = variable->value;
    Graph& graph = value.graph();
    const Value part = value.part(Part::Real);
    value = value.mapped([&, &name = name](Expr old) {
      Exprs entries;
      while (std::ssize(entries) < count_of(part)) entries.push_back(entry(name, part, number++));
      return entries.empty() ? old : choose(flatten(graph, graph.axes(part.shape), part.shape), entries);
    });
  }
}

/// Whether the nodes that are newer than `start` are so many that to skip them is worth a jump.
bool is_worth_skipping(const Exprs& values, Expr start) {
  constexpr int most_operations = 100;
  int operations = 0;
  graph::walk(values, [&](Expr expr) { operations += expr > start && !expr->operands.empty(); });
  return operations > most_operations;
}

}  // namespace

Expr Elaborator::condition_of(const Expression& condition, const Context& context) {
  const Value test = value_of(condition, context);
  require_bool(test, condition.span);
  if (!test.shape.empty())
    fail_at(condition.span, "the condition of a statement must be one bool; give it indices");
  return test.body;
}

void Elaborator::run_branch(const Statement& statement, const Context& context) {
  const Expr test = condition_of(*statement.condition, context);
  if (constant(test)) return execute(is_true(test) ? statement.body : statement.otherwise, context);

  const Targets changed = targets_of(statement, *context.scope);
  std::vector<Arm> arms;
  std::array<std::map<const Variable*, Coverage>, 2> written;
  for (std::size_t k = 0; k < 2; ++k) {
    for (const auto& [name, variable] : changed) written[k][variable] = variable->written;
    arms.push_back(run_arm(k == 0 ? statement.body : statement.otherwise, k == 0 ? test : negation(test),
                           changed, context));
    for (const auto& [name, variable] : changed) std::swap(written[k][variable], variable->written);
  }
  // What one arm writes at a point of the blocks counts if the other writes it at that same point.
  for (std::size_t k = 0; k < 2; ++k)
    for (const auto& [variable, region] : arms[k].writes)
      if (written[1 - k].at(variable).covers(region.subscripts, region.condition))
        mark_written(*variable, region);
  Scope &first = *arms[0].scope, &second = *arms[1].scope;

  // In the order of the source, so that the graph is the same in every run.
  const auto join = [&](const Span& name) {
    auto *yes = first.local<Variable>(name.text()), *no = second.local<Variable>(name.text());
    if (!yes || !no || context.scope->find_local(name.text())) return;
    if (!yes->written.covers({}, graph_.boolean(true)) || !no->written.covers({}, graph_.boolean(true)))
      return;
    Exprs shape = yes->value.shape;
    match_shape(shape, no->value, name);
    Value either = choose({{}, test}, yes->value, no->value, name);
    either.packings = common_packings(yes->value, no->value);
    bind_result(name, either, context);
  };
  visit_statements(statement.body, [&](const Statement& inner) {
    for (const Target& target : inner.targets) join(target.name);
  });
}

/// Within an arm, a point of the enclosing blocks can rely only on its own writes.
void Elaborator::mark_written(Variable& variable, Region region) {
  if (variable.written.is_complete()) return;
  if (variable.branches < arms_.size()) {
    arms_.back().writes.emplace_back(&variable, region);
    for (const Expr fixed : block_variables(0, arms_.back().blocks)) std::erase(region.variables, fixed);
  }
  variable.written.add(region);
}

Elaborator::Arm Elaborator::run_arm(const std::vector<Statement>& body, Expr test, const Targets& changed,
                                    const Context& context) {
  // A loop has checked that all its variables are small.
  const bool may_jump =
      loops_ > 0 && std::ranges::all_of(changed, [&](const auto& target) {
        return target.second->blocks == blocks_.size() && count_of(target.second->value) <= max_loop_states;
      });
  const Exprs before = may_jump ? entries_of(changed) : Exprs{};
  const Expr start = graph_.index_within({});
  Scope& scope = scopes_.emplace_back(context.scope);
  arms_.push_back({test, blocks_.size(), {}, &scope});
  execute(body, {&scope, both(context.condition, test), context.at_point});
  Arm arm = std::move(arms_.back());
  arms_.pop_back();

  const Exprs after = may_jump ? entries_of(changed) : Exprs{};
  if (after.size() != before.size() || !is_worth_skipping(after, start)) return arm;
  graph::Loop branch{.condition = test};
  for (std::size_t k = 0; k < after.size(); ++k)
    branch.add(graph_.state(after[k]->type), cast(before[k], after[k]->type), after[k]);
  take_results(changed, branch.node(), graph_.boolean(true), context);
  return arm;
}

void Elaborator::run_loop(const Statement& statement, const Context& context) {
  const Targets changed = targets_of(statement, *context.scope);
  require_loop_states(changed);
  graph::Loop loop{graph_.integer(default_turn_limit)};
  for (const Expression& limit : statement.values) {
    loop.limit = make(Op::Max, integer_of(limit, context, "limit"), graph_.integer(0));
    if (!is_size(loop.limit)) fail_at(limit.span, "a limit may depend only on sizes");
  }
  while (!try_loop(statement, changed, loop, context)) loop = {loop.limit};
  const Expr node = loop.node();
  take_results(changed, node, safety_.require_end(node, loop.limit, statement.condition->span), context);
}

void Elaborator::require_loop_states(const Targets& changed) const {
  i64 count = 0;
  for (const auto& [name, variable] : changed) {
    if (variable->blocks != blocks_.size())
      fail_at(name,
              "a 'while' cannot write {}, which lies outside its block; change a temporary, and store that "
              "afterwards",
              name.quoted());
    if (!variable->written.covers({}, graph_.boolean(true)))
      fail_at(name, "{} needs a value in every entry before the 'while' that changes it", name.quoted());
    if ((count += count_of(variable->value)) > max_loop_states)
      fail_at(name,
              "a 'while' carries at most {} numbers, in arrays of compile-time shape, and {} has shape {}; "
              "put the loop in a 'for' block over its points",
              max_loop_states, name.quoted(), names_.shape(variable->value.shape));
  }
}

/// Fails to complete the loop if a weak variable takes a type in the body. It then has that from the start.
bool Elaborator::try_loop(const Statement& statement, const Targets& changed, graph::Loop& loop,
                          const Context& context) {
  std::vector<Value> before;
  for (const auto& [name, variable] : changed) before.push_back(variable->value);
  loop.initial = entries_of(changed);
  set_entries(changed, [&](const Span&, const Value& value, i64) {
    return loop.states.emplace_back(graph_.state(value.type()));
  });

  Context inner{&scopes_.emplace_back(context.scope), context.condition, true};
  loop.condition = inner.condition = both(context.condition, condition_of(*statement.condition, inner));
  ++loops_;
  execute(statement.body, inner);
  --loops_;

  bool is_settled = true;
  for (std::size_t k = 0; k < changed.size(); ++k) {
    const auto& [name, variable] = changed[k];
    Value& after = variable->value;
    if (!after.shape.empty() && after.shape != before[k].shape)
      fail_at(name, "a 'while' cannot change the shape of {} from {} to {}", name.quoted(),
              names_.shape(before[k].shape), names_.shape(after.shape));
    after.shape = before[k].shape;
    std::array pair{before[k], after};
    if (before[k].weak) unify(pair, name);
    is_settled &= pair[0].weak == before[k].weak && pair[0].type() == before[k].type();
    before[k].body = pair[0].body;
    before[k].imaginary = pair[0].imaginary;
    before[k].weak = pair[0].weak;
    after = widened(pair[1], pair[0].type(), name, name);
  }
  loop.next = entries_of(changed);
  for (std::size_t k = 0; k < changed.size(); ++k) changed[k].second->value = before[k];
  return is_settled;
}

/// Each entry becomes a tensor of its own. Those lie alike, and so one run of the loop serves them all.
void Elaborator::take_results(const Targets& changed, Expr loop, Expr check, const Context& context) {
  set_entries(changed, [&](const Span& name, const Value& value, i64 number) {
    return materialise({{}, result_of(loop, number, check), value.weak}, name, context).body;
  });
}

}  // namespace ricci::frontend
