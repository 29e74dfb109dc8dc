#include <thread>

#include "api/options.hpp"
#include "fixture.hpp"
#include "runtime/binding.hpp"

namespace ricci::test {
namespace {

using Calls = KernelTest;
RICCI_TEST_ON(Calls, all_devices());

TEST_P(Calls, ReturnTheOutputsThatWereNotSupplied) {
  const Array v = array({1, 2, 3, 4, 5, 6}).reshape({3, 2});
  const Results results = kernel("norm").dump({"squares"})({{"v", v}});
  EXPECT_EQ(results.begin()->name, "s");
  EXPECT_EQ(results["s"].device(), device);
  EXPECT_EQ(values(results["s"]), (Doubles{35, 56}));
  EXPECT_EQ(values(results["total"]), Doubles{91});
  EXPECT_EQ(values(results["squares"]), (Doubles{1, 4, 9, 16, 25, 36}));
  EXPECT_REFUSED(results["v"], "no array named 'v'");

  const Array s = array({0, 0});
  EXPECT_EQ(values(kernel("norm")({{"s", s}, {"v", v}})), Doubles{91});
  EXPECT_EQ(values(s), (Doubles{35, 56}));
}

TEST_P(Calls, SeeNewNumbersPointersAndSizesEachTime) {
  const Kernel axpy = kernel("axpy");
  EXPECT_EQ(values(axpy({{"a", 2.0}, {"x", array({1, 2})}, {"b", 0.5}})), (Doubles{2.5, 4.5}));
  EXPECT_EQ(values(axpy({{"a", 3.0}, {"x", array({5, 6})}, {"b", 1.5}})), (Doubles{16.5, 19.5}));
  EXPECT_EQ(values(axpy({{"a", 3.0}, {"x", array({1, 2, 3})}, {"b", 0.0}})), (Doubles{3, 6, 9}));
  EXPECT_EQ(values(axpy({{"a", 3.0}, {"x", array({})}, {"b", 0.0}})), Doubles{});
  EXPECT_EQ(values(axpy({{"a", array({4}).reshape({})}, {"x", array({1, 2})}, {"b", 0}})), (Doubles{4, 8}));
  for (const int count : {2, 3}) {
    const Array y = axpy({{"a", 2}, {"x", 3}, {"b", 1}, {"N", count}, {"T", Type::F32}}, device.stream());
    EXPECT_EQ(y.to_vector<float>(), std::vector<float>(count, 7));
  }
}

TEST_P(Calls, ANumberMayStandForAnEmptyArray) {
  const Kernel total = compile("kernel k(in x: f64[N], out y: f64) { y = sum(i, sqrt(x[i])) }").kernel();
  EXPECT_EQ(values(total({{"x", 4}, {"N", 0}}, device.stream())), Doubles{0});
  EXPECT_EQ(values(total({{"x", 4}, {"N", 3}}, device.stream())), Doubles{6});
}

TEST_P(Calls, EachSeesItsOwnNumbersOnAnyThreadAndStream) {
  constexpr int threads = 4, calls = 50;
  const Kernel axpy = kernel("axpy");
  const Array y = Array::zeros(device, Type::F64, {threads, calls, 2});
  const std::array streams{device.stream(), Stream(device), Stream(device)};
  std::vector<std::thread> callers;
  callers.reserve(threads);
  for (int thread = 0; thread < threads; ++thread)
    callers.emplace_back([&, thread] {
      for (int call = 0; call < calls; ++call)
        axpy({{"a", 1000}, {"x", thread}, {"b", call}, {"y", y[thread][call]}}, streams[call % 3]);
    });
  for (std::thread& caller : callers) caller.join();
  for (const Stream& stream : streams) stream.wait();

  Doubles expected;
  for (int thread = 0; thread < threads; ++thread)
    for (int call = 0; call < calls; ++call) expected.insert(expected.end(), 2, 1000 * thread + call);
  EXPECT_EQ(values(y), expected);
}

TEST_P(Calls, BindingCopiesAndOneShotCallsAreNeverStale) {
  Doubles A{2, 3, 4, 5};
  const Array x = array({1, 10}).reshape({1, 2});
  const Kernel bound = kernel("apply").bind({{"A", View(A, {2, 2})}});
  EXPECT_EQ(values(kernel("apply")({{"A", View(A, {2, 2})}, {"x", x}})), (Doubles{32, 54}));
  A[0] = 0;
  EXPECT_EQ(values(kernel("apply")({{"A", View(A, {2, 2})}, {"x", x}})), (Doubles{30, 54}));
  EXPECT_EQ(values(bound({{"x", x}})), (Doubles{32, 54}));
  EXPECT_EQ(values(kernel("apply")({{"A", array(A).reshape({2, 2}).permute({1, 0})}, {"x", x}})),
            (Doubles{40, 53}));
  EXPECT_EQ(values(kernel("apply").bind({{"A", 2}, {"m", 2}})({{"x", x}})), (Doubles{22, 22}));
}

TEST_P(Calls, RebindingTheSameStructureCompilesNothing) {
  const Array x = array({1, 10}).reshape({1, 2});
  const auto apply = [&](Doubles A) {
    return values(kernel("apply").bind({{"A", View(A, {2, 2})}})({{"x", x}}));
  };
  const runtime::KernelSource& source = *kernel("apply").binding().source();
  EXPECT_EQ(apply({2, 3, 4, 0}), (Doubles{32, 4}));
  const std::size_t compiled = source.executable_count();
  EXPECT_EQ(apply({5, 6, 7, 0}), (Doubles{65, 7}));
  EXPECT_EQ(source.executable_count(), compiled);
}

TEST_P(Calls, FixedIndicesAreCheckedBeforeAnythingIsWritten) {
  const Kernel assemble = kernel("assemble").bind({{"node", View(Ints{3, 1, 3}).one_based()}});
  const Array local = array({1, 2, 4}), total = array({10, 20, 30});
  for (int call = 0; call < 2; ++call) assemble({{"local", local}, {"total", total}});
  EXPECT_REFUSED(assemble({{"local", local}, {"total", total.slice(0, 0, 2)}}),
                 "node[0] is 3 counting from 1");
  EXPECT_EQ(values(total), (Doubles{14, 20, 40}));
  EXPECT_EQ(values(assemble({{"local", local}, {"total", 1}, {"N", 4}})), (Doubles{3, 1, 6, 1}));
  EXPECT_REFUSED(kernel("place").bind({{"at", indices({4, 1, 4})}}), "unique, but at[0] is 4 and at[2] is 4");
  EXPECT_REFUSED(kernel("third")({{"x", array({1, 2})}}), "N = 2");
}

TEST_P(Calls, BorrowedIndicesAreReportedOnceByName) {
  const Stream stream(device);
  const Array x = array({5, 6}), y = array({0, 0});
  const auto gather = [&](const Array& at) {
    kernel("gather")({{"x", x}, {"at", at}, {"y", y}}, stream);
    stream.wait();
  };
  const std::string message = error_of([&] { gather(indices({1, -7})); });
  EXPECT_TRUE(contains(message, "at[i]"));
  EXPECT_TRUE(contains(message, "it is -7"));
  gather(indices({1, 0}));
  EXPECT_EQ(values(y), (Doubles{6, 5}));
}

TEST_P(Calls, HandlesOutliveTheirModuleAndStream) {
  Kernel twice;
  Array y;
  {
    const Module module = api::with_options(
        compile("kernel twice(in x: f64[N], out y: f64[N]) { y = 2 * x }"), {.scramble = 1});
    const Stream stream(device);
    twice = module.kernel();
    stream.time([&] { y = twice({{"x", array({1, 2})}}, stream); });
  }
  EXPECT_EQ(values(twice({{"x", y}})), (Doubles{4, 8}));
  static std::vector<std::pair<Kernel, Array>> until_exit;
  until_exit.emplace_back(twice, y);
}

TEST(Arguments, SizesAreSolvedFromExpressions) {
  const auto shape = [](const Array& array) { return to_string(array.shape()); };
  const Stream stream = Device("reference").stream();
  const Doubles two(2), fifteen(15);
  EXPECT_EQ(shape(kernel("differences")({{"x", View(fifteen)}}, stream)), "[14]");
  EXPECT_EQ(shape(kernel("triangle")({{"x", View(fifteen)}, {"z", View(two)}}, stream)), "[5]");
  EXPECT_EQ(shape(kernel("halves")({{"x", View(two)}, {"step", 1}, {"n", 5}}, stream)), "[5]");
  EXPECT_REFUSED(kernel("halves")({{"x", View(two)}, {"step", 1}}), "do not decide the size 'n'");
  EXPECT_REFUSED(kernel("triangle")({{"x", View(two)}, {"z", 0}}), "'x' is f64[2], but is declared");
}

TEST(Arguments, MistakesAreNamed) {
  const Doubles two(2), three(3);
  const std::vector<float> floats(2);
  const Kernel axpy = kernel("axpy");
  const View x(two);
  EXPECT_REFUSED(axpy({{"a", 1}, {"x", x}, {"b", View(three)}}),
                 "kernel axpy: 'b' is f64[3], but is declared T[N]; axis 0 should have extent 2; N = 2 from "
                 "'x', which is f64[2]");
  EXPECT_REFUSED(axpy({{"a", 1}, {"x", x}, {"b", View(floats)}}), "T = f64 from 'x'");
  EXPECT_REFUSED(axpy({{"a", 1}, {"x", x}, {"b", x}, {"N", 3}}), "N = 3 was given");
  EXPECT_REFUSED(axpy({{"a", x}, {"x", x}, {"b", x}}), "'a' is f64[2], but is declared T");
  EXPECT_REFUSED(axpy({{"a", 1}, {"x", x}}), "no value is given for 'b'");
  EXPECT_REFUSED(axpy({{"x", x}, {"x", x}}), "'x' is given twice");
  EXPECT_REFUSED(axpy({{"z", x}}), "nothing is named 'z'; the names are a, x, b, y, N, T");
  EXPECT_REFUSED(axpy({{"N", -1}}), "cannot be -1");
  EXPECT_REFUSED(axpy({{"N", 2.5}}), "cannot hold 2.5");
  EXPECT_REFUSED(axpy({{"T", 8}}), "takes a type");
  EXPECT_REFUSED(axpy({{"y", 0}}), "'y' is an output");
  EXPECT_REFUSED(axpy.bind({{"x", x}}), "cannot be bound");
  EXPECT_REFUSED(axpy({{"a", 1}, {"x", x.on(Device("cpu"))}, {"b", x.on(Device("sim"))}}),
                 "'b' is on sim:32, but 'x' is on cpu");
  EXPECT_REFUSED(kernel("halves")({{"x", x}, {"n", 4}, {"step", 1L << 31}}, Device("reference").stream()),
                 "'step' is i32, which cannot hold 2147483648");
  EXPECT_REFUSED(kernel("apply").bind({{"A", x.slice(0, 0, 1).broadcast({2000, 2000})}}), "declare it fixed");
  EXPECT_REFUSED(kernel("absent"), "no kernel is named 'absent'");
  EXPECT_REFUSED(Kernel()(), "empty");
}

TEST(Emit, NeedsNoDeviceAndNoArrays) {
  const Kernel laplace = standard("helmholtz").kernel("laplace_stored");
  EXPECT_TRUE(contains(laplace.emit({{"n", 4}}, "cuda:sm_80"), "__global__"));
  EXPECT_NE(laplace.emit({{"n", 4}}, "cpu:neon"), laplace.emit({{"n", 4}, {"T", Type::F32}}, "cpu:neon"));
  EXPECT_REFUSED(laplace.emit({}, "cpu"), "the size 'n'");
}

}  // namespace
}  // namespace ricci::test
