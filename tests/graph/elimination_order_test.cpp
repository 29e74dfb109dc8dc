#include "passes/elimination_order.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "random.hpp"

namespace ricci::test {
namespace {

using passes::VariableSet;
using Sets = std::vector<VariableSet>;

double cost_of(const Sets& order, Sets factors, const std::vector<double>& extents) {
  double cost = 0;
  for (const VariableSet summed : order) {
    const auto used = std::partition(factors.begin(), factors.end(),
                                     [&](VariableSet factor) { return (factor & summed) == 0; });
    const VariableSet loops = std::reduce(used, factors.end(), summed, std::bit_or{});
    factors.erase(used, factors.end());
    factors.push_back(loops & ~summed);
    double operations = 1;
    for (VariableSet rest = loops; rest != 0; rest &= rest - 1) operations *= extents[std::countr_zero(rest)];
    cost += operations;
  }
  return cost;
}

TEST(EliminationOrder, IsTheCheapest) {
  for (const std::uint64_t seed : seeds(100)) {
    Random random(seed);
    Sets factors(random.between(2, 6));
    for (VariableSet& factor : factors) factor = random.below(128) & random.below(128);
    std::vector<double> extents(7);
    for (double& extent : extents) extent = static_cast<double>(random.between(2, 30));

    const Sets order = passes::elimination_order(factors, 31, extents);
    ASSERT_EQ(std::reduce(order.begin(), order.end()), 31) << "seed " << seed;
    ASSERT_EQ(std::reduce(order.begin(), order.end(), VariableSet{0}, std::bit_or{}), 31) << "seed " << seed;
    // Variables that share all their factors go together, so only orders that keep them together compete.
    Sets other = order;
    std::ranges::sort(other);
    do {
      ASSERT_LE(cost_of(order, factors, extents), cost_of(other, factors, extents)) << "seed " << seed;
    } while (std::ranges::next_permutation(other).found);
  }
}

TEST(EliminationOrder, AppliesALongChainOfMatricesToTheVector) {
  constexpr int length = 40;
  Sets factors{1};
  for (int link = 0; link < length; ++link) factors.push_back(VariableSet{3} << link);
  const std::vector<double> extents(length + 1, 10);
  const Sets order = passes::elimination_order(factors, (VariableSet{1} << length) - 1, extents);
  EXPECT_EQ(cost_of(order, factors, extents), length * 100);
}

}  // namespace
}  // namespace ricci::test
