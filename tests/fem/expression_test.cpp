#include "devices.hpp"
#include "fem/common.hpp"

namespace ricci::fem {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

using Expressions = test::DeviceTest;

TEST_P(Expressions, GiveWhatCxxDoes) {
  const Values xyz = random_values(3 * 10, 1), normal = random_values(3 * 10, 2);
  Values expected(2 * 10);
  for (int p = 0; p < 10; ++p) {
    expected[p] = std::sin(xyz[p]) * xyz[10 + p] + 0.5;
    expected[10 + p] = xyz[20 + p] > 0 ? normal[p] : 2 * normal[10 + p] - normal[20 + p];
  }
  const Array values = Expression("[sin(x)*y + 1/2,\r\n\twhere(z > 0, nx, dot([2, -1], [ny, nz]))]")(
      Array(device, View(xyz, {3, 2, 5})), Array(device, View(normal, {3, 2, 5})));
  EXPECT_EQ(values.shape(), Shape({2, 2, 5}));
  EXPECT_THAT(values.to_vector<double>(), close_to(expected, 1e-15));
  EXPECT_THAT(Expression("[1, 2]")(Array::zeros(device, Type::F64, {3, 2})).to_vector<double>(),
              ElementsAre(1, 1, 2, 2));
}

RICCI_TEST_ON(Expressions, test::all_devices());

TEST(Expression, KnowsWhetherItIsConstant) {
  EXPECT_EQ(Expression("exp(0) + max(1, 2)").constant(), Values{3});
  EXPECT_FALSE(Expression("0*z").constant());
  for (const double number : {-0.1, 5e-324, 1e15, 123456789012345678901.0, 1.7e308})
    EXPECT_EQ(Expression(number).constant(), Values{number});
}

TEST(Expression, IsExactlyOneAndItsErrorsNameTheColumn) {
  for (const auto& [text, report] : std::vector<std::pair<std::string, std::string>>{
           {"1 + sinn(x)", "5: error: unknown name 'sinn'; did you mean 'sin'?\n1 + sinn(x)\n    ^"},
           {"x +", "4: error: the expression ends too soon"},
           {" ", "1: error: the expression is empty"},
           {"x\ny", "3: error: expected an operator, found 'y'"},
           {"x, y", "2: error: expected an operator"},
           {"x^2", "2: error: there is no operator '^'"},
           {"1) + (2", "2: error: this ')' closes no '('"},
           {"1))\nfn f() = ((2", "2: error: this ')' closes no '('"},
           {"(1 # (\n))", "4: error: this character has no place"},
           {"1; x", "2: error: this character has no place"},
           {std::string("1\0", 2), "2: error: this character has no place"},
           {"2 * sin(x", "8: error: this '(' is never closed"},
           {"1 + at[0,0]", "5: error: unknown name 'at'"},
           {"1 + det(x)", "5: error:"},
           {"[[1, 2], [3, 4]]", "1: error: this must be a number, or one list"},
           {"1/0", "1: error: this is not a finite number"}})
    EXPECT_THAT(test::error_of([&, &text = text] { Expression(text, "--source"); }),
                StartsWith("--source, column " + report));

  const Array ones = Array::full(Device("reference"), Type::F64, {3, 1}, 1);
  EXPECT_REFUSED(Expression("[1, 2][i32(5*x)]", "f")(ones), "f, column 8: error: subscript");
  EXPECT_REFUSED(Expression("nx", "f")(ones), "f uses nx, ny or nz, but only a boundary has a normal");
  EXPECT_REFUSED(Expression("x")(ones[0]), "points must be f64[3,...], not f64[1]");
}

}  // namespace
}  // namespace ricci::fem
