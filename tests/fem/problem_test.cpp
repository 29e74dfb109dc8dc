// Integrals and whole problems, against calculus.
#include <numbers>
#include <set>

#include "devices.hpp"
#include "fem/sampled.hpp"
#include "fem/shuffled.hpp"

namespace ricci::fem {
namespace {

using std::numbers::pi;
using testing::DoubleNear;
using testing::ElementsAre;

/// Small problems run here, where nothing is compiled.
Device reference() { return Device("reference"); }

/// A quarter of the ring between the radii 1 and 2, in two elements or layers of them. Its boundaries are
/// those of a box: x is the radius and y the angle.
Mesh quarter_ring(int dimension) {
  Mesh mesh = dimension == 2 ? rectangle({1, 2}) : box({1, 2, 1});
  for (std::int32_t e = 0; e < mesh.size(); ++e) {
    for (Point& corner : mesh.elements[e].corners) {
      const auto [radius, angle, z] = corner;
      corner = {(1 + radius) * std::cos(angle * pi / 2), (1 + radius) * std::sin(angle * pi / 2), z};
    }
    for (int edge = 1; edge < 4 * (dimension - 1); edge += 2)
      mesh.curved_edges.push_back({e, edge, CurvedEdge::Arc{edge % 4 == 1 ? 2.0 : -1.0}});
  }
  return mesh;
}

Values solved(const Problem& problem) {
  const Solution solution = problem.solve({.tolerance = 1e-13});
  EXPECT_TRUE(solution.convergence.converged);
  return solution.u.to_vector<double>();
}

double error_at(const Mesh& mesh, int order, const Equation& equation) {
  const Problem problem(Space(mesh, order), Device("cpu"), equation);
  const Solution solution = problem.solve({.tolerance = 1e-12});
  EXPECT_TRUE(solution.convergence.converged);
  return problem.error(solution.u).value().l2;
}

/// From order 2 to 6 the error falls faster than the sixth power of the order.
void expect_spectral(const Mesh& mesh, const Equation& equation = {}) {
  EXPECT_GT(error_at(mesh, 2, equation), 729 * error_at(mesh, 6, equation));
}

TEST(Quadrature, FollowsCurvedFacets) {
  for (const int dimension : {2, 3}) {
    const Space space(quarter_ring(dimension), 10);
    const auto over = [&](const char* boundary, const char* f) {
      return Quadrature(space, reference(), boundary_facets(space.mesh(), boundary), 12).integral(f);
    };
    const auto near = [](double value) { return DoubleNear(value, 1e-11); };
    EXPECT_THAT(over("xmax", "[1, nx, x*ny, nz]"), ElementsAre(near(pi), near(2), near(2), near(0)));
    EXPECT_THAT(over("xmin", "[1, x*nx + y*ny]"), ElementsAre(near(pi / 2), near(-pi / 2)));
    EXPECT_THAT(over("ymin", "[x, ny]"), ElementsAre(near(1.5), near(-1)));
    EXPECT_THAT(Quadrature(space, reference()).integral("[1, x]"),
                ElementsAre(near(3 * pi / 4), near(7. / 3)));
  }
}

TEST(Quadrature, LoadsTheNodesOfItsFacetsAlone) {
  const Space space(shuffled(distorted_box({2, 2, 2}), 1), 2);
  const Values u = sampled(space, [](double x, double y, double z) { return x * y + z; });
  for (const int gauss_points : {0, 4}) {
    const Quadrature top(space, reference(), boundary_facets(space.mesh(), "6"), gauss_points);
    const Values load = top.load("x*nz").to_vector<double>();
    EXPECT_NEAR(std::inner_product(u.begin(), u.end(), load.begin(), 0.0), 1. / 6 + 1. / 2, 1e-14);
    const std::vector<std::int32_t> nodes = top.nodes();
    EXPECT_EQ(std::set(nodes.begin(), nodes.end()).size(), 25);
    for (std::int32_t node = 0; node < space.size(); ++node)
      EXPECT_TRUE(load[node] == 0 || std::ranges::count(nodes, node) > 0);
  }
}

TEST(Quadrature, GivesTheSameInManyBatches) {
  const Space space(distorted_rectangle({150, 100}), 1);
  const Quadrature rule(space, Device("cpu"), 7);
  const Values x = sampled(space, [](double x, double /*y*/, double /*z*/) { return x; });
  // The norms of x - (x + y), and of x + y.
  EXPECT_NEAR(rule.distance(View(x), "x + y").l2, std::sqrt(1. / 3 / (7. / 6)), 1e-13);
  EXPECT_NEAR(rule.distance(View(x), "x + y").maximum, 0.5, 1e-3);
  EXPECT_NEAR(rule.distance(View(x), 0).l2, std::sqrt(1. / 3), 1e-13);
  const Values load = rule.load("x + y").to_vector<double>();
  EXPECT_NEAR(std::inner_product(x.begin(), x.end(), load.begin(), 0.0), 1. / 3 + 1. / 4, 1e-13);
  const Values xyz = quadrature_coordinates(space, 7).to_vector<double>(),
               sums = rule.sample("x + y").to_vector<double>();
  double worst = 0;
  for (std::size_t p = 0; p < sums.size(); ++p)
    worst = std::max(worst, std::abs(sums[p] - xyz[p] - xyz[sums.size() + p]));
  EXPECT_LT(worst, 1e-14);
}

using Problems = test::DeviceTest;

TEST_P(Problems, FindAPolynomialUnderVariableCoefficientsAndMixedConditions) {
  // With u = x y + z^2 and h1 = 1 + x, div(h1 grad u) = y + 2 (1 + x).
  const Space space(shuffled(distorted_box({2, 2, 2}), 1), 2);
  const Problem problem(space, device,
                        {.h1 = "1 + x",
                         .h2 = "y",
                         .source = "y*(x*y + z*z) - y - 2*(1 + x)",
                         .dirichlet = {{"xmin", "z*z"}, {"5", "x*y"}},
                         .neumann = {{"", "(1 + x)*dot([y, x, 2*z], [nx, ny, nz])"}},
                         .gauss_points = 4});
  EXPECT_FALSE(problem.is_manufactured() || problem.has_null_space());
  EXPECT_THAT(solved(problem),
              close_to(sampled(space, [](double x, double y, double z) { return x * y + z * z; }), 1e-11));
}

RICCI_TEST_ON(Problems, test::compiled_devices());

TEST(Problem, TakesFluxesOnCurvedBoundaries) {
  for (const int dimension : {2, 3}) {
    const Space space(quarter_ring(dimension), 8);
    const Problem problem(
        space, reference(),
        {.dirichlet = {{"ymin", "log(x)"}}, .neumann = {{"", "(x*nx + y*ny) / (x*x + y*y)"}}});
    EXPECT_THAT(
        solved(problem),
        close_to(sampled(space, [](double x, double y, double /*z*/) { return std::log(std::hypot(x, y)); }),
                 1e-8));
  }
}

TEST(Problem, HasAsManyComponentsAsItsData) {
  const Space space(rectangle({2, 1}), 2);
  const Problem problem(
      space, reference(),
      {.source = -2, .exact = "[x*x, y*y, x*x + x*y]", .neumann = {{"xmax", "[2, 0, 2 + y]"}}});
  Values expected;
  for (int c = 0; c < 3; ++c)
    for (const double value : sampled(space, [&](double x, double y, double /*z*/) {
           return std::array{x * x, y * y, x * x + x * y}[c];
         }))
      expected.push_back(value);
  EXPECT_THAT(solved(problem), close_to(expected, 1e-12));
  expected.back() += 1;
  EXPECT_GT(problem.error(View(expected, {3, space.size()}))->l2, 0.01);
}

TEST(Problem, GivesTheSolutionOfZeroMeanWhereNothingIsHeld) {
  const Space space(rectangle({2, 1}), 3);
  const Values expected = sampled(space, [](double x, double /*y*/, double /*z*/) { return x * x - 1. / 3; });
  Equation equation{.h2 = "0*x", .source = -2, .exact = "x*x + 5", .neumann = {{"xmax", 2}, {"", 0}}};
  const Problem balanced(space, reference(), equation);
  EXPECT_TRUE(balanced.has_null_space());
  EXPECT_LT(balanced.imbalance(), 1e-15);
  EXPECT_THAT(solved(balanced), close_to(expected, 1e-12));
  EXPECT_LT(balanced.error(View(expected))->maximum, 1e-13);

  equation.source = 1;
  const Problem unbalanced(space, reference(), equation);
  EXPECT_NEAR(unbalanced.imbalance(), 1, 1e-15);
  EXPECT_THAT(solved(unbalanced), close_to(expected, 1e-12));
}

TEST(Problem, GivesAFacetOfSeveralBoundariesTheConditionThatNamesIt) {
  Mesh mesh = rectangle({1, 1});
  for (ZoneFacet zone : std::vector(mesh.zones)) mesh.zones.push_back((zone.label = 9, zone));
  const Space space(mesh, 2);
  // The exact solution is 0 on every side but the top.
  EXPECT_THAT(solved(Problem(space, reference(), {.exact = "x*(1 - x)*y", .neumann = {{"ymax", 0}}})),
              testing::Each(DoubleNear(0, 1e-15)));
  EXPECT_REFUSED(Problem(space, reference(), {.dirichlet = {{"9", 0}}, .neumann = {{"ymax", 0}}}),
                 "two conditions: that of boundary '9', and that of 'ymax'");
}

TEST(Problem, RefusesWhatMakesNoSense) {
  const Space space(rectangle({2, 2}, {true, false}), 2);
  for (const auto& [equation, cause] : std::vector<std::pair<Equation, std::string>>{
           {{.h1 = Expression("y - 0.5", "h1")}, "h1 must not be negative, but falls to -0.5"},
           {{.h2 = "[1, 2]"}, "not a list"},
           {{.source = Expression("1/y", "source")}, "source is not finite at x = 0, y = 0, z = 0"},
           {{.source = "nx"}, "only a boundary has a normal"},
           {{.source = "[1, 2]", .components = 3}, "has 2 components, but the problem has 3"},
           {{.components = -1}, "1 to 16 components"},
           {{.gauss_points = 2}, "3 to 64 Gauss points"},
           {{.dirichlet = {{"xmin", 0}}}, "no boundary 'xmin'; it has 3 (ymin), 4 (ymax)"},
           {{.dirichlet = {{"", 0}}, .neumann = {{"", 0}}}, "only one condition"},
           {{.source = 1, .dirichlet = {{"ymin"}}}, "needs a value"},
           {{.exact = "y", .neumann = {{"ymin"}}}, "needs a value"},
           {{.h1 = "1 + x"}, "differs across a periodic boundary"},
           {{.h1 = "where(y < 0.5, 1, 2)"}, "may jump"}})
    EXPECT_THAT(test::error_of([&, &equation = equation] { Problem(space, reference(), equation); }),
                testing::HasSubstr(cause));
}

TEST(ManufacturedSolution, IsFoundSpectrallyWithAnyCoefficientsAndConditions) {
  expect_spectral(shuffled(distorted_rectangle({4, 4}, {true, false}), 1),
                  {.h1 = "2 + y*sin(2*pi*x)", .neumann = {{}}, .components = 3});
  expect_spectral(kershaw({6, 4, 4}, 0.7),
                  {.h1 = "exp(x - y*z)", .h2 = "1 + x", .neumann = {{"xmax"}, {"zmin"}}});
}

TEST(ManufacturedSolution, FitsObliquePeriodsButNoRotation) {
  Mesh mesh = rectangle({4, 4}, {true, true});
  for (Hexahedron& element : mesh.elements)
    for (Point& corner : element.corners)
      corner = {100 + 3 * corner[0] + corner[1], corner[0] + 2 * corner[1], corner[2]};
  expect_spectral(mesh);

  Mesh sector = rectangle({1, 2}, {false, true});
  for (int e = 0; e < 2; ++e) sector.elements[e].corners = quarter_ring(2).elements[e].corners;
  EXPECT_REFUSED(manufactured(sector), "differ by a rotation");
}

TEST(RealMeshes, SolveAManufacturedProblemSpectrally) {
  const std::filesystem::path folder = RICCI_REAL_MESHES;
  if (!std::filesystem::exists(folder))
    GTEST_SKIP() << "The example meshes of Neko and Nek5000 are not in " << folder;
  for (const char* name :
       {"2d_cylinder.nmsh", "small_test_cyl.nmsh", "tgv_512.nmsh", "ethier.re2", "mv_cyl_2d_v001.re2"}) {
    SCOPED_TRACE(name);
    expect_spectral(read_mesh(folder / name));
  }
}

}  // namespace
}  // namespace ricci::fem
