#include <cmath>
#include <nlohmann/json.hpp>

#include "devices.hpp"
#include "random_tasks.hpp"
#include "ricci/fem/fem.hpp"
#include "ricci/parallel.hpp"
#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci {
namespace {

using Doubles = std::vector<double>;
using std::int64_t;

Kernel kernel(std::string_view name) {
  static const Module module = compile(R"(
    kernel scale(in x: f64[N], in a: f64, out y: f64[N]) { y = a * x }
    kernel add(in x: f64[N], inout y: f64[N]) { y += x }
    kernel pick(in x: f64[N], in at: i32[M], out y: f64[M]) { y[i] = x[at[i]] }
    kernel spread(in x: f64[M], fixed to: i32[M], inout y: f64[N]) { y[to[i]] += x[i] }
    kernel halve(inout x: f64[N], in limit: f64, out goes_on: bool) {
      x = x / 2
      goes_on = sum(i, x[i]) > limit
    })");
  return module.kernel(name);
}

class Graphs : public test::DeviceTest {
 protected:
  Array upload(const Doubles& values) const { return {device, View(values)}; }
  Array flag(bool value) const { return Array::full(device, Type::Bool, {}, value); }
  void scale(const View& x, double a, const View& y) const {
    scaling({{"x", x}, {"a", a}, {"y", y}}, stream);
  }

