#include "graph/rewrite.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_set>

#include "graph/build.hpp"

namespace ricci::graph {

Substitution::Substitution(Exprs variables, Exprs replacements, Expr guard)
    : guard_(guard && !is_true(guard) ? guard : Expr{}) {
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables[i] == replacements[i]) continue;
    variables_.push_back(variables[i]);
    done_.emplace(variables[i], replacements[i]);
  }
}

bool Substitution::touches(Expr expr) const {
  return std::ranges::find_first_of(expr->variables, variables_) != expr->variables.end();
}

Expr Substitution::operator()(Expr expr) {
  if (!touches(expr)) return expr;
  if (const auto found = done_.find(expr); found != done_.end()) return found->second;
  Expr result;
  if (expr->op == Op::Reduce) {
    result = under_binder(expr);
  } else if (expr->op == Op::Select && (*this)(expr->operands[0])->op == Op::Literal) {
    // Unrolled code picks one arm of a long chain; the others need no visit.
    result = (*this)(expr->operands[is_true((*this)(expr->operands[0])) ? 1 : 2]);
  } else {
    Exprs operands;
    operands.reserve(expr->operands.size());
    for (const Expr operand : expr->operands) operands.push_back((*this)(operand));
    if (guard_ && expr->op == Op::Read) operands.back() = both(guard_, operands.back());
    if (guard_ && expr->op == Op::Require) operands[0] = either(negation(guard_), operands[0]);
    if (guard_ && expr->op == Op::While) operands[0] = both(guard_, operands[0]);
    if (guard_ && expr->op == Op::Search) operands[1] = select(guard_, operands[1], operands[0]);
    result = rebuild(expr, std::move(operands));
  }
  return done_.emplace(expr, result).first->second;
}

Expr Substitution::under_binder(Expr reduction) {
  Graph& graph = *reduction->graph;
  const Expr index = reduction->operands[0], body = reduction->operands[2];
  Expr count = (*this)(reduction->operands[1]);
  if (guard_ && !index->extent) count = select(guard_, count, graph.integer(0));

  const auto mentions_index = [&](Expr variable) {
    return variable == index || depends_on(done_.at(variable), index);
  };
  if (!std::ranges::any_of(variables_, mentions_index) && !(guard_ && depends_on(guard_, index)))
    return reduce(reduction->combine, index, count, (*this)(body));
  const Expr fresh = graph.index_like(index);
  return reduce(reduction->combine, fresh, count, (*this)(substitute(body, {index}, {fresh})));
}

Expr in_place_of(Expr read, Expr value) {
  const Expr guard = read->guard();
  return guard->reads ? select(guard, value, read->graph->number(0, value->type)) : value;
}

Expr inline_read(Expr read) {
  const Tensor map = read->tensor;
  const auto subscripts = read->subscripts();
  const Expr guard = read->guard();
  const Expr value =
      substitute(map->body, map->graph->axes(map->domain), {subscripts.begin(), subscripts.end()}, guard);
  return in_place_of(read, value);
}

Expr unroll(Op combine, Expr index, Expr body) {
  Graph& graph = *body->graph;
  Expr total;
  for (i64 value = 0; value < index->extent->value.bits; ++value) {
    const Expr term = substitute(body, {index}, {graph.integer(value)});
    total = total ? make(combine, total, term) : term;
  }
  return total;
}

bool folds(Expr expr) {
  bool all_fold = expr->variability == Variability::Literal && !expr->reduces;
  if (all_fold && expr->reads)
    walk({expr}, [&](Expr part) { all_fold &= !part->tensor || !part->tensor->listed.empty(); });
  return all_fold;
}

Expr tabulated(Expr expr) {
  constexpr i64 longest = 1 << 15, largest = 1 << 30;
  if (!expr->reads || expr->variables.size() != 1 || !folds(expr) || !expr->range.within(-largest, largest))
    return expr;
  const Expr variable = expr->variables[0];
  if (!variable->extent || !variable->extent->range.within(1, longest)) return expr;
  std::vector<i64> entries;
  for (i64 place = 0; place <= variable->range.high; ++place)
    entries.push_back(constant(substitute(expr, {variable}, {expr->graph->integer(place)})).value());
  return entry_of(entries, variable);
}

