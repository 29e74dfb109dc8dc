#include "schedule/task.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"
#include "schedule/axis_roles.hpp"
#include "schedule/even_odd.hpp"
#include "support/fail.hpp"

namespace ricci::schedule {
namespace {

using Side = LocalRead::Side;

Tensor expand(const Stage& stage) {
  const Tensor tensor = stage.tensor;
  if (stage.uses_mma) return tensor;
  if (const auto product = stage.even_odd ? MirroredProduct::match(tensor) : std::nullopt)
    return tensor->graph->map(tensor->shape, product->expand(), tensor->name);
  if (!stage.unrolls_sums) return tensor;
  graph::Rewriter unroll_sums([](Expr expr) {
    return can_unroll(expr) ? unroll(expr->combine, expr->operands[0], expr->operands[2]) : expr;
  });
  return rebuild(tensor, std::ref(unroll_sums), tensor->base);
}

}  // namespace

Task::Task(const Stage& stage, const passes::Kernel& kernel, const Target& target)
    : Stage(stage), expanded(expand(stage)) {
  const auto add_reads = [&](const Exprs& roots, Side side) {
    walk(roots, [&](Expr expr) {
      if (expr->tensor && kernel.computes(expr->tensor) && !passes::is_table(expr->tensor))
        local_reads.push_back({expr, side});
    });
  };
  Exprs expressions = expressions_of(expanded);
  if (uses_mma) {
    const auto digits = TileDigits::find(layout, target);
    const auto parts = digits ? TileProduct::match(tensor, layout.digits[digits->row].axis,
                                                   layout.digits[digits->column].axis)
                              : std::nullopt;
    if (!digits || !parts) bug("a stage cannot use tensor cores");
    tile = *digits;
    product = *parts;
    unrolls_sums = unrolls_sums && product.can_unroll();
    add_reads({product.left}, Side::Left);
    add_reads({product.right}, Side::Right);
    expressions.erase(expressions.begin());
  }
  add_reads(expressions, Side::Point);
}

bool Task::is_aligned(const LocalRead& read, const Layout& owner) const {
  if (read.side == Side::Point) return schedule::is_aligned(read.read, layout, owner);
  const int columns = layout.digits[tile.column].axis;
  if (read.side == Side::Right || !unrolls_sums || columns == element_axis) return false;
  // On the left, the summed index takes the columns' place.
  Layout summed{.loops_rounds = layout.loops_rounds};
  for (std::size_t d = 0; d < layout.digits.size(); ++d) {
    if (layout.digits[d].axis != columns || d == tile.column)
      summed.digits.push_back(layout.digits[d]);
    else if (layout.digits[d].place != Place::Register)
      return false;
  }
  graph::Graph& graph = *tensor->graph;
  Exprs values(product.indices.size(), graph.integer(0));
  values.back() = graph.axis(columns, product.indices.back()->extent);
  const Expr renamed = substitute(read.read, product.indices, values);
  // A subscript such as i + r has only become a bare axis because r is 0 here.
  const auto is_shifted = [&](const Digit& digit) {
    return digit.place != Place::Register && digit.axis != element_axis &&
           !read.read->operands[digit.axis]->is_variable();
  };
  return renamed->op == Op::Read && std::ranges::none_of(owner.digits, is_shifted) &&
         schedule::is_aligned(renamed, summed, owner);
}

LanePattern Task::lane_pattern(std::span<const Expr> subscripts, Side side) const {
  constexpr i64 period = 256;  // of any bank's addresses; it keeps the arithmetic from overflowing
  LanePattern pattern{.elements = layout.cover(element_axis)};
  const auto add = [&](i64 extent, Expr variable, i64 weight) {
    LanePattern::Digit& digit =
        pattern.digits.emplace_back(LanePattern::Digit{extent, {}, variable ? 0 : weight});
    for (const Expr subscript : subscripts)
      digit.steps.push_back(variable ? graph::Linear::of(subscript).factor_of(variable) % period * weight
                                     : 0);
  };
  const auto add_digit = [&](std::size_t d) {
    const int axis = layout.digits[d].axis;
    add(layout.digits[d].extent,
        axis == element_axis ? Expr{} : tensor->graph->axis(axis, tensor->domain[axis]), layout.weight(d));
  };
  for (std::size_t d = 0; d < layout.digits.size(); ++d) {
    if (layout.digits[d].place != Place::Lane) continue;
    if (side != Side::Point && d == tile.column) {
      add(layout.digits[d].extent, product.indices.back(), 1);
    } else if (side == Side::Right && d == tile.row) {
      add_digit(tile.has_copies_slowest ? tile.copy : tile.column);
      add_digit(tile.has_copies_slowest ? tile.column : tile.copy);
    } else {
      add_digit(d);
    }
  }
  return pattern;
}

}  // namespace ricci::schedule
