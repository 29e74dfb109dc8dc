// Tangents against finite differences.
#include <cmath>

#include "frontend/harness.hpp"

namespace ricci::frontend {
namespace {

/// `definition` defines f(x, y), for arrays of four.
void expect_right_tangent(const std::string& definition) {
  SCOPED_TRACE(definition);
  const Arrays results = Trial(definition + R"(
    kernel k(in x: f64[4], in y: f64[4], in dx: f64[4], in dy: f64[4], out exact: f64[4], out near: f64[4]) {
      exact = tangent(f, x, y, dx, dy)
      h = 1e-6
      near = (f(x + h * dx, y + h * dy) - f(x - h * dx, y - h * dy)) / (2 * h)
    })")
                             .run({{"x", {0.31, 0.83, 0.57, 0.12}},
                                   {"y", {0.72, 0.26, 0.93, 0.45}},
                                   {"dx", {1, -2, 0.5, 3}},
                                   {"dy", {-1.5, 0.7, 2, 1}}});
  for (std::size_t i = 0; i < 4; ++i)
    EXPECT_NEAR(results.at("exact")[i], results.at("near")[i], 1e-7 * (1 + std::abs(results.at("near")[i])));
}

TEST(Tangent, OfEveryMathematicalFunction) {
  for (auto op = Op::Sqrt; op <= Op::Fmod; op = static_cast<Op>(static_cast<int>(op) + 1))
    expect_right_tangent("fn f(x, y) = y * " + std::string(name_of(op)) +
                         (arity(op) == 2    ? "(x, y)"
                          : op == Op::Acosh ? "(1 + x)"
                                            : "(x)"));
}

TEST(Tangent, OfOperatorsAndReductions) {
  for (const std::string body :
       {"x * y - x / y + -x", "(x - 2) % y + quotient(x, y) * x", "abs(x - y)", "min(x, y) * max(x, y, 0.6)",
        "fma(x, y, x)", "where(x < y, x * x, log(y))", "pow(x, 3) + pow(x, -2) + pow(2, y) + pow(x, 1.5)",
        "copysign(x - y, y - 0.5)", "x * i32(4 * y) + (x < y)", "1", "y * sum(i, x[i] * y[i])",
        "y * prod(i, x[i])", "prod(i, x[i] * floor(2 * x[i]))", "maximum(i, x[i]) * minimum(i, x[i] * y[i])",
        "y * maximum(i < 3, x[0])", "[x[1], y[0] * x[3], 2, y[i32(4 * x[0])]]"})
    expect_right_tangent("fn f(x, y) = " + body);
}

TEST(Tangent, ThroughTemporariesAndScatters) {
  expect_right_tangent("fn f(x, y) { a = exp(x * y); b[i < 4] = sum(j <= i, a[j] / y[j]); return b * a }");
  expect_right_tangent("fn f(x, y) { t = y * y; t[i32(3 * y[i])] += x[i] * y[i]; t[0] = 1; return t * x }");
  expect_right_tangent("fn f(x, y) { t[i < 4] = f64(i); t[2 * (i % 2)] -= x[i]; return t * t }");
  expect_right_tangent(
      "fn f(x, y) { let t: f64[4]; for i < 4 { s = x[i] * y; t[i] = sum(j, s[j]) }; return t }");
}

TEST(Tangent, Nests) {
  expect_right_tangent("fn g(x) { s = sin(x); return s * x }\nfn f(x, y) = tangent(g, x * y, x)");
  expect_right_tangent("fn f(x, y) { fn g(z) = z * z * x; t[i] = tangent(g, x, 1)[i] * y[i]; return t }");
}

TEST(Tangent, MovesOnlyItsArguments) {
  const Arrays results = Trial(R"(
    fn both(a, x) = a * x, sqrt(a - a)
    kernel k(in x: f32[2], out p: f32[2], out q: f32[2], out r: f32[2], out s: f64[2]) {
      p, q = tangent(both(x, ...), x, 1)
      r = tangent(hypot, x - x, x, 0, 1)
      s = tangent(f64, x, x)
    })")
                             .run({{"x", {3, 5}}});
  EXPECT_EQ(results, (Arrays{{"p", {3, 5}}, {"q", {0, 0}}, {"r", {1, 1}}, {"s", {3, 5}}}));
}

TEST(Tangent, NamesWhatIsWrong) {
  const auto error_in = [](const std::string& call) {
    return error_of([&] {
      Trial(
          "fn f(x) { t = x; t[i32(x[i])] *= x[i]; return t }\n"
          "kernel k(in x: f64[4], in z: f64[3], out y: f64[4]) { y = " +
          call + " }")
          .program();
    });
  };
  EXPECT_TRUE(contains(error_in("tangent(f, x)"), "a direction for each"));
  EXPECT_TRUE(contains(error_in("tangent(x, x, x)"), "takes a function"));
  EXPECT_TRUE(contains(error_in("tangent(f, x, x, x, x)"), "takes 1 argument, not 2"));
  EXPECT_TRUE(contains(error_in("tangent(sin, x, z)"), "shape"));
  EXPECT_TRUE(contains(error_in("tangent(f, x, x)"), "has no tangent"));
}

}  // namespace
}  // namespace ricci::frontend
