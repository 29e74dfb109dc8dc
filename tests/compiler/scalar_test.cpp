// Every scalar operation, on every pair of awkward values.
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "devices.hpp"
#include "example.hpp"

namespace ricci::test {
namespace {

using Texts = std::vector<std::string>;

// The conversion to each type saturates, so these hold the limits of all of them.
const Doubles awkward{0,      -0.0,   1,       -1,     2,      -7,       7,         0.5,     -0.5,
                      1.5,    2.5,    0.3,     -20.25, 1e-310, 1e-40,    0x1p31,    -0x1p31, 0x1p31 - 1,
                      0x1p32, 0x1p63, -0x1p63, 0x1p64, -1e300, INFINITY, -INFINITY, NAN};

struct Formulas {
  Type operands;
  Type result;
  Texts texts;  ///< in a and b
};

// Output y<k> has a row for each formula of group k, and a column for each pair of values.
Example example_for(const std::vector<Formulas>& groups) {
  Texts parameters;
  std::string body;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const auto& [operands, result, texts] = groups[k];
    parameters.push_back(fmt::format("in a{0}: {1}[N], in b{0}: {1}[N], out y{0}: {2}[{3},N]", k,
                                     name_of(operands), name_of(result), texts.size()));
    body += fmt::format("a, b = a{0}, b{0}\ny{0} = [{1}]\n", k, fmt::join(texts, ", "));
  }
  const std::size_t count = awkward.size();
  Example example = example_of(fmt::format("kernel table({}) {{\n{}}}", fmt::join(parameters, ", "), body),
                               {{"N", count * count}});
  for (Data& data : example.arguments)
    for (std::size_t i = 0; i < data.entries.size(); ++i)
      data.entries[i] = awkward[data.name[0] == 'a' ? i / count : i % count];
  return example;
}

constexpr std::array all_types{Type::Bool, Type::I32, Type::I64, Type::U32, Type::U64, Type::F32, Type::F64};

using Scalars = DeviceTest;
RICCI_TEST_ON(Scalars, compiled_devices());

TEST_P(Scalars, ArithmeticIsExact) {
  std::vector<Formulas> groups;
  for (const Type type : std::span(all_types).subspan(1)) {
    Texts texts{"a + b", "a - b", "a * b", "-a", "abs(a)", "a % b", "a % 7", "min(a, b)", "max(a, b)"};
    if (is_float(type))
      texts.insert(texts.end(), {"a / b", "fma(a, b, a)", "sqrt(a)", "floor(a)", "ceil(a)", "trunc(a)",
                                 "rint(a)", "copysign(1, where(isnan(a), 1, a))", "fmod(a, b)"});
    groups.push_back({type, type, texts});
    groups.push_back({type, Type::Bool, {"a < b", "a >= b", "a == b", "a != b", "not (a > b)", "a + 1 > a"}});
  }
  EXPECT_TRUE(matches_reference(example_for(groups), device));
}

TEST_P(Scalars, CastsSaturate) {
  std::vector<Formulas> groups;
  for (const Type to : all_types)
    for (const Type from : all_types)
      if (from != to) groups.push_back({from, to, {fmt::format("{}(a)", name_of(to))}});
  EXPECT_TRUE(matches_reference(example_for(groups), device));
}

TEST_P(Scalars, SubscriptsFloorAndSurviveAnyDivisor) {
  Example example = example_of(R"(
    kernel divide(in a: i64[N], in b: i64[N], in x: f64[101], out y: f64[N]) { y[i] = x[a[i] / b[i] % 101] })",
                               {{"N", 8}});
  example["a"].entries = {7, -7, 7, -7, 7, -0x1p63, -0x1p63, 0};
  example["b"].entries = {2, 2, -2, -2, 0, -1, 0, -1};
  std::iota(example["x"].entries.begin(), example["x"].entries.end(), 0);
  EXPECT_EQ(run(example, device).back().to_vector<double>(), (Doubles{3, 97, 97, 3, 0, 11, 0, 0}));
}

template <class T>
void expect_library_functions(Device device) {
  Texts calls{"pow(a, b)", "atan2(a, b)", "hypot(a, b)"};
  for (int op = static_cast<int>(Op::Cbrt); op <= static_cast<int>(Op::Erfc); ++op)
    calls.push_back(fmt::format("{}(a)", name_of(static_cast<Op>(op))));
  const Example example = example_for({{type_of<T>, type_of<T>, calls}});
  const auto expected = run(example, Device("reference")).back().template to_vector<T>();
  const auto actual = run(example, device).back().template to_vector<T>();
  // Host devices share the reference's library. CUDA documents errors of up to 5 ulp, and the C library's
  // adds to that.
  const T ulps = device.is_host() ? 0 : 8;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const T ulp = std::max(std::abs(expected[i]) * std::numeric_limits<T>::epsilon(),
                           std::numeric_limits<T>::denorm_min());
    const bool agrees = std::isnan(expected[i])   ? std::isnan(actual[i])
                        : std::isinf(expected[i]) ? actual[i] == expected[i]
                                                  : std::abs(actual[i] - expected[i]) <= ulps * ulp;
    ASSERT_TRUE(agrees) << calls[i / (expected.size() / calls.size())] << " gives " << actual[i] << ", not "
                        << expected[i];
  }
}

TEST_P(Scalars, LibraryFunctionsAgreeInBothPrecisions) {
  expect_library_functions<double>(device);
  expect_library_functions<float>(device);
}

}  // namespace
}  // namespace ricci::test
