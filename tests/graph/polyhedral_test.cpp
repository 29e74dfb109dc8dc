// The proofs, against brute force. An answer may be cautious, but never wrong.
#include "graph/polyhedral.hpp"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "formulas.hpp"
#include "graph/program.hpp"

namespace ricci::test {
namespace {

/// A region of a one-dimensional array, over all three variables.
struct Accesses {
  Accesses(Formulas& formulas, int depth) {
    const Formula condition = formulas.condition(depth - 1), subscript = formulas.integer(depth);
    region = {{formulas.leaves.begin() + 2, formulas.leaves.end()}, condition.expr, {subscript.expr}};
    for (std::size_t p = 0; p < formulas.points.size(); ++p) {
      const auto [N, M, i, j, k] = formulas.points[p];
      if (condition.values[p] != 0) values_of_i[{N, M, subscript.values[p]}].insert(i);
    }
  }

  graph::Region region;
  /// For the sizes and an entry, the values of i that touch it.
  std::map<std::array<i64, 3>, std::set<i64>> values_of_i;
};

TEST(Proofs, FindEveryConditionThatHolds) {
  for (const std::uint64_t seed : seeds(300)) {
    Formulas formulas(seed, seed % 2 == 0);
    const Formula condition = formulas.condition(2);
    EXPECT_TRUE(may_hold(condition.expr) || std::ranges::count(condition.values, 1) == 0)
        << to_string(condition.expr) << ", seed " << seed;
  }
}

TEST(Proofs, AreExactForAffineConditions) {
  for (const std::uint64_t seed : seeds(150)) {
    Formulas formulas(seed, true);
    const Formula fixed_sizes =
        Formulas::combine(Op::And, {Formulas::combine(Op::Equal, {formulas.leaf(0), formulas.literal(6)}),
                                    Formulas::combine(Op::Equal, {formulas.leaf(1), formulas.literal(3)})});
    const Formula condition = Formulas::combine(Op::And, {fixed_sizes, formulas.condition(2)});
    EXPECT_TRUE(is_affine(condition.expr)) << to_string(condition.expr) << ", seed " << seed;
    EXPECT_EQ(may_hold(condition.expr), std::ranges::count(condition.values, 1) > 0)
        << to_string(condition.expr) << ", seed " << seed;
  }
}

TEST(Proofs, FindEveryCollision) {
  for (const std::uint64_t seed : seeds(200)) {
    Formulas formulas(seed, seed % 2 == 0);
    const Accesses a(formulas, 2), b = seed % 3 == 0 ? a : Accesses(formulas, 1);
    const bool collides = std::ranges::any_of(a.values_of_i, [&](const auto& entry) {
      const auto other = b.values_of_i.find(entry.first);
      return other != b.values_of_i.end() && (entry.second.size() > 1 || entry.second != other->second);
    });
    EXPECT_TRUE(may_collide(a.region, b.region, {formulas.leaves[2]}) || !collides) << "seed " << seed;
  }
}

TEST(Proofs, FindEveryGap) {
  for (const std::uint64_t seed : seeds(200)) {
    Formulas formulas(seed, seed % 2 == 0);
    const Accesses wanted(formulas, 1), a(formulas, 1), b(formulas, 2);
    const bool has_gap = std::ranges::any_of(wanted.values_of_i, [&](const auto& entry) {
      return !a.values_of_i.contains(entry.first) && !b.values_of_i.contains(entry.first);
    });
    EXPECT_FALSE(has_gap && is_covered(wanted.region, {a.region, b.region})) << "seed " << seed;
  }
}

TEST(Proofs, SeeThatTwoHalvesMakeAWhole) {
  graph::Graph graph;
  const Expr n = graph.size(0), half = floor_div(n, 2), always = graph.boolean(true);
  const Expr i = graph.index(n), j = graph.index(half), k = graph.index(n - half);
  const graph::Region whole{{i}, always, {i}}, first{{j}, always, {j}}, second{{k}, always, {half + k}};
  EXPECT_TRUE(is_covered(whole, {first, second}));
  EXPECT_FALSE(is_covered(whole, {second}));
}

TEST(Proofs, SeeThatRowsOfAFlatArrayAreApart) {
  graph::Graph graph;
  const Expr i = graph.index(graph.size(0)), j = graph.index(graph.size(1));
  const graph::Region rows{{i, j}, graph.boolean(true), {i * graph.size(1) + j}};
  EXPECT_FALSE(may_collide(rows, rows, {i, j}));
}

}  // namespace
}  // namespace ricci::test