Expr entry_of(const std::vector<i64>& entries, Expr place) {
  const i64 step = entries.size() > 1 ? entries[1] - entries[0] : 0;
  const auto is_uneven = [&](i64 a, i64 b) { return b - a != step; };
  if (std::ranges::adjacent_find(entries, is_uneven) == entries.end())
    return place * step + (entries.empty() ? 0 : entries[0]);
  const Tensor list = place->graph->list(entries);
  return cast(read(list, {place}, in_range(place, list->shape[0])), Type::I64);
}

Expr Rewriter::operator()(Expr expr) {
  if (const auto found = done_.find(expr); found != done_.end()) return found->second;
  Exprs operands;
  operands.reserve(expr->operands.size());
  for (const Expr operand : expr->operands) operands.push_back((*this)(operand));
  const Expr rebuilt = rebuild(expr, std::move(operands));
  // What is left of 1 * x is an operand, which the rule has had already.
  const Expr result = rebuilt->op == expr->op ? rule_(rebuilt) : rebuilt;
  return done_.emplace(expr, result).first->second;
}

namespace {

// Graphs may be far deeper than the stack.
template <class Item, class Children, class Visit>
void post_order(const std::vector<Item>& roots, Children children, Visit visit) {
  // Most walks are short, and there are many of them.
  std::array<std::byte, 2048> room;
  std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
  std::pmr::unordered_set<Item> seen(&memory);
  std::pmr::vector<std::pair<Item, bool>> pending(&memory);
  const auto push = [&](const std::vector<Item>& items) {
    for (auto item = items.rbegin(); item != items.rend(); ++item) pending.emplace_back(*item, false);
  };
  push(roots);
  while (!pending.empty()) {
    const auto [item, expanded] = pending.back();
    pending.pop_back();
    if (expanded) {
      visit(item);
    } else if (seen.insert(item).second) {
      pending.emplace_back(item, true);
      push(children(item));
    }
  }
}

}  // namespace

void walk(const Exprs& roots, const std::function<void(Expr)>& visit) {
  post_order(
      roots, [](Expr expr) -> const Exprs& { return expr->operands; }, visit);
}

Exprs expressions_of(Tensor tensor) {
  Exprs all{tensor->body, tensor->guard};
  std::erase(all, Expr{});
  all.insert(all.end(), tensor->targets.begin(), tensor->targets.end());
  return all;
}

Exprs reads_of(Tensor tensor) {
  Exprs reads;
  walk(expressions_of(tensor), [&](Expr expr) {
    if (expr->tensor) reads.push_back(expr);
  });
  return reads;
}

std::vector<Tensor> operands_of(Tensor tensor) {
  std::vector<Tensor> operands;
  std::unordered_set<Tensor> seen{Tensor{}};
  if (seen.insert(tensor->base).second) operands.push_back(tensor->base);
  for (const Expr read : reads_of(tensor))
    if (seen.insert(read->tensor).second) operands.push_back(read->tensor);
  return operands;
}

std::vector<Tensor> topological_order(const std::vector<Tensor>& roots) {
  std::vector<Tensor> order;
  post_order(roots, operands_of, [&](Tensor tensor) { order.push_back(tensor); });
  return order;
}

Tensor rebuild(Tensor original, const std::function<Expr(Expr)>& change, Tensor base) {
  Graph& graph = *original->graph;
  switch (original->kind) {
    case TensorNode::Kind::Input: return original;
    case TensorNode::Kind::Map: return graph.map(original->shape, change(original->body), original->name);
    case TensorNode::Kind::Sort: return graph.sort(base);
    default: break;
  }
  TensorNode scatter = *original.get();
  scatter.base = base;
  scatter.body = change(scatter.body);
  scatter.guard = change(scatter.guard);
  for (Expr& target : scatter.targets) target = change(target);
  return graph.scatter(std::move(scatter));
}

}  // namespace ricci::graph
