// The StepWriter's sums on tensor cores.
#include <algorithm>
#include <set>
#include <utility>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "loops/steps.hpp"

namespace ricci::loops {
namespace {

using Kind = Instruction::Kind;
using schedule::Task;

Expr at_point(Expr side, const Task& task, const Exprs& coordinates) {
  return substitute(side, side->graph->axes(task.tensor->domain), coordinates);
}

}  // namespace

Exprs StepWriter::multiply_tiles(const Task& task, const std::vector<Point>& points) {
  graph::Graph& graph = *task.tensor->graph;
  const schedule::TileDigits& digit = task.tile;

  const i64 most_rows = target_.atoms.back().rows / target_.atoms[0].rows;

  std::vector<Tile> tiles;
  std::map<std::pair<Exprs, Expr>, std::size_t> numbers;
  for (std::size_t p = 0; p < points.size(); ++p) {
    const Round& round = points[p].round;
    Exprs first = points[p].digits;
    first[digit.copy] = graph.integer(0);
    const auto [number, is_new] = numbers.try_emplace({first, round.number}, tiles.size());
    if (is_new) {
      // The lanes of row g load the column that the atom numbers g.
      Exprs column = first;
      const auto [slow, fast] = digit.has_copies_slowest ? std::pair(digit.copy, digit.column)
                                                         : std::pair(digit.column, digit.copy);
      column[slow] = floor_div(first[digit.row], task.layout.digits[fast].extent);
      column[fast] = mod(first[digit.row], graph.integer(task.layout.digits[fast].extent));
      tiles.push_back({point_of(task, round, first, task.layout.digits[digit.column].axis),
                       point_of(task, round, column, task.layout.digits[digit.row].axis)});
    }
    tiles[number->second].sums.push_back(p);
  }

  // Tiles with the same right side are the rows of one taller atom.
  std::vector<std::vector<Tile>> instructions;
  std::map<std::pair<Expr, Expr>, std::size_t> open;
  std::set<Expr> lefts;
  for (Tile& tile : tiles) {
    lefts.insert(at_point(task.product.left, task, tile.left.coordinates));
    const std::pair right(at_point(task.product.right, task, tile.right.coordinates), tile.right.active);
    const auto [entry, is_new] = open.try_emplace(right, instructions.size());
    auto& rows = is_new ? instructions.emplace_back() : instructions[entry->second];
    rows.push_back(std::move(tile));
    if (std::ssize(rows) == most_rows) open.erase(entry);
  }

  // Either all sums advance together while the left sides stream past, or those stay while the sums are
  // finished one by one: whichever holds fewer values.
  double left_values = static_cast<double>(lefts.size()) / target_.atoms[0].depth;
  for (const Expr index : task.product.indices) left_values *= passes::extent_of(index);
  const bool together = !task.unrolls_sums || left_values > static_cast<double>(points.size());
  Exprs sums(points.size());
  for (auto first = instructions.begin(); first != instructions.end();) {
    const auto end = together ? instructions.end() : first + 1;
    std::vector<std::vector<Tile>> batch(std::exchange(first, end), end);
    std::vector<std::size_t> places;
    for (const auto& rows : batch)
      for (const Tile& tile : rows) places.insert(places.end(), tile.sums.begin(), tile.sums.end());
    const Exprs leaves = builder_.deferred(
        Type::F64, places.size(),
        [this, &task, batch = std::move(batch)](const Exprs& wanted) { accumulate(task, batch, wanted); });
    for (std::size_t i = 0; i < places.size(); ++i) sums[places[i]] = leaves[i];
  }
  return sums;
}

void StepWriter::accumulate(const Task& task, const std::vector<std::vector<Tile>>& instructions,
                            const Exprs& sums) {
  graph::Graph& graph = *task.tensor->graph;
  const MmaAtom& atom = target_.atoms[0];
  const schedule::TileProduct& product = task.product;
  std::vector<std::vector<Value>> totals;
  auto sum = sums.begin();
  for (const auto& rows : instructions) {
    std::vector<Value>& own = totals.emplace_back();
    for (const Tile& tile : rows)
      for (int copy = 0; copy < atom.sums(); ++copy) {
        own.push_back(
            builder_.emit({.kind = Kind::Variable, .arguments = {builder_.value(graph.number(0, Type::F64))}},
                          {Type::F64}));
        if (copy < std::ssize(tile.sums)) builder_.bind(*sum++, own.back());
      }
  }

  // The atom's own index is outermost. The others are mostly components, which come from the same loads.
  Exprs turns;
  const std::function<void()> advance = [&] {
    if (turns.size() < product.indices.size()) {
      const Expr count = turns.empty() ? ceil_div(product.indices.back()->extent, atom.depth)
                                       : product.indices[turns.size() - 1]->extent;
      const auto take = [&](Expr turn) {
        turns.push_back(turn);
        advance();
        turns.pop_back();
      };
      if (task.unrolls_sums) {
        for (i64 turn = 0; turn < count->value.bits; ++turn) take(graph.integer(turn));
      } else {
        const Expr turn = graph.index(count);
        builder_.loop(turn, graph.integer(0), count, [&] { take(turn); });
      }
      return;
    }
    for (std::size_t i = 0; i < instructions.size(); ++i) {
      const std::vector<Tile>& rows = instructions[i];
      Exprs indices(turns.begin() + 1, turns.end());
      indices.push_back(turns[0] * atom.depth + rows[0].left.digits[task.tile.column]);
      Instruction mma{.kind = Kind::Mma, .immediate = std::ssize(rows)};
      for (const Tile& tile : rows)
        mma.arguments.push_back(builder_.value(tile_operand(task, product.left, tile.left, indices)));
      mma.arguments.push_back(builder_.value(
          parked(task, rows[0].right, tile_operand(task, product.right, rows[0].right, indices))));
      mma.arguments.insert(mma.arguments.end(), totals[i].begin(), totals[i].end());
      builder_.emit(std::move(mma));
    }
  };
  advance();
}

Expr StepWriter::tile_operand(const Task& task, Expr side, const Point& point, const Exprs& indices) {
  graph::Graph& graph = *side->graph;
  Exprs variables = graph.axes(task.tensor->domain), values = point.coordinates;
  variables.insert(variables.end(), task.product.indices.begin(), task.product.indices.end());
  values.insert(values.end(), indices.begin(), indices.end());
  const Expr summed = task.product.indices.back();

  const auto is_whole_axis = [](Expr subscript, Expr extent) {
    return subscript->is_variable() && subscript->extent == extent;
  };
  if (side->op == Op::Read && passes::is_table(side->tensor) && depends_on(side, summed) &&
      std::ranges::equal(side->subscripts(), side->tensor->shape, is_whole_axis)) {
    const int across = task.layout.digits[side == task.product.left ? task.tile.row : task.tile.column].axis;
    Exprs subscripts;
    std::vector<i64> block;
    for (const Expr variable : side->subscripts()) {
      const auto position = std::ranges::find(variables, variable) - variables.begin();
      subscripts.push_back(values[position]);
      block.push_back(variable == summed   ? target_.atoms[0].depth
                      : position == across ? target_.atoms[0].rows
                                           : 1);
    }
    return memory_.blocked_table_entry(side->tensor, subscripts, block);
  }

  // Padding along the sum must be 0 on both sides, or an infinity on the other would make a NaN.
  const Expr is_term = less(indices.back(), summed->extent);
  Point term = point;
  term.active = both(point.active, is_term);
  graph::Rewriter in_memory([&](Expr expr) { return expr->tensor ? resolve(expr, task, term) : expr; });
  return select(is_term, in_memory(substitute(side, variables, values, term.active)),
                graph.number(0, Type::F64));
}

Expr StepWriter::parked(const Task& task, const Point& point, Expr value) {
  graph::Graph& graph = *value->graph;
  const i64 period = task.layout.count(schedule::Place::Lane);
  if (const auto known = parking_places_.find({period, value}); known != parking_places_.end())
    return read(parking_, {known->second});
  const auto part = kernel_.part_axes.find(task.tensor);
  const bool is_shared =
      task.layout.digits[task.tile.row].axis == schedule::element_axis &&
      (part == kernel_.part_axes.end() ||
       !depends_on(task.product.right, graph.axis(part->second, task.tensor->domain[part->second])));
  const bool is_periodic = task.unrolls_sums && task.layout.is_straight() && schedule_.lanes % period == 0 &&
                           is_true(point.round.active);
  if (!is_shared || !is_periodic || parked_entries_ + period > schedule_.parked_entries) return value;
  if (!parking_)
    parking_ = builder_.flat_array(builder_.buffer({.name = "parked",
                                                    .space = Buffer::Space::Local,
                                                    .offset = arrangement_.parked_offset,
                                                    .count = schedule_.parked_entries}));
  const Expr place =
      mod(point.round.lane, graph.integer(period)) + std::exchange(parked_entries_, parked_entries_ + period);
  parking_places_.emplace(std::pair(period, value), place);
  return read(parking_, {place});
}

bool StepWriter::park(Expr thread) {
  for (auto entry = parking_places_.begin(); entry != parking_places_.end();) {
    const i64 period = entry->first.first;
    builder_.when(less(thread, thread->graph->integer(period)), [&] {
      for (; entry != parking_places_.end() && entry->first.first == period; ++entry)
        builder_.store(parking_, entry->second, entry->first.second, thread->graph->boolean(true));
      return Exprs{};
    });
  }
  return !parking_places_.empty();
}

}  // namespace ricci::loops
