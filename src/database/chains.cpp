#include "database/chains.hpp"

namespace ricci::database {

std::vector<Term> terms_of(Expr chain, Op op) {
  // Shared parts can make a chain exponentially longer than its graph.
  constexpr std::size_t most_terms = 256;
  std::vector<Term> terms, pending{{chain}};
  while (!pending.empty()) {
    const auto [value, is_negated] = pending.back();
    pending.pop_back();
    const bool is_link = value->op == op || (op == Op::Add && value->op == Op::Sub);
    if (value->op == Op::Neg && (op == Op::Add || op == Op::Mul)) {
      pending.push_back({value->operands[0], !is_negated});
    } else if (is_link && terms.size() + pending.size() < most_terms) {
      pending.push_back({value->operands[0], is_negated});
      pending.push_back({value->operands[1], op == Op::Add && is_negated != (value->op == Op::Sub)});
    } else {
      terms.push_back({value, is_negated});
    }
  }
  return terms;
}

Nest Nest::of(Expr reduction) {
  Nest nest{.body = reduction};
  for (; nest.body->op == Op::Reduce && nest.body->combine == reduction->combine;
       nest.body = nest.body->operands[2])
    nest.reductions.push_back(nest.body);
  return nest;
}

}  // namespace ricci::database
