// Operators and solves on many ranks, against the same on one.
#include "fem/shuffled.hpp"
#include "ranks/world.hpp"
#include "ricci/fem/fem.hpp"
#include "ricci/records.hpp"

namespace ricci::fem {
namespace {

using test::world;

/// The values of a vector in some elements of the whole mesh, or in all of its own.
std::vector<double> by_element(const Space& space, const Array& vector, const Mesh* part = nullptr) {
  const std::vector<double> entries = vector.to_vector<double>();
  const Array nodes = space.nodes();
  std::vector<double> values;
  for (std::int64_t e = 0; e < (part != nullptr ? *part : space.mesh()).size(); ++e)
    for (const std::int32_t node :
         nodes[part != nullptr && part->part ? part->part->elements[e] : e].to_vector<std::int32_t>())
      for (std::size_t at = node; at < entries.size(); at += space.size()) values.push_back(entries[at]);
  return values;
}

class Distributed : public test::DeviceTest {
 protected:
  struct Spaces {
    Spaces(const Mesh& whole, int order, PatchShape patch = {1, 1, 1})
        : all(whole, order), own(part_of(whole, world()), order, patch) {}

    void expect_same(const Array& of_all, const Array& of_own, double tolerance) const {
      const auto expected = by_element(all, of_all, &own.mesh()), found = by_element(own, of_own);
      double largest = 0;
      for (const double value : of_all.to_vector<double>()) largest = std::max(largest, std::abs(value));
      std::size_t close = 0;
      for (std::size_t k = 0; k < found.size(); ++k)
        close += std::abs(found[k] - expected[k]) <= tolerance * largest;
      EXPECT_EQ(close, expected.size());
      // The copies of a node have the very same bits.
      const Array highest(of_own.device(), of_own);
      own.share(highest, Reduction::Max);
      EXPECT_TRUE(highest.to_vector<double>() == of_own.to_vector<double>());
    }

    Space all, own;
  };

  void expect_same_solve(const Spaces& spaces, const Equation& equation) const {
    const Problem whole(spaces.all, device, equation), part(spaces.own, device, equation);
    const Solution expected = whole.solve({1e-13}), found = part.solve({1e-13});
    EXPECT_TRUE(found.convergence.converged);
    EXPECT_NEAR(found.convergence.iterations, expected.convergence.iterations, 2);
    spaces.expect_same(expected.u, found.u, 1e-11);
    EXPECT_NEAR(part.imbalance(), whole.imbalance(), 1e-12);
    if (const auto error = whole.error(expected.u)) {
      EXPECT_NEAR(part.error(found.u).value_or(Distance{}).l2, error->l2, 1e-11);
    }
    EXPECT_TRUE(Problem(spaces.own, device, equation).solve({1e-13}).u.to_vector<double>() ==
                found.u.to_vector<double>());
  }
};
RICCI_TEST_ON(Distributed, test::rank_devices());

TEST_P(Distributed, OperatorsAgreeWithOneRank) {
  const Spaces spaces(distorted_box({8, 4, 4}, {true, false, true}), 2, {2, 2, 2});
  for (const bool atomics : {false, true}) {
    const auto image = [&](const Space& space) {
      const Operator matrix(space, device, {.h2 = 0.5, .components = 2, .atomics = atomics});
      Array w(device, Type::F64, matrix.shape());
      matrix.apply(Quadrature(space, device).load({"[x + y * y, sin(9 * z)]"}), w);
      return std::pair(w, matrix.diagonal());
    };
    const auto expected = image(spaces.all), found = image(spaces.own);
    spaces.expect_same(expected.first, found.first, 1e-13);
    spaces.expect_same(expected.second, found.second, 1e-14);
  }
}

TEST_P(Distributed, GatherScatterCombinesTheCopiesOfAllRanks) {
  const Spaces spaces(shuffled(box({3, 2, 2}, {true, true, false}), 4), 2);
  using enum GatherScatter::Combine;
  for (const auto combine : {Add, Multiply, Min, Max}) {
    const auto combined = [&](const Space& space) {
      Array vector(device, Type::F64, {3, space.size()});
      GatherScatter(space, device).assemble(node_coordinates(space.mesh(), 2).to(device), vector, combine);
      return vector;
    };
    spaces.expect_same(combined(spaces.all), combined(spaces.own), 1e-15);
  }
}

TEST_P(Distributed, SolvesAgreeWithOneRankAndRepeatTheirBits) {
  const Mesh walled = shuffled(distorted_box({4, 3, 3}), 7);
  expect_same_solve({walled, 3}, {});
  expect_same_solve({walled, 3}, {.h1 = {"1 + x * y"},
                                  .source = Expression("z"),
                                  .dirichlet = {{"xmin", Expression("2")}, {"ymax", Expression("-1")}},
                                  .neumann = {{"", Expression("nx")}}});
  expect_same_solve({distorted_box({4, 3, 3}, {true, true, true}), 3}, {});
}

TEST_P(Distributed, SolvesWorkWithMoreRanksThanElements) {
  expect_same_solve({box({1, 1, 1}), 3}, {});
  expect_same_solve({box({2, 1, 1}, {true, false, false}), 3},
                    {.source = Expression("1 + y"), .neumann = {{"", Expression("0")}}});
}

TEST_P(Distributed, TheInteriorIsComputedWhileMessagesFly) {
  if (world().size() == 1) GTEST_SKIP() << "needs several ranks";
  const Space space(part_of(distorted_box({6, 6, 6}), world()), 3);
  const Operator matrix(space, device);
  const Array u = Array::zeros(device, Type::F64, matrix.shape()), w(device, u);
  const TaskGraph graph;
  matrix.apply(u, w, graph.stream(device));
  const std::vector<TaskGraph::Task> tasks = graph.tasks();
  const auto start = std::ranges::find(tasks, "start shared nodes", &TaskGraph::Task::name),
             finish = std::ranges::find(tasks, "finish shared nodes", &TaskGraph::Task::name);
  // Such a task waits for nothing, and the messages do not wait for it.
  EXPECT_TRUE(std::any_of(start, finish,
                          [](const auto& task) { return task.name == "apply" && task.after.empty(); }));
  EXPECT_EQ(finish->after, std::vector{static_cast<int>(start - tasks.begin())});
}

TEST_P(Distributed, AFaultOnOneRankIsAnErrorOnAll) {
  const Space space(part_of(distorted_box({4, 3, 3}), world()), 3);
  EXPECT_REFUSED(Problem(space, device, {.source = Expression("sqrt(x + y + z - 0.1)")}),
                 "is not finite at x = 0");
  EXPECT_REFUSED(Problem(space, device, {.h1 = {"x + y + z - 0.1"}, .source = Expression("1")}),
                 "must not be negative");
  const Problem problem(space, device);
  const auto stops = [](const Convergence&) { return !test::is_last(); };
  EXPECT_EQ(problem.solve({.progress = stops}).convergence.iterations, 0);
  if (world().size() == 1) return;
  const std::vector<std::int32_t> held(space.first_owned() > 0 ? 1 : 0);
  EXPECT_REFUSED(Solver(Operator(space, device), held), "held on another rank");
  EXPECT_REFUSED(Space(space.mesh(), test::is_last() ? 2 : 3), "the order is 2 here, but 3");
}

}  // namespace
}  // namespace ricci::fem
