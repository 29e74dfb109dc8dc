#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "database/chains.hpp"
#include "database/coloured_graph.hpp"
#include "database/keys.hpp"
#include "graph/build.hpp"
#include "graph/rewrite.hpp"

namespace ricci::database {
namespace {

using graph::Tensor;

/// Far more than a batch of einsums can have.
constexpr std::size_t most_products = 256;

/// Each operand is the variables that it depends on, and those of them along which it lies in memory.
using Operands = std::map<Exprs, std::set<Expr>>;

/// A factor that has only variables of another merely scales that one, and is no operand.
Operands operands_of(Expr product) {
  const std::vector<Term> factors = terms_of(product, Op::Mul);
  Operands operands;
  for (const Term& factor : factors) {
    const Exprs& variables = factor.value->variables;
    const auto has_more = [&](const Term& other) {
      return other.value->variables != variables && std::ranges::includes(other.value->variables, variables);
    };
    if (std::ranges::any_of(factors, has_more)) continue;
    std::set<Expr>& fastest = operands[variables];
    graph::walk({factor.value}, [&](Expr expr) {
      if (expr->op != Op::Read || expr->variables != variables || expr->subscripts().empty()) return;
      for (const Expr variable : expr->subscripts().back()->variables) fastest.insert(variable);
    });
  }
  return operands;
}

Hash hash_of_contraction(const Nest& nest, const Operands& operands) {
  const Exprs& kept = nest.reductions[0]->variables;
  const auto position = [](Expr variable) { return variable->op == Op::Axis ? variable->value.bits : -1; };
  const auto is_last_axis = [&](Expr variable) {
    return variable->op == Op::Axis && position(variable) == position(std::ranges::max(kept, {}, position));
  };

  ColouredGraph graph;
  std::map<Expr, int> vertices;
  for (const auto& [variables, fastest] : operands) {
    ColouredGraph::Edges edges;
    for (const Expr variable : variables) {
      const std::string_view role = is_last_axis(variable)                     ? "last"
                                    : depends_on(nest.reductions[0], variable) ? "kept"
                                                                               : "summed";
      const i64 extent = variable->extent ? constant(variable->extent).value_or(-1) : -2;
      if (!vertices.contains(variable))
        vertices[variable] = graph.fresh_vertex(fmt::format("{} {}", role, extent));
      edges.push_back({fastest.contains(variable) ? 1 : 0, vertices[variable]});
    }
    graph.vertex(name_of(nest.body->type), edges);
  }
  return graph.canonical_form().hash;
}

Exprs outermost_sums(Tensor tensor) {
  std::set<Expr> sums;
  graph::walk(expressions_of(tensor), [&](Expr expr) {
    if (expr->op != Op::Reduce || expr->combine != Op::Add) return;
    sums.insert(expr);
    sums.erase(expr->operands[2]);
  });
  return {sums.begin(), sums.end()};
}

}  // namespace

std::string key_of_contractions(const graph::Program& program) {
  std::vector<Hash> hashes;
  std::size_t products = 0;
  for (const Tensor tensor : topological_order(program.roots()))
    for (const Expr sum : outermost_sums(tensor)) {
      const Nest nest = Nest::of(sum);
      // Terms of one form are one contraction, of the sum of their operands.
      std::set<Hash> forms;
      for (const Term& term : terms_of(nest.body, Op::Add)) {
        if (++products > most_products) return {};
        if (const Operands operands = operands_of(term.value); operands.size() > 1)
          forms.insert(hash_of_contraction(nest, operands));
      }
      hashes.insert(hashes.end(), forms.begin(), forms.end());
    }
  std::ranges::sort(hashes);
  return hashes.empty() ? "" : fmt::format("{}{:016x}", key_version, hash_of(hashes));
}

bool is_einsum(const graph::Program& program) {
  const auto is_entry = [](const Term& factor) {
    const Expr value = factor.value->op == Op::Cast ? factor.value->operands[0] : factor.value;
    return value->op == Op::Read && value->tensor->kind == graph::TensorNode::Kind::Input &&
           std::ranges::none_of(value->operands, [](Expr operand) { return operand->reads; });
  };
  return std::ranges::all_of(program.roots(), [&](Tensor output) {
    return output->kind == graph::TensorNode::Kind::Map && output->body->combine == Op::Add &&
           std::ranges::all_of(terms_of(Nest::of(output->body).body, Op::Mul), is_entry);
  });
}

}  // namespace ricci::database
