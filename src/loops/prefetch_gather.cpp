// The Builder's prefetches for gathers on a CPU, whose misses no hardware foresees.
#include <algorithm>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"
#include "loops/builder.hpp"

namespace ricci::loops {

// A few lanes look further along the index array, and prefetch what they find. Their neighbours mostly want
// the same lines.
void Builder::prefetch_gather(Expr gather) {
  constexpr i64 lanes_apart = 4, entries_ahead = 1024;
  graph::Linear start = graph::Linear::of(gather->operands[0]);
  const auto bare = [](Expr atom) { return atom->op == Op::Cast ? atom->operands[0] : atom; };
  const auto term = std::ranges::find_if(start.terms, [&](const graph::Linear::Term& each) {
    return each.factor == 1 && bare(each.atom)->op == Op::Read &&
           index_counts_.contains(bare(each.atom)->tensor);
  });
  if (term == start.terms.end()) return;
  const Expr index = bare(term->atom), place = index->operands[0], count = index_counts_.at(index->tensor);
  start.terms.erase(term);
  const auto lane = std::ranges::find_if(place->variables,
                                         [&](Expr variable) { return lane_variables_.contains(variable); });
  if (lane == place->variables.end() || lanes_of({start.build(graph_)}).width > 1) return;
  const i64 stride = graph::Linear::of(place).factor_of(*lane), lanes = lanes_of({place}).active;
  if (stride <= 0 || stride > entries_ahead * entries_ahead) return;

  for (i64 number = gathers_++ % lanes_apart; number < lanes; number += lanes_apart) {
    const Expr later =
        substitute(place, {*lane}, {graph_.integer(number)}) + round_up(entries_ahead, stride * lanes);
    // Any entry will do, so this needs none of the gather's own guards.
    const Expr entry =
        read(index->tensor, {later}, both(less_equal(graph_.integer(0), later), less(later, count)));
    emit({.kind = Instruction::Kind::Prefetch,
          .arguments = {value(start.build(graph_) + graph::cast(entry, Type::I64))},
          .buffer = buffer_of(gather->tensor)});
  }
}

}  // namespace ricci::loops
