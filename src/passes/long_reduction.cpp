#include <algorithm>
#include <bit>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/hoister.hpp"

namespace ricci::passes {
namespace {

constexpr i64 widest_fold = 16;

struct Tree {
  i64 lanes = 1;
  i64 rows_per_block = 1;
};

Tree tree_for(const Exprs& results, const Target& target) {
  i64 local_results = 1;
  bool batched = false;
  for (const Expr variable : results) {
    if (is_short_variable(variable))
      local_results = std::min<i64>(local_results * variable->extent->value.bits, 1024);
    else
      batched = true;
  }
  const i64 budget = target.is_gpu() ? (batched ? 32 : 256) : (batched ? 16 : 32);
  const i64 lanes = static_cast<i64>(std::bit_floor<std::uint64_t>(budget / std::max<i64>(local_results, 1)));
  return {std::max<i64>(lanes, batched || !target.is_gpu() ? 8 : 1), target.is_gpu() ? 32 : 256};
}

// Combines the lanes of `partial`, at most `widest_fold` at a time.
Expr fold_lanes(Hoister& hoister, Op combine, Expr partial, Expr lane, Exprs variables) {
  graph::Graph& graph = *lane->graph;
  const i64 lanes = lane->extent->value.bits;
  const Expr turn =
      graph.index(graph.integer(lanes > widest_fold ? std::max<i64>(lanes / widest_fold, 4) : lanes));
  const Expr narrower = graph.index(floor_div(lane->extent, turn->extent));
  const bool is_last = lanes <= widest_fold;
  const Expr place = is_last ? turn : turn * narrower->extent + narrower;
  if (is_last)
    std::erase(variables, lane);
  else
    std::ranges::replace(variables, lane, narrower);
  const Expr folded = hoister.hoist(reduce(combine, turn, turn->extent, substitute(partial, {lane}, {place})),
                                    variables, Purpose::Reduction);
  return is_last ? folded : fold_lanes(hoister, combine, folded, narrower, variables);
}

}  // namespace

Expr reduce_in_lanes(Hoister& hoister, Op combine, Expr index, Expr body, bool across_blocks,
                     const Target& target) {
  graph::Graph& graph = *body->graph;
  const Expr count = make(Op::Max, index->extent, graph.integer(0));
  Exprs variables = Hoister::storage_order(reduce(combine, index, index->extent, body));
  const Tree tree = tree_for(variables, target);
  const Exprs order = Hoister::order_in_memory(body);
  const bool index_is_fastest = order.empty() || order.back() == index;

  // The index runs over whole rows of lanes, which need no mask, and then over part of one.
  const Expr rows = floor_div(count, tree.lanes);
  const Expr lane = graph.index(graph.integer(tree.lanes)), row = graph.index_within({0, rows->range.high});
  variables.insert(index_is_fastest ? variables.end() : variables.begin(), lane);
  const Expr leftover = rows * tree.lanes + lane;
  Expr first_row = graph.integer(0), own_rows = rows, takes_leftover = less(leftover, count), block;
  if (across_blocks) {
    block = graph.index(floor_div(rows, tree.rows_per_block) + 1);
    variables.insert(variables.begin(), block);
    first_row = block * tree.rows_per_block;
    own_rows = make(Op::Min, rows - first_row, graph.integer(tree.rows_per_block));
    takes_leftover = both(equal(block + 1, block->extent), takes_leftover);
  }
  const Expr whole =
      reduce(combine, row, own_rows, substitute(body, {index}, {(first_row + row) * tree.lanes + lane}));
  const Expr rest = select(takes_leftover, substitute(body, {index}, {leftover}, takes_leftover),
                           graph.literal(identity_of(combine, body->type), body->type));

  const Expr partial = hoister.hoist(make(combine, whole, rest), variables, Purpose::Reduction);
  const Expr folded = fold_lanes(hoister, combine, partial, lane, variables);
  return across_blocks ? reduce_in_lanes(hoister, combine, block, folded, false, target) : folded;
}

Expr reduce_in_stretches(Hoister& hoister, Op combine, Expr index, Expr body) {
  constexpr i64 most_stretches = 256, shortest_stretch = 32;
  graph::Graph& graph = *body->graph;
  const Expr count = index->extent;
  const Expr length = make(Op::Max, ceil_div(count, most_stretches), graph.integer(shortest_stretch));
  const Expr stretch = graph.index(floor_div(count + length - 1, length));
  const Expr turn = graph.index_within({0, length->range.high});
  const Expr partial = reduce(combine, turn, make(Op::Min, length, count - stretch * length),
                              substitute(body, {index}, {stretch * length + turn}));
  Exprs variables = Hoister::storage_order(reduce(combine, index, count, body));
  variables.insert(variables.begin(), stretch);
  const Expr partials = hoister.hoist(partial, variables, Purpose::Reduction);
  return hoister.hoist(reduce(combine, stretch, stretch->extent, partials), Purpose::Reduction);
}

}  // namespace ricci::passes
