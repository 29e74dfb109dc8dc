#include <cmath>

#include "devices.hpp"
#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

using Doubles = std::vector<double>;
constexpr double nan = NAN, inf = INFINITY;

class CheckNan : public DeviceTest {
 protected:
  Array array(const Doubles& entries) const { return {device, View(entries)}; }

  /// The message for a kernel with these statements, whose first is on line 2.
  std::string message(const std::string& body, const Doubles& x, const std::string& functions = "") const {
    const Kernel kernel =
        compile("kernel k(in x: f64[N], out y: f64[N]) {\n" + body + "\n}\n" + functions, "k.ric").kernel();
    return error_of([&] { check_nan(kernel, {{"x", array(x)}}); });
  }
};

TEST_P(CheckNan, ShowsTheStatementAndTheEntry) {
  EXPECT_EQ(message("a = x - 2\n  b = sqrt(a)\ny = b + log(a)", {3, 4, 1, 0}),
            "k.ric:3:3: error: 'sqrt' makes the first NaN, in entry [2] of 'b'\n  b = sqrt(a)\n  ^");
}

TEST_P(CheckNan, TheEarliestStatementComesBeforeTheEarliestEntry) {
  EXPECT_TRUE(contains(message("a = log(x)\nb = x / x\ny = b + a", {0, 1, -1}),
                       "k.ric:2:1: error: 'log' makes the first NaN, in entry [2]"));
}

TEST_P(CheckNan, NamesAnInputThatHoldsOne) {
  EXPECT_TRUE(contains(message("y = sqrt(x)", {-1, nan}),
                       "k.ric:1:13: error: an input already holds a NaN, in entry [1] of 'x'"));
}

TEST_P(CheckNan, IgnoresWhatReachesNoOutput) {
  EXPECT_EQ(message("t = sqrt(x)\ny = where(x > 0, t, 0)", {-1, nan, 4}), "no Error was thrown");
  EXPECT_TRUE(
      contains(message("t = sqrt(x)\ns = where(x > 0, t, 0)\ny = s / (x - 4) * 0", {-1, 4}), "k.ric:4:1"));
  EXPECT_TRUE(contains(message("t = sqrt(x)\ny = where(x > -5, 0, t)", {-1, -2, -9}), "entry [2] of 't'"));
  EXPECT_TRUE(contains(message("y = sqrt(x)\ny[0] = 0", {-1, 1, -1}), "entry [2] of 'y'"));
  EXPECT_TRUE(contains(message("t = pow(1 + 0 * f64(x > 0), x)\ny = sqrt(-t)", {nan}), "'sqrt'"));
}

TEST_P(CheckNan, FollowsAtomicsAndProducts) {
  EXPECT_TRUE(
      contains(message("t = sqrt(x)\ny = 0; atomic y[i / 2] += t[i]", {1, 4, -1}), "entry [2] of 't'"));
  EXPECT_TRUE(contains(message("y = 0\natomic y[i / 2] += x[i]", {inf, -inf}), "k.ric:3:8"));
  EXPECT_TRUE(contains(message("s = prod(i, x[i])\ny = s", {0, inf}), "k.ric:2:1"));
}

TEST_P(CheckNan, FollowsSumsAndConstants) {
  EXPECT_TRUE(
      contains(message("s = sum(i, x[i])\ny[i] = s", {inf, -inf}), "'+' makes the first NaN, in 's'"));
  EXPECT_TRUE(contains(message("t = log(x)\ny[i] = maximum(j, t[j])", {1, -1}), "entry [1] of 't'"));
  EXPECT_TRUE(contains(message("bad = 0.0 / 0.0\ny = x + bad", {1}), "k.ric:2:1: error: a constant is"));
  EXPECT_TRUE(contains(message("t = f32(x)\nu = t - t\ny = u", {1, 1e300}), "entry [1] of 'u'"));
}

TEST_P(CheckNan, GoesIntoBlocksAndCalls) {
  const std::string root = "fn root(v) {\n  r[c] = sqrt(v[c])\n  return r[0] + r[1]\n}";
  const std::string inside =
      message("y[0] = 0\nfor 1 <= e < N { y[e] = root([1, x[e]]) }", {-1, 1, -1}, root);
  EXPECT_TRUE(
      contains(inside, "k.ric:6:3: error: 'sqrt' makes the first NaN, in entry [1] of 'r' for e = 2"));
  EXPECT_TRUE(contains(inside, "k.ric:3:25: note: in this call"));
  EXPECT_TRUE(
      contains(message("for e < N { y[e] = root([1, log(x[e])]) }", {1, -1}, root),
               "k.ric:2:25: error: 'log' makes the first NaN, in entry [1] of '[1, log(x[e])]' for e = 1"));
}

TEST_P(CheckNan, AZeroOfATableSwallows) {
  const Kernel kernel = compile(R"(kernel k(const A: f64[2,2], in x: f64[E,2], in c: f64, out y: f64[E,2]) {
    t[e,i] = sum(j, A[i,j] * x[e,j])
    y = sqrt(t - c)
  })")
                            .kernel()
                            .bind({{"A", View(Doubles{2, 0, 3, 0}, {2, 2})}});
  const Array x = array({1, nan}).reshape({1, 2});
  EXPECT_REFUSED(check_nan(kernel, {{"x", x}, {"c", 2.5}}),
                 "'sqrt' makes the first NaN, in entry [0,0] of 'y'");
  // Whether it comes through is the target's choice, but if it does, it is explained.
  const bool leaks = std::isnan(Array(kernel({{"x", x}, {"c", 0}})).to_vector<double>()[0]);
  EXPECT_REFUSED(check_nan(kernel, {{"x", x}, {"c", 0}}), leaks ? "entry [0,1] of 'x'" : "no Error");
}

TEST_P(CheckNan, SeesUpdatedArraysAsTheyWereBefore) {
  const Kernel kernel =
      compile("kernel k(in x: f64[P], in at: i32[P], inout y: f64[N]) { y[at[p]] += x[p] }").kernel();
  const Array at(device, View(std::vector{2, 3, 3}));
  const auto call = [&](const Doubles& x, const Doubles& y) {
    check_nan(kernel, {{"x", array(x)}, {"at", at.one_based()}, {"y", array(y)}});
  };
  EXPECT_REFUSED(call({1, inf, -inf}, {0, 0, 0}), "'+' makes the first NaN, in entry [2] of 'y'");
  EXPECT_REFUSED(call({1, 1, nan}, {0, 0, 0}), "already holds a NaN, in entry [2] of 'x'");
  EXPECT_REFUSED(call({1, 1, 1}, {nan, 0, 0}), "already holds a NaN, in entry [0] of 'y'");
}

TEST_P(CheckNan, GivesTheResultsIfAllIsWell) {
  const Kernel kernel = compile("kernel k(in x: f64[N], out y: f64[N]) { y = 1 / x }").kernel();
  const Array y = check_nan(kernel, {{"x", array({0, 2})}}, device.stream());
  EXPECT_EQ(y.to_vector<double>(), (Doubles{inf, 0.5}));
}

RICCI_TEST_ON(CheckNan, all_devices());

}  // namespace
}  // namespace ricci::test
