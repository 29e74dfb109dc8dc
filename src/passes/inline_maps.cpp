#include <algorithm>
#include <set>
#include <unordered_set>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/passes.hpp"
#include "passes/transforms.hpp"

namespace ricci::passes {
namespace {

// Keeps chains of statements from growing into expressions that are too deep to walk.
constexpr int deepest_inlined_body = 100;
// Keeps them from needing more arrays than a launch has parameters.
constexpr std::size_t most_inlined_operands = 48;

/// How a tensor is read.
struct Uses {
  std::set<Tensor> readers;
  std::set<Exprs> shifted;  ///< the distinct subscripts that are more than variables and constants
  bool plain = false;
  bool sliced = false;  ///< some subscript is a constant
  bool stored = false;  ///< it has to be in memory anyway
};

std::unordered_map<Tensor, Uses> find_uses(const graph::Program& program) {
  std::unordered_map<Tensor, Uses> uses;
  for (const Tensor root : program.roots()) uses[root].stored = true;
  for (const Tensor tensor : topological_order(program.roots())) {
    if (tensor->base) uses[tensor->base].stored = true;
    for (const Expr read : reads_of(tensor)) {
      Uses& use = uses[read->tensor];
      const auto subscripts = read->subscripts();
      const auto is_constant = [](Expr subscript) { return subscript->variables.empty(); };
      const auto is_plain = [&](Expr subscript) {
        return subscript->is_variable() || is_constant(subscript);
      };
      use.readers.insert(tensor);
      use.sliced |= std::ranges::any_of(subscripts, is_constant);
      if (std::ranges::all_of(subscripts, is_plain) && !tensor->collides)
        use.plain = true;
      else
        use.shifted.emplace(subscripts.begin(), subscripts.end());
    }
  }
  return uses;
}

bool is_computed(Tensor tensor) { return tensor->kind == TensorNode::Kind::Map && !is_table(tensor); }

// Whether the body is one read, which takes an element's points from places that need no further data to
// find.
bool is_view(Tensor map) {
  if (map->body->op == Op::Literal) return true;
  const auto gathers_points = [](Expr operand) {
    bool gathers = false;
    graph::walk({operand}, [&](Expr part) {
      gathers |= part->op == Op::Read && std::ranges::any_of(part->variables, is_short_variable);
    });
    return gathers || operand->reduces;
  };
  return map->body->op == Op::Read && std::ranges::none_of(map->body->operands, gathers_points);
}

// Whether it is a triangle of another tensor, with zeros round it. A table keeps those if the cache has room.
bool is_padded_view(Tensor map) {
  constexpr double most_padded_entries = 1024;
  if (is_table(map) && local_points(map->graph->axes(map->shape)) <= most_padded_entries) return false;
  const Exprs& parts = map->body->operands;
  return map->body->op == Op::Select && parts[2]->absorbing && folds(parts[0]) && parts[1]->op == Op::Read &&
         std::ranges::all_of(parts[1]->operands, [](Expr part) { return !part->reads || folds(part); });
}

bool calls_functions(Tensor map) {
  bool calls = false;
  graph::walk({map->body}, [&](Expr expr) { calls |= is_math_function(expr->op); });
  return calls;
}

bool is_worth_keeping(Tensor map, const Uses& uses, std::optional<Purpose> purpose, const Target& target) {
  const std::vector<Tensor> operands = operands_of(map);
  if (!map->listed.empty() || map->body->depth > deepest_inlined_body ||
      operands.size() > most_inlined_operands)
    return true;
  if (is_padded_view(map)) return false;
  // If a cut follows, only the part of a transform that is wanted should cross it.
  const auto points = [](Tensor tensor) { return local_points(tensor->graph->axes(tensor->shape)); };
  if (std::ranges::any_of(
          operands, [&](Tensor operand) { return is_transform(operand) && points(operand) > points(map); }))
    return true;
  if (is_view(map)) {
    // A GPU loads an element once, with adjacent lanes at adjacent addresses, whatever layout its sums want.
    const Tensor source = map->body->tensor;
    return purpose == Purpose::LocalOperand && target.is_gpu() && source && !is_computed(source) &&
           !is_table(source);
  }
  if (purpose || uses.stored || is_transform(map) || (is_table(map) && calls_functions(map))) return true;
  // A transform reads each entry once, whatever its subscripts.
  if (!map->body->reduces && std::ranges::all_of(uses.readers, is_transform)) return false;
  if (map->body->reduces && batch_part(map, map->domain).size() < 2) return true;
  if (uses.shifted.size() + (uses.plain ? 1 : 0) > 1) return true;
  // Where the reader may be in a later kernel, one array should cross the cut, and not all of its operands.
  const auto computed_operands = std::ranges::count_if(operands, is_computed);
  if (!uses.shifted.empty()) return computed_operands > 0;
  return computed_operands > 1 && uses.readers.size() > 1 && !uses.sliced;
}

}  // namespace

void inline_maps(graph::Program& program, const Purposes& purposes, const Target& target) {
  std::unordered_map<Tensor, Uses> uses = find_uses(program);
  std::unordered_set<Tensor> inlined, kept;
  graph::Rewriter expand([&](Expr expr) {
    return expr->op == Op::Read && inlined.contains(expr->tensor) ? inline_read(expr) : expr;
  });
  transform(program, [&](Tensor current, Tensor original) {
    const Tensor tensor = rebuild(current, std::ref(expand), current->base);
    if (tensor->kind != TensorNode::Kind::Map || kept.contains(tensor)) return tensor;
    const auto purpose = purposes.find(original);
    const bool is_empty = is_false(volume(*program.graph, tensor->shape));
    if (!is_empty &&
        is_worth_keeping(tensor, uses[original],
                         purpose == purposes.end() ? std::nullopt : std::optional(purpose->second), target)) {
      kept.insert(tensor);
      inlined.erase(tensor);
    } else {
      inlined.insert(tensor);
    }
    return tensor;
  });
}

}  // namespace ricci::passes
