// The simplifier and its intervals, against brute force.
#include <gtest/gtest.h>

#include "formulas.hpp"
#include "graph/linear.hpp"
#include "graph/program.hpp"
#include "graph/rewrite.hpp"

namespace ricci::test {
namespace {

testing::AssertionResult is_right(const Formula& formula, const Formulas& formulas) {
  const graph::Interval range = formula.expr->range;
  for (std::size_t p = 0; p < formulas.points.size(); ++p) {
    const i64 wanted = formula.values[p], got = formulas.evaluate(formula.expr, formulas.points[p]);
    if (got != wanted || wanted < range.low || wanted > range.high)
      return testing::AssertionFailure()
             << to_string(formula.expr) << " in [" << range.low << ", " << range.high << "] is " << got
             << ", and should be " << wanted << ", at " << testing::PrintToString(formulas.points[p]);
  }
  return testing::AssertionSuccess();
}

TEST(Simplifier, KeepsValuesAndBoundsThem) {
  for (const std::uint64_t seed : seeds(1000)) {
    Formulas formulas(seed, false);
    ASSERT_TRUE(is_right(formulas.integer(4), formulas)) << "seed " << seed;
    ASSERT_TRUE(is_right(formulas.condition(3), formulas)) << "seed " << seed;
  }
}

TEST(Simplifier, RespectsWrapping) {
  for (const std::uint64_t seed : seeds(300)) {
    Formulas formulas(seed, false);
    const i64 huge = Random(seed).pick({i64{1} << 40, i64{1} << 61, INT64_MAX, INT64_MIN});
    const Formula large =
        Formulas::combine(seed % 2 == 0 ? Op::Mul : Op::Add, {formulas.integer(2), formulas.literal(huge)});
    for (const Op op : {Op::Mul, Op::FloorDiv, Op::Mod, Op::Min, Op::Less})
      ASSERT_TRUE(is_right(Formulas::combine(op, {large, formulas.integer(1)}), formulas)) << "seed " << seed;
  }
}

TEST(Simplifier, RejoinsQuotientAndRemainderOnlyWhereThatHolds) {
  for (const std::uint64_t seed : seeds(200)) {
    Formulas formulas(seed, false);
    const Formula x = formulas.integer(2), divisor = formulas.integer(static_cast<int>(seed % 2));
    const Formula whole =
        Formulas::combine(Op::Mul, {Formulas::combine(Op::FloorDiv, {x, divisor}), divisor});
    ASSERT_TRUE(
        is_right(Formulas::combine(Op::Add, {whole, Formulas::combine(Op::Mod, {x, divisor})}), formulas))
        << "seed " << seed;
  }
}

TEST(Simplifier, UndoesUnflattening) {
  graph::Graph graph;
  const graph::Exprs box{graph.size(0), graph.size(1), graph.integer(3)};
  const Expr place = graph.index(volume(graph, box));
  EXPECT_EQ(flatten(graph, unflatten(place, box), box), place);
}

TEST(Simplifier, GivesEqualAffineExpressionsOneHandle) {
  graph::Graph graph;
  const Expr n = graph.size(0), i = graph.index(n), j = graph.index(n);
  EXPECT_EQ((i + 1) * n + j - n, j + n * i);
  EXPECT_EQ(floor_div(i * 6 + 7, 3), i * 2 + 2);
  EXPECT_TRUE(is_true(less(n - 1 - i, n)));
}

TEST(Simplifier, KeepsLanesOutOfADivision) {
  graph::Graph graph;
  const Expr turn = graph.index(graph.integer(24)), lane = graph.index(graph.integer(8));
  EXPECT_EQ(floor_div(turn * 8 + lane, 24), floor_div(turn, 3));
  EXPECT_EQ(mod(turn * 8 + lane, graph.integer(24)), mod(turn, graph.integer(3)) * 8 + lane);
}

TEST(Extremes, BoundEveryValue) {
  for (const std::uint64_t seed : seeds(300)) {
    Formulas formulas(seed, true);
    const Formula formula = formulas.integer(2);
    for (const bool greatest : {false, true})
      if (const auto bound = extreme(formula.expr, greatest))
        for (std::size_t p = 0; p < formulas.points.size(); ++p) {
          const i64 room = formulas.evaluate(*bound, formulas.points[p]) - formula.values[p];
          ASSERT_GE(greatest ? room : -room, 0) << to_string(formula.expr) << ", seed " << seed;
        }
  }
}

TEST(Rewriter, AppliesItsRuleOnceToWhatSimplificationLeaves) {
  graph::Graph graph;
  const auto input = [&](int number) { return read(graph.input({.parameter = number}), {}); };
  graph::Rewriter next_input([&](Expr expr) {
    if (expr->op != Op::Read) return expr;
    return expr == input(0) ? graph.number(1, Type::F64) : input(expr->tensor->parameter + 1);
  });
  EXPECT_EQ(next_input(input(0) * input(1)), input(2));
}

}  // namespace
}  // namespace ricci::test
