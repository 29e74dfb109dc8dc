// The standard library against loops written from its mathematics.
#include "frontend/library.hpp"

#include <array>

#include "frontend/harness.hpp"
#include "graph/rewrite.hpp"

namespace ricci::frontend {
namespace {

constexpr int n = 3, points = n * n * n;
constexpr std::array strides{1, n, n* n};
constexpr int factor_of[3][3] = {{0, 3, 4}, {3, 1, 5}, {4, 5, 2}};

int coordinate(int point, int axis) { return point / strides[axis] % n; }

/// D^T h1 G D u on one element. `factor` gives G's entry number 0 to 5 at a point.
Numbers laplacian(const Numbers& D, const std::function<double(int, int)>& factor, const double* h1,
                  const double* u) {
  Numbers w(points);
  for (int p = 0; p < points; ++p) {
    const auto along = [&](int axis, int l) { return p + (l - coordinate(p, axis)) * strides[axis]; };
    for (int a = 0; a < 3; ++a)
      for (int b = 0; b < 3; ++b)
        for (int l = 0; l < n; ++l)
          for (int m = 0; m < n; ++m)
            w[along(a, l)] += D[coordinate(p, a) * n + l] * h1[p] * factor(factor_of[a][b], p) *
                              D[coordinate(p, b) * n + m] * u[along(b, m)];
  }
  return w;
}

Numbers element(const Numbers& field, int e) {
  return {field.begin() + e * points, field.begin() + (e + 1) * points};
}

TEST(Library, EveryFileChecksWithoutWarnings) {
  ASSERT_FALSE(standard_library().empty());
  for (const LibraryFile& file : standard_library())
    EXPECT_EQ(Module::standard(std::string(file.name)).check(), std::vector<std::string>{}) << file.name;
}

TEST(Library, StoredLaplacian) {
  constexpr int E = 2;
  const Numbers D = sample(n * n, 1), g = sample(6 * E * points, 2), h1 = sample(E * points, 3),
                u = sample(E * points, 4);
  const Trial trial(Module::standard("helmholtz"), "laplace_stored", {{"n", n}, {"E", E}});
  const Numbers w = trial.run({{"D", D}, {"g", g}, {"h1", h1}, {"u", u}}).at("w");
  for (int e = 0; e < E; ++e) {
    const auto factor = [&](int f, int p) { return g[(f * E + e) * points + p]; };
    EXPECT_EQ(element(w, e), laplacian(D, factor, &h1[e * points], &u[e * points]));
  }
}

TEST(Library, EachClassOfElementKeepsItsPlace) {
  const Numbers D = sample(n * n, 1), weights{1, 4, 2}, h1 = sample(3 * points, 2), u = sample(3 * points, 3);
  const Numbers affine = sample(7, 4), curved = sample(7 * points, 5);
  // The map (r, s, t) -> (r + 2s, 2s, 4t) has det J = 8, and G = det J * J^-1 J^-T as below.
  const Numbers map{0, 1, 2, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0};
  const Numbers sheared{16, 2, 0.5, -4, 0, 0};
  Numbers w(3 * points);
  const auto apply = [&](int kind, double e, const std::array<int, 4>& shape, const Numbers& data) {
    const auto [P, Q, R, S] = shape;
    const Trial trial(Module::standard("helmholtz"), "helmholtz_class",
                      {{"kind", kind},
                       {"m", n},
                       {"n", n},
                       {"F", 1},
                       {"P", P},
                       {"Q", Q},
                       {"R", R},
                       {"S", S},
                       {"C", 1},
                       {"E", 3}});
    w = trial
            .run({{"D", D},
                  {"depth_D", D},
                  {"x", {-1, 0, 1}},
                  {"weights", weights},
                  {"depth_weights", weights},
                  {"with_mass", {0}},
                  {"elements", {e}},
                  {"data", data},
                  {"h1", h1},
                  {"h2", h1},
                  {"u", u},
                  {"w", w}})
            .at("w");
    EXPECT_TRUE(trial.program().contract.checks.empty());
    EXPECT_EQ(trial.program().contract.index_ranges.size(), 1);
  };
  apply(0, 2, {1, 1, 1, 7}, affine);
  apply(2, 0, {1, 1, 3, 8}, map);
  apply(4, 1, {7, n, n, n}, curved);

  const auto weight = [&](int p) {
    return weights[coordinate(p, 0)] * weights[coordinate(p, 1)] * weights[coordinate(p, 2)];
  };
  const auto expected = [&](int e, const std::function<double(int, int)>& factor) {
    return laplacian(D, factor, &h1[e * points], &u[e * points]);
  };
  EXPECT_EQ(element(w, 0), expected(0, [&](int f, int p) { return sheared[f] * weight(p); }));
  EXPECT_EQ(element(w, 1), expected(1, [&](int f, int p) { return curved[f * points + p]; }));
  EXPECT_EQ(element(w, 2), expected(2, [&](int f, int p) { return affine[f] * weight(p); }));
}

TEST(Library, SinglePrecisionHoldsNoDoubles) {
  Trial trial(Module::standard("helmholtz"), "helmholtz_class",
              {{"kind", 2},
               {"m", 8},
               {"n", 8},
               {"F", 1},
               {"P", 1},
               {"Q", 1},
               {"R", 3},
               {"S", 8},
               {"C", 1},
               {"E", 3}});
  trial.specialisation.types = {Type::F32};
  const graph::Program program = trial.program();
  for (const graph::Tensor tensor : topological_order(program.roots()))
    walk(expressions_of(tensor), [](graph::Expr expr) { EXPECT_NE(expr->type, Type::F64); });
}

TEST(Library, InverseTimesMatrixIsTheIdentity) {
  const Trial trial(R"(import linalg
    kernel k(in m: f64[3,3], out p: f64[3,3], out d: f64) {
      p[a,b] = dot(inverse(m)[a], transpose(m)[b])
      d = det(m)
    })");
  const Arrays result = trial.run({{"m", {1, 2, 0, 0, 2, 3, 2, 0, -2}}});
  EXPECT_EQ(result.at("d"), Numbers{8});
  EXPECT_EQ(result.at("p"), (Numbers{1, 0, 0, 0, 1, 0, 0, 0, 1}));
}

}  // namespace
}  // namespace ricci::frontend
