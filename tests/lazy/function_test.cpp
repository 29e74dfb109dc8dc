#include <gmock/gmock.h>

#include "allocations.hpp"
#include "devices.hpp"
#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Functions : public test::DeviceTest {
 protected:
  Array filled(double value, std::int64_t count = 300, Type type = Type::F64) const {
    return Array::full(device, type, {count}, value);
  }
};

TEST_P(Functions, AreTracedOnceForEachSignature) {
  int traces = 0;
  const Function step = compile([&](const Lazy& x, const Lazy& dt) { return ++traces, x + 0.5 * dt * x; });
  const Array x = filled(4);
  for (const double dt : {1.0, 2.0}) step({x, dt}, {x});
  EXPECT_THAT(x.to_vector<double>(), Each(12));
  EXPECT_EQ(traces, 1);
  EXPECT_THAT(step({filled(2, 300, Type::F32), 1.0})[0].to_vector<float>(), Each(3));
  EXPECT_EQ(traces, 2);
  EXPECT_REFUSED(step({x}), "takes 2 arguments, but got 1");
}

TEST_P(Functions, ReadCapturedArraysAfreshAndConstantsOnce) {
  const Array shift = filled(1);
  const Lazy first = constant(shift);
  const Function both = compile([&](const Lazy& x) { return std::vector{x + shift, sum(x + first)}; });
  both({filled(0)});
  filled(5).copy_to(shift);
  const Arrays results = both({filled(1)});
  EXPECT_THAT(results[0].to_vector<double>(), Each(6));
  EXPECT_THAT(results[1].to_vector<double>(), ElementsAre(600));
}

RICCI_TEST_ON(Functions, test::all_devices());

TEST(Function, ARepeatedCallAllocatesNothing) {
  const Function twice = compile([](const Lazy& x, const Lazy& a) { return a * x; });
  const Array x = Array::full(Device("cpu"), Type::F64, {10}, 1);
  twice({x, 2.0}, {x});
  EXPECT_EQ(test::allocations_of([&] { twice({x, 3.0}, {x}); }), 0);
  EXPECT_THAT(x.to_vector<double>(), Each(6));
}

TEST(Function, AnArgumentHasNoValueWhileItIsTraced) {
  const Function peek = compile([](const Lazy& x) { return Lazy(evaluate(x + 1)); });
  EXPECT_REFUSED(peek({1.0}), "has no value here");
}

/// The launches that compute `function` of a field with 1000 elements, and the bytes that pass between them.
Explanation plan_of(const Function& function) {
  return explain(function.trace({View(nullptr, Type::F64, {1000, 12})}).kernel, {}, "sim");
}

TEST(Fusion, FinishesAChainThatShrinksBeforeTheCut) {
  const Lazy wide = constant(Array::full(Device("cpu"), Type::F64, {40, 12}, 2));
  const Explanation plan = plan_of(compile([&](const Lazy& u) {
    const Lazy fine = einsum("ij,ej->ei", wide, u);
    return einsum("ji,ej->ei", wide, fine) + roll(sum(fine, Shape{1}), 1, 0)[{ellipsis, new_axis}];
  }));
  EXPECT_EQ(plan.launches.size(), 2);
  EXPECT_LE(plan.memory_bytes, 8 * (1000 * (12 + 12 + 12 + 1) + 40 * 12));
}

TEST(Fusion, FindsTheAxisOfFewElementsAndSharesTheirKernel) {
  const Lazy matrix = constant(Array::full(Device("cpu"), Type::F64, {40, 40}, 2));
  const Function step = compile([&](const Lazy& u) {
    const Lazy gathered = u.reshape({5, -1})[{ellipsis, arange(u[0].size())}].reshape(u.shape());
    return einsum("ij,cej->cei", matrix, gathered * roll(u, 1, 1)[0]) + sum(u, Shape{0});
  });
  const Array field = Array::zeros(Device("sim"), Type::F64, {5, 257, 40});
  const auto trace = [&](std::int64_t count) { return step.trace({field.slice(1, 0, count)}); };
  for (const std::int64_t count : {10, 20, 48, 256}) EXPECT_EQ(trace(count).source, trace(200).source);
  const Function::Call few = trace(200);
  EXPECT_EQ(explain(few.kernel, few.arguments, "sim").launches.size(), 1);
  for (const std::int64_t count : {8, 40, 257}) EXPECT_THAT(trace(count).source, Not(HasSubstr("E")));
}

TEST(Fusion, ComputesACheapOperandAgainRatherThanStoreIt) {
  const Lazy wide = constant(Array::full(Device("cpu"), Type::F64, {12, 12}, 2));
  const Explanation plan = plan_of(compile([&](const Lazy& u) {
    const Lazy square = u * u, total = sum(einsum("ij,ej->ei", wide, square), Shape{1});
    return einsum("ij,ej->ei", wide, square * roll(total, 1, 0)[{ellipsis, new_axis}]) + square;
  }));
  EXPECT_EQ(plan.launches.size(), 2);
  EXPECT_LE(plan.memory_bytes, 8 * (1000 * (12 + 12 + 1) + 12 * 12));
}

}  // namespace
}  // namespace ricci