  const Kernel scaling = kernel("scale");
  const TaskGraph graph;
  const Stream stream = graph.stream(device);
};
RICCI_TEST_ON(Graphs, test::all_devices());

TEST_P(Graphs, NothingRunsUntilTheGraphDoes) {
  const Array x = upload({1, 2});
  graph.run();
  scale(x, 2, x);
  EXPECT_EQ(x.to_vector<double>(), (Doubles{1, 2}));
  graph.run();
  scale(x, 3, x);
  graph.run(Stream(device));
  EXPECT_EQ(x.to_vector<double>(), (Doubles{12, 24}));
}

TEST_P(Graphs, DependencesFollowFromTheEntriesThatTasksTouch) {
  const Array x = upload({1, 2, 3, 4}), y = upload({0, 0, 0, 0});
  scale(x, 2, y);
  scale(x.slice(0, 0, 4, 2), 3, y.slice(0, 0, 4, 2));
  scale(x.slice(0, 1, 4, 2), 4, y.slice(0, 1, 4, 2));
  scale(y, 5, x);
  std::vector<std::vector<int>> after;
  for (const TaskGraph::Task& task : graph.tasks()) after.push_back(task.after);
  EXPECT_EQ(after, (std::vector<std::vector<int>>{{}, {0}, {0}, {1, 2}}));
  graph.run();
  EXPECT_EQ(x.to_vector<double>(), (Doubles{15, 40, 45, 80}));
}

TEST_P(Graphs, RandomOnesGiveWhatTheirTasksWouldInOrder) {
  for (const auto seed : test::seeds(8)) {
    test::RandomTasks(scaling, {device, device}, seed % 2 == 0, seed).check();
    test::RandomTasks(scaling, {device, Space::pinned(device)}, seed % 2 == 0, seed).check();
  }
}

TEST_P(Graphs, NumbersAreRecordedAndArraysAreReadAtEachRun) {
  const Array total = upload({0, 0}), step = Array::zeros(device, Type::F64, {});
  const Kernel add = kernel("add");
  for (const double uniform : {1.0, 10.0, 10.0}) add({{"x", uniform}, {"y", total}}, stream);
  const Array scaled = scaling({{"x", total}, {"a", step}}, stream);
  const Array fresh = add({{"x", scaled}, {"y", 0.5}}, stream);
  for (double value : {2.0, 3.0}) {
    deep_copy(step, View(&value, {}), device.stream());
    graph.run();
  }
  EXPECT_EQ(fresh.to_vector<double>(), (Doubles{126.5, 126.5}));
}

TEST_P(Graphs, ArraysAndKernelsLiveAsLongAsTheGraph) {
  const Array y = upload({0, 0});
  const std::vector<int> to{1, 1, 0};
  kernel("spread")({{"x", upload({9, 1, 2, 4}).slice(0, 1, 4)}, {"to", View(to)}, {"y", y}}, stream);
  release_unused_memory(device);
  const Array usurper = upload({-1, -1, -1, -1});
  graph.run();
  graph.run();
  EXPECT_EQ(y.to_vector<double>(), (Doubles{8, 6}));
}

TEST_P(Graphs, EinsumsFunctionsAndParallelLoopsAreRecorded) {
  const TypedView<double> x(device, {4}), total(device, {});
  parallel_for(Range(4).on(stream), [=](Index i) { x(i) += i; });
  const Array outer = einsum("i,j->ij", {x, x}, stream);
  const Array rows = compile([](const Lazy& m) { return sum(m + 1.0, Shape{1}); })({outer}, stream);
  const TypedView<double> sums = rows;
  parallel_reduce(
      Range(4).on(stream), [=](Index i, Traced<double>& partial) { partial += sums(i); }, total);
  graph.run();
  graph.run();
  EXPECT_EQ(total.to_vector<double>(), Doubles{12 * 12 + 16});
}

TEST_P(Graphs, AnOperatorOnAMeshIsRecorded) {
  const fem::Helmholtz helmholtz(fem::Geometry(node_coordinates(fem::box({2, 1, 1}), 1)), device, 0.5, 2.0);
  Doubles values(16);
  std::iota(values.begin(), values.end(), 1);
  const Array u(device, View(values, {2, 2, 2, 2})), called = mirror(u, device), recorded = mirror(u, device);
  helmholtz.apply(u, called);
  helmholtz.apply(u, recorded, stream);
  graph.run();
  EXPECT_EQ(recorded.to_vector<double>(), called.to_vector<double>());
}

TEST_P(Graphs, AResultForTheHostCannotBeRecorded) {
  double total = 0;
  EXPECT_REFUSED(parallel_reduce(
                     Range(4).on(stream), [](Index i, Traced<double>& partial) { partial += i; }, total),
                 "leave results in arrays");
  EXPECT_TRUE(graph.tasks().empty());
}

TEST_P(Graphs, ALargeProductIsRecordedInALoop) {
  const int64_t n = device.is_host() || device.target() == "opencl" ? 8 : 1024;
  const Array a = Array::full(device, Type::F64, {n, n}, 2), b = Array::full(device, Type::F64, {n, n}, 1);
  graph.repeat_while(flag(true), 2, [&] { deep_copy(b, einsum("ij,jk->ik", {a, b}, stream), stream); });
  graph.run();
  EXPECT_EQ(b.to_vector<double>(), Doubles(n * n, 4.0 * n * n));
}

TEST_P(Graphs, ALoopRunsWhileItsConditionHolds) {
  const Array x = upload({48, 16}), goes_on = flag(true);
  const Array turns = graph.repeat_while(goes_on, 10, [&] {
    kernel("halve")({{"x", x}, {"limit", 1.5}, {"goes_on", goes_on}}, stream);
  });
  const auto run = [&] { return graph.run(), turns.to_vector<int64_t>()[0]; };
  EXPECT_EQ(run(), 6);
  EXPECT_EQ(x.to_vector<double>(), (Doubles{0.75, 0.25}));
  EXPECT_EQ(run(), 0);
  upload({1e9, 0}).copy_to(x);
  flag(true).copy_to(goes_on);
  EXPECT_EQ(run(), 10);
}

TEST_P(Graphs, OneGraphMayBeRecordedInAnother) {
  const Array x = upload({1});
  scale(x, 2, x);
  const TaskGraph outer;
  outer.repeat_while(flag(true), 3, [&] { graph.run(outer.stream(device)); });
  graph.run(outer.stream(device));
  outer.run();
  EXPECT_EQ(x.to_vector<double>(), Doubles{16});
}

TEST_P(Graphs, ASubscriptOutOfRangeIsReportedForEachRunThatMeetsIt) {
  const std::vector<int> bad{7}, good{1};
  const Array at(device, View(bad));
  const Array y = kernel("pick")({{"x", upload({5, 6})}, {"at", at}}, stream);
  for (int run = 0; run < 2; ++run) EXPECT_REFUSED((graph.run(), device.wait()), "out of range: it is 7");
  View(good).copy_to(at);
  graph.run();
  EXPECT_EQ(y.to_vector<double>(), Doubles{6});
}

TEST_P(Graphs, AnExceptionInAHostTaskEndsThatRunAlone) {
  const Array x = upload({1});
  bool throws = true;
  scale(x, 2, x);
  graph.host_task("check", {{x}}, [&] {
    if (throws) throw Error("diverged");
  });
  scale(x, 5, x);
  EXPECT_REFUSED(graph.run(), "diverged");
  throws = false;
  graph.run();
  EXPECT_EQ(x.to_vector<double>(), Doubles{20});
}

TEST_P(Graphs, MistakesAreRefusedAndRecordNothing) {
  const Array x = upload({1, 2, 3});
  EXPECT_REFUSED(scale(x.slice(0, 0, 2), 1, x.slice(0, 1, 3)), "overlaps");
  EXPECT_REFUSED(deep_copy(x, upload({1}), stream), "cannot copy f64[1] to f64[3]");
  EXPECT_REFUSED(stream.wait(), "only records");
  EXPECT_REFUSED(graph.repeat_while(flag(true), 1, {}), "no body");
  EXPECT_REFUSED(graph.run(stream), "in itself");
  EXPECT_REFUSED(graph.repeat_while(x, 1, [] {}), "must be one bool");
  EXPECT_REFUSED(graph.repeat_while(flag(true), -1, [] {}), "-1 turns");
  EXPECT_REFUSED(graph.repeat_while(flag(true), 1, [&] { scale(x, 2, x), graph.run(); }), "not complete");
  EXPECT_REFUSED(graph.host_task("nothing", {}, {}), "no function");
  EXPECT_REFUSED(order_after(stream, device.stream()), "outside the graph");
  EXPECT_TRUE(graph.tasks().empty());
}

TEST_P(Graphs, ATimelineHasASpanForEachTaskAndTurn) {
  const Array x = upload({1});
  const std::string name = "a \"name\"\n\\";
  graph.repeat_while(flag(true), 2, [&] { scale(x, 2, x); });
  graph.host_task(name, {{x}}, [] {});
  const Timeline timeline = graph.profile();
  EXPECT_EQ(x.to_vector<double>(), Doubles{4});

  std::multiset<std::string> names;
  const auto trace = nlohmann::json::parse(timeline.chrome_trace());
  for (const auto& event : trace["traceEvents"])
    if (event["ph"] == "X") names.insert(event["name"].get<std::string>());
  ASSERT_EQ(names, (std::multiset<std::string>{"loop", "scale", "scale", name}));
  const auto& spans = timeline.spans;
  EXPECT_EQ(spans[1].device, device);
  EXPECT_LE(spans[1].start + spans[1].seconds, spans[2].start + 1e-12);
  EXPECT_LE(spans[2].start + spans[2].seconds, spans[0].seconds + 1e-12);
}

TEST(SeveralDevices, ShareOneGraph) {
  const Device first("sim"), second("sim", {.index = 1});
  for (const auto seed : test::seeds(8))
    test::RandomTasks(kernel("scale"), {first, second}, true, seed).check();

  const Array x = Array::full(first, Type::F64, {2}, 1), y = mirror(x, second);
  EXPECT_REFUSED(kernel("add")({{"x", x}, {"y", y}}), "number 1");
  EXPECT_REFUSED(Device("sim", {.index = 16}), "0 to 15");
  const TaskGraph graph;
  deep_copy(y, kernel("scale")({{"x", x}, {"a", 2}}, graph.stream(first)), graph.stream(second));
  const Array z = kernel("scale")({{"x", y}, {"a", 3}}, graph.stream(second));
  const Timeline timeline = graph.profile();
  EXPECT_EQ(z.to_vector<double>(), (Doubles{6, 6}));
  EXPECT_EQ(z.device(), second);
  EXPECT_EQ(timeline.spans.front().device, first);
  EXPECT_EQ(timeline.spans.back().device, second);
}

}  // namespace
}  // namespace ricci
