// What waits for what on a GPU, on a driver that punishes any missing dependence.
#include "lazy_gpu.hpp"
#include "random_tasks.hpp"
#include "runtime/gpu.hpp"
#include "runtime/handwritten.hpp"
#include "support.hpp"

namespace ricci::runtime {
namespace {

using Doubles = std::vector<double>;
using test::lazy_gpu::state;

class Order : public testing::Test {
 protected:
  static Kernel scaling() {
    std::vector<Operand> operands = x_a_y;
    operands.push_back({Operand::Kind::Status});
    return handwritten({.contract = {.checks = {"x[i] is out of range: it is"}},
                        .launches = {{.function = "scale", .operands = operands, .blocks = size_n}}});
  }
  static Device open(int index, bool has_graphs) {
    static GpuDriver without_graphs = test::lazy_gpu::driver;
    without_graphs.graphs = nullptr;
    // Like all backends, they last to the end.
    static auto& backends = *new std::vector<std::unique_ptr<Backend>>;
    return Device(
        *backends.emplace_back(open_gpu(has_graphs ? test::lazy_gpu::driver : without_graphs, index)));
  }
  Array upload(const Doubles& values) const { return {gpu, View(values)}; }
  void record(const View& x, double a, const View& y) const {
    scale({{"x", x}, {"a", a}, {"y", y}}, graph.stream(gpu));
  }

  const Device gpu = open(0, true);
  const Kernel scale = scaling();
  const TaskGraph graph;
};

TEST_F(Order, RandomGraphsGiveWhatTheirTasksWouldInOrder) {
  const Device second = open(1, true), plain = open(0, false);
  const std::vector<std::vector<Space>> choices{
      {gpu}, {gpu, gpu}, {gpu, second}, {plain, plain}, {gpu, plain}};
  for (const auto seed : test::seeds(40))
    for (const std::vector<Space>& spaces : choices)
      test::RandomTasks(scale, spaces, seed % 2 == 0, seed).check();
}

TEST_F(Order, AGraphOnOneGpuIsOneLaunchThatNothingWaitsFor) {
  const Array x = upload({1}), y = mirror(x);
  // This byte holds the top of the exponent.
  const View is_not_zero = View(static_cast<char*>(x.data()) + 7, Type::Bool, {}).on(gpu);
  const Array turns = graph.repeat_while(is_not_zero, 100, [&] { record(x, 0x1p-300, x); });
  deep_copy(y, x, graph.stream(gpu));
  *y.data<double>() = 7;
  const int launches = state.launches, waits = state.waits;
  graph.run();
  EXPECT_EQ(state.launches, launches + 1);
  EXPECT_EQ(state.waits, waits);
  EXPECT_EQ(turns.to_vector<i64>()[0], 4);
  EXPECT_EQ(*y.data<double>(), 0);
}

TEST_F(Order, TheDriversGraphsCanBeSwitchedOff) {
  const test::ScopedVariable setting("RICCI_GRAPHS", "off");
  const int launches = state.launches;
  test::RandomTasks(scale, {gpu}, false, 1).check();
  EXPECT_EQ(state.launches, launches);
}

TEST_F(Order, AHostTaskOverlapsTheWorkThatItDoesNotNeed) {
  const Array halo = upload({1}), inside = upload({1});
  const Array pinned = mirror(halo);
  record(inside, 5, inside);
  record(halo, 2, halo);
  deep_copy(pinned, halo, graph.stream(gpu));
  const int launches = state.launches;
  graph.host_task("exchange", {{}, {pinned}}, [&] {
    EXPECT_EQ(state.launches, launches + 2);
    EXPECT_EQ(*inside.data<double>(), 1);
    *pinned.data<double>() += 1;
  });
  deep_copy(halo, pinned, graph.stream(gpu));
  graph.run();
  EXPECT_EQ(halo.to_vector<double>(), Doubles{3});
  EXPECT_EQ(inside.to_vector<double>(), Doubles{5});
}

TEST_F(Order, TasksThatFollowEachOtherShareOnePreparedCall) {
  const Array x = upload({1}), y = upload({1});
  const std::size_t before = state.memory.size();
  for (int step = 0; step < 10; ++step)
    for (const View& array : {x, y}) record(array, 2, array);
  // Each prepared call has a status word.
  EXPECT_EQ(state.memory.size(), before + 2);
  graph.run();
  EXPECT_EQ(x.to_vector<double>(), Doubles{1024});
}

TEST_F(Order, EachRunsFailureIsReportedByTheStreamThatRanIt) {
  const Array x = upload({1});
  record(x, -1, x);
  for (const Stream& stream : {gpu.stream(), Stream(gpu), gpu.stream()}) {
    graph.run(stream);
    EXPECT_REFUSED(stream.wait(), "kernel k: x[i] is out of range: it is 5");
    EXPECT_NO_THROW(stream.wait());
  }
}

TEST_F(Order, TheGpuTimesEachTurnOfALoop) {
  const Array x = upload({1});
  graph.repeat_while(Array::full(gpu, Type::Bool, {}, 1), 3, [&] { record(x, 2, x); });
  const Timeline timeline = graph.profile();
  ASSERT_EQ(timeline.spans.size(), 4U);
  EXPECT_EQ(timeline.spans[0].name, "loop");
  EXPECT_NEAR(timeline.spans[0].seconds, 7e-6, 1e-12);
  EXPECT_NEAR(timeline.spans[3].start, 5e-6, 1e-12);
}

TEST_F(Order, BlocksWaitForTheirBuffers) {
  for (const bool is_pinned : {true, false}) {
    const Space space = is_pinned ? Space::pinned(gpu) : Device::host();
    const Array x = allocate(space, Type::F64, {23}), y = mirror(x, space);
    std::iota(x.data<double>(), x.data<double>() + 23, 1.0);
    for_each_block(gpu, {{x}, {y}, 3}, [&](const Block& block) {
      scale({{"x", block.in[0]}, {"a", 2.0}, {"y", block.out[0]}}, block.stream);
    });
    for (int i = 0; i < 23; ++i) EXPECT_EQ(y.data<double>()[i], 2 * (i + 1));
  }
}

TEST_F(Order, OneStreamCanFollowAnother) {
  const Array x = upload({1});
  const Stream first(gpu), second(gpu);
  scale({{"x", x}, {"a", 2.0}, {"y", x}}, first);
  order_after(second, first);
  EXPECT_EQ(*x.data<double>(), 1);
  second.wait();
  EXPECT_EQ(*x.data<double>(), 2);
}

}  // namespace
}  // namespace ricci::runtime
