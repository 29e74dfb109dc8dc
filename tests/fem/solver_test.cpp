#include <omp.h>

#include <numeric>

#include "devices.hpp"
#include "fem/common.hpp"

namespace ricci::fem {
namespace {

using testing::HasSubstr;
constexpr std::array all_sides{1, 2, 3, 4, 5, 6};

class ConjugateGradients : public test::DeviceTest {
 protected:
  Array image_of(const Operator& matrix, const Values& u) const {
    Array b(device, Type::F64, matrix.shape());
    matrix.apply(Array(device, View(u, matrix.shape())), b);
    return b;
  }

  const Space space{distorted_box({2, 2, 3}), 2, PatchShape{2, 1, 2}};
};

TEST_P(ConjugateGradients, RecoversAVectorFromItsImageAndItsBoundary) {
  for (const auto& [components, atomics] : {std::pair{1, false}, {3, true}}) {
    const Operator matrix(space, device, {.components = components, .atomics = atomics});
    const auto held = space.boundary_nodes(std::array{1, 4});
    const Values exact = random_values(components * space.size(), 1);
    Values guess = random_values(components * space.size(), 2);
    for (int c = 0; c < components; ++c)
      for (const std::int32_t node : held) guess[c * space.size() + node] = exact[c * space.size() + node];
    const Array b = image_of(matrix, exact), u(device, View(guess, matrix.shape()));
    const Solver solver(matrix, held);
    const Convergence result = solver.solve(b, u, {.tolerance = 1e-12});
    EXPECT_TRUE(result.converged);
    EXPECT_LE(result.residual, 1e-12);
    EXPECT_THAT(u.to_vector<double>(), close_to(exact, 1e-10));
    EXPECT_EQ(solver.solve(b, u).iterations, 0);
  }
}

TEST_P(ConjugateGradients, IgnoresConstantsWhereNothingIsHeld) {
  const Operator matrix(space, device);
  Values exact = random_values(space.size(), 3), load = image_of(matrix, exact).to_vector<double>();
  const double mean = std::accumulate(exact.begin(), exact.end(), 0.0) / static_cast<double>(space.size());
  for (double& entry : exact) entry -= mean;
  for (double& entry : load) entry += 0.25;
  const Solver solver(matrix);
  const Array u = Array::full(device, Type::F64, matrix.shape(), 7);
  EXPECT_TRUE(solver.has_null_space());
  EXPECT_TRUE(solver.solve(Array(device, View(load)), u, {.tolerance = 1e-12}).converged);
  EXPECT_THAT(u.to_vector<double>(), close_to(exact, 1e-10));
}

TEST_P(ConjugateGradients, StaysAtTheSolutionOfASingularProblemBelowRounding) {
  const Operator matrix(space, device);
  const Values exact = random_values(space.size(), 3);
  const Array b = image_of(matrix, exact), u = Array::zeros(device, Type::F64, matrix.shape());
  EXPECT_TRUE(Solver(matrix).solve(b, u, {.tolerance = 1e-25, .most_iterations = 400}).converged);
  EXPECT_THAT(image_of(matrix, u.to_vector<double>()).to_vector<double>(),
              close_to(b.to_vector<double>(), 1e-13));
}

TEST_P(ConjugateGradients, GivesTheSameDigitsAtAnyScale) {
  const Operator matrix(space, device);
  const Solver solver(matrix, space.boundary_nodes(all_sides));
  const auto solve_at = [&](int exponent) {
    Values values = random_values(space.size(), 4);
    for (double& value : values) value = std::ldexp(value, exponent);
    const Array u = Array::zeros(device, Type::F64, matrix.shape());
    EXPECT_TRUE(solver.solve(Array(device, View(values)), u, {.tolerance = 1e-3}).converged);
    values = u.to_vector<double>();
    for (double& value : values) value = std::ldexp(value, -exponent);
    return values;
  };
  EXPECT_EQ(solve_at(-700), solve_at(0));
  EXPECT_EQ(solve_at(700), solve_at(0));
}

/// With the operator and the solution in multiples of these powers of 2, and the load in their product.
std::pair<Convergence, Values> solve_scaled(const Space& space, Device device, bool is_singular,
                                            int of_matrix, int of_solution) {
  const Operator matrix(space, device, {.h1 = std::ldexp(1, of_matrix + 8)});
  const auto held = is_singular ? std::vector<std::int32_t>() : space.boundary_nodes(std::array{1});
  Values load = random_values(space.size(), 6, 0.5, 1), u(load.size());
  for (double& entry : load) entry = std::ldexp(entry, of_matrix + of_solution);
  for (const std::int32_t node : held) u[node] = std::ldexp(0.5, of_solution);
  const Array solution(device, View(u));
  const Convergence result =
      Solver(matrix, held).solve(Array(device, View(load)), solution, {.tolerance = 1e-14});
  u = solution.to_vector<double>();
  for (double& entry : u) entry = std::ldexp(entry, -of_solution);
  return {result, u};
}

TEST_P(ConjugateGradients, ReachesBothEndsOfTheRangeOfDoubles) {
  for (const bool is_singular : {false, true}) {
    const Values usual = solve_scaled(space, device, is_singular, 0, 0).second;
    for (const auto& [of_matrix, of_solution] :
         {std::pair{0, 1023}, {0, -1010}, {1000, 20}, {1000, -1000}, {-1000, 1020}, {-1000, 0}}) {
      const auto [result, u] = solve_scaled(space, device, is_singular, of_matrix, of_solution);
      EXPECT_TRUE(result.converged) << of_matrix << ", " << of_solution;
      EXPECT_THAT(u, close_to(usual, 1e-12)) << of_matrix << ", " << of_solution;
    }
  }
}

TEST_P(ConjugateGradients, FailsWhereNoDoubleHoldsTheSolution) {
  EXPECT_FALSE(solve_scaled(space, device, true, -100, 1100).first.converged);
  EXPECT_FALSE(solve_scaled(space, device, true, 100, -1060).first.converged);
  EXPECT_FALSE(solve_scaled(space, device, false, 200, -1200).first.converged);
}

TEST_P(ConjugateGradients, TakesHeldValuesWhoseImageIsOutOfRange) {
  for (const double size : {1e300, 1e-300}) {
    const auto held = space.boundary_nodes(all_sides);
    Values guess(space.size());
    for (const std::int32_t node : held) guess[node] = size;
    const Array u(device, View(guess)), b = Array::zeros(device, Type::F64, u.shape());
    EXPECT_TRUE(Solver(Operator(space, device, {.h1 = size}), held).solve(b, u).converged);
    EXPECT_THAT(u.to_vector<double>(), close_to(Values(guess.size(), size), 1e-9));
  }
}

TEST_P(ConjugateGradients, IgnoresAConstantThatDwarfsTheLoad) {
  const Solver solver(Operator(space, device));
  const auto solve_with = [&](double constant) {
    Values load = random_values(space.size(), 7, -100, 100);
    for (double& entry : load) entry = std::round(entry) + constant;
    const Array u = Array::zeros(device, Type::F64, {space.size()});
    EXPECT_TRUE(solver.solve(Array(device, View(load)), u).converged);
    return u.to_vector<double>();
  };
  EXPECT_THAT(solve_with(0x1p45), close_to(solve_with(0), 1e-8));
}

TEST_P(ConjugateGradients, SaysWhenItHasNotConverged) {
  const Operator matrix(space, device);
  const Solver solver(matrix, space.boundary_nodes(all_sides));
  Values load = random_values(space.size(), 4);
  const Array u = Array::zeros(device, Type::F64, matrix.shape());
  const Convergence cut_short = solver.solve(Array(device, View(load)), u, {.most_iterations = 3});
  EXPECT_FALSE(cut_short.converged);
  EXPECT_EQ(cut_short.iterations, 3);
  EXPECT_GT(cut_short.residual, 1e-10);
  EXPECT_FALSE(
      solver.solve(Array(device, View(load)), u, {.progress = [](const Convergence&) { return false; }})
          .converged);
  load.back() = std::nan("");
  EXPECT_FALSE(solver.solve(Array(device, View(load)), u).converged);
}

TEST(ConjugateGradientsNearUnderflow, KeepTheSolution) {
  const Space space(distorted_box({2, 2, 3}), 2);
  const Operator matrix(space, Device("cpu"));
  const Solver solver(matrix, space.boundary_nodes(std::array{1}));
  const Values load = random_values(space.size(), 5);
  Values usual(load.size()), exhausted(load.size()), tiny(load.size()), tiny_load = load;
  solver.solve(View(load), View(usual), {.tolerance = 1e-13});
  EXPECT_LT(solver.solve(View(load), View(exhausted), {.tolerance = 0}).iterations, 2000);
  EXPECT_THAT(exhausted, close_to(usual, 1e-10));

  for (double& entry : tiny_load) entry = std::ldexp(entry, -1030);
  EXPECT_TRUE(solver.solve(View(tiny_load), View(tiny)).converged);
  for (double& entry : tiny) entry = std::ldexp(entry, 1030);
  EXPECT_THAT(tiny, close_to(usual, 1e-8));
}

TEST_P(ConjugateGradients, SolvesAZeroLoadAtOnce) {
  const Operator matrix(space, device);
  const Array u = Array::zeros(device, Type::F64, matrix.shape()), b(device, u);
  Array::full(device, Type::F64, {1}, 5).copy_to(u.slice(0, space.size() - 1, space.size()));
  EXPECT_TRUE(Solver(matrix, space.boundary_nodes(all_sides)).solve(b, u).converged);
  EXPECT_THAT(u.to_vector<double>(), testing::Each(0));
}

TEST_P(ConjugateGradients, RefusesWhatItCannotSolve) {
  EXPECT_THAT(test::error_of([&] { Solver(Operator(space, device, {.h1 = -1.0})); }),
              HasSubstr("positive definite"));
  EXPECT_THAT(test::error_of([&] { Solver(Operator(space, device), std::array{175}); }),
              HasSubstr("node 175 cannot be held"));
}

RICCI_TEST_ON(ConjugateGradients, test::compiled_devices());

TEST(NeumannProblem, KeepsItsBalanceNearOverflow) {
  Mesh mesh = distorted_box({2, 2, 3});
  for (Hexahedron& element : mesh.elements)
    for (Point& corner : element.corners) corner[0] *= 8;
  const Space space(mesh, 2);
  const Problem usual(space, Device("cpu"), {.h1 = 100, .source = "1 + y / 2", .neumann = {{"", 0}}}),
      huge(space, Device("cpu"), {.h1 = 100, .source = "(1 + y / 2) * 1e308", .neumann = {{"", 0}}});
  EXPECT_NEAR(huge.imbalance(), 1, 1e-12);
  const auto [u, convergence] = huge.solve();
  EXPECT_TRUE(convergence.converged);
  Values values = u.to_vector<double>();
  for (double& value : values) value /= 1e308;
  EXPECT_THAT(values, close_to(usual.solve().u.to_vector<double>(), 1e-8));
}

TEST(DefaultSolve, GivesTheSameBitsOnEveryRunAndThreadCount) {
  const Space space(distorted_box({24, 23, 20}), 2, {2, 2, 2});
  const Values load = random_values(space.size(), 5);
  const int usual = omp_get_max_threads();
  for (const Device device : {Device("cpu"), Device::best()}) {
    const Solver solver(Operator(space, device), space.boundary_nodes(all_sides));
    Values first;
    for (const int threads : {1, 2, 3, usual}) {
      omp_set_num_threads(threads);
      const Array u = Array::zeros(device, Type::F64, {space.size()});
      solver.solve(Array(device, View(load)), u, {.most_iterations = 20});
      if (first.empty()) first = u.to_vector<double>();
      EXPECT_TRUE(u.to_vector<double>() == first) << threads << " threads on " << device.target();
    }
  }
}

}  // namespace
}  // namespace ricci::fem
