// What task graphs, streaming, layouts, the pool and patches cost, on the best device: bench_graphs CASE
#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <map>

#include "ricci/fem/dg.hpp"
#include "ricci/grid/grid.hpp"
#include "ricci/ricci.hpp"
#include "support/fail.hpp"

#ifdef RICCI_HAS_CUPTI
#include <cupti_activity.h>
#endif

namespace {

using namespace ricci;
using i64 = std::int64_t;
using Action = std::function<void()>;

const Device device = Device::best();
const Stream stream(device);

/// The median microseconds of each action by the host's clock, waits included. The actions take turns.
std::vector<double> microseconds(const std::vector<Action>& actions, int batch, int samples = 11) {
  std::vector<std::vector<double>> times(actions.size());
  for (int sample = 0; sample <= samples; ++sample)
    for (std::size_t k = 0; k < actions.size(); ++k) {
      const auto start = std::chrono::steady_clock::now();
      for (int call = 0; call < batch; ++call) actions[k]();
      stream.wait();
      const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
      if (sample > 0) times[k].push_back(time.count() / batch);
    }
  std::vector<double> medians;
  for (std::vector<double>& all : times) {
    std::ranges::sort(all);
    medians.push_back(all[all.size() / 2]);
  }
  return medians;
}

void require_equal(const View& found, const View& expected) {
  if (found.to_vector<double>() != expected.to_vector<double>()) fail("the results differ");
}

/// Prints the durations that the GPU itself reports for the kernels. It slows all later work of the process.
void print_own_time([[maybe_unused]] const Action& action, [[maybe_unused]] double replay) {
#ifdef RICCI_HAS_CUPTI
  if (device.is_host()) return;
  constexpr std::size_t buffer_bytes = 8 << 20;
  constexpr int repeats = 20;
  static std::atomic<i64> nanoseconds, kernels;
  cuptiActivityRegisterCallbacks(
      [](std::uint8_t** buffer, std::size_t* bytes, std::size_t* most) {
        *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes = buffer_bytes));
        *most = 0;
      },
      [](CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) {
        for (CUpti_Activity* record = nullptr;
             cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS; ++kernels) {
          const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
          nanoseconds += static_cast<i64>(kernel->end - kernel->start);
        }
        std::free(buffer);
      });
  if (cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS)
    fail("CUPTI did not start");
  for (int pass = 0; pass < 2; ++pass) {
    nanoseconds = kernels = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) action();
    stream.wait();
    cuptiActivityFlushAll(1);
  }
  const double own = static_cast<double>(nanoseconds) / 1e3 / repeats,
               nodes = static_cast<double>(kernels) / repeats;
  fmt::print("  {} kernels take {:.1f} us of their own, so a replay adds {:.2f} us a node\n", nodes, own,
             (replay - own) / nodes);
#endif
}

/// `work` updates a state in place.
void compare_replay(std::string_view name, const View& initial,
                    const std::function<void(const View&, const Stream&)>& work) {
  const Array called(device, initial), replayed(device, initial);
  const TaskGraph graph;
  work(replayed, graph.stream(device));
  const Action replay = [&] { graph.run(stream); };
  const auto times = microseconds({[&] { work(called, stream); }, replay}, device.is_host() ? 1 : 100);
  require_equal(replayed, called);
  fmt::print("{}: {:.1f} us as calls, {:.1f} us as a graph\n", name, times[0], times[1]);
  std::fflush(stdout);
  print_own_time(replay, times[1]);
}

const Function increment = compile([](const Lazy& x) { return x + 1.0; });

void chain() {
  compare_replay("100 small kernels in a row", Array::zeros(device, Type::F64, {256}),
                 [](const View& x, const Stream& on) {
                   for (int call = 0; call < 100; ++call) increment({x}, {x}, on);
                 });
}

void time_step(const std::string& name) {
  const fem::Discretisation dg(fem::BoxOfTetrahedra{{4, 6, 7}, {true, true, true}}.elements(), 3);
  const Lazy ripple = 0.01 * sin(2 * M_PI * Lazy(dg.coordinates())[0]);
  std::vector<Lazy> fields{1.0 + ripple, ripple, ripple, ripple};
  if (name == "euler") fields.push_back(3.0 + ripple);
  const auto rate = [&](const Lazy& q) { return name == "euler" ? euler(dg, {}, q) : waves(dg, q); };
  const Function step = compile([&](const Lazy& q) { return fem::runge_kutta(rate, q, 1e-4); });
  compare_replay("a step of " + name + " on 1,008 elements of degree 3", evaluate(stack(fields)),
                 [&](const View& q, const Stream& on) { step({q}, {q}, on); });
}

void overlap() {
  const Array rows = Array::zeros(device, Type::F64, {8, 256});
  const TaskGraph graph;
  const Stream recorder = graph.stream(device);
  for (int call = 0; call < 800; ++call) increment({rows[call / 100]}, {rows[call / 100]}, recorder);
  const TaskGraph serial;
  for (int call = 0; call < 800; ++call) increment({rows[0]}, {rows[0]}, serial.stream(device));
  const auto times = microseconds({[&] { graph.run(stream); }, [&] { serial.run(stream); }}, 10);
  fmt::print("800 small kernels: {:.0f} us as 8 independent chains, {:.0f} us as one\n", times[0], times[1]);
}

void loop() {
  constexpr int turns = 1000;
  const Kernel count =
      compile("kernel count(inout x: f64, in limit: f64, out goes_on: bool) {\nx += 1\ngoes_on = x < limit }")
          .kernel();
  const Array x(device, Type::F64, {}), zero = Array::zeros(device, Type::F64, {}),
                                        goes_on(device, Type::Bool, {});
  const Array seen = mirror(goes_on);
  const auto turn = [&](const Stream& on) { count({{"x", x}, {"limit", turns}, {"goes_on", goes_on}}, on); };
  const TaskGraph graph;
  const Stream recorder = graph.stream(device);
  deep_copy(x, zero, recorder);
  turn(recorder);
  graph.repeat_while(goes_on, 2 * turns, [&] { turn(recorder); });
  const Action by_host = [&] {
    deep_copy(x, zero, stream);
    do {
      turn(stream);
      deep_copy(seen, goes_on, stream);
      stream.wait();
    } while (*seen.data<bool>());
  };
  const auto times = microseconds({by_host, [&] { graph.run(stream); }}, 1, 5);
  require_equal(x, Array::full(device, Type::F64, {}, turns));
  fmt::print("a turn of a loop: {:.2f} us if the host tests, {:.2f} us in a graph\n", times[0] / turns,
             times[1] / turns);
}

void streaming() {
  const i64 count = device.is_host() ? 1 << 22 : 1 << 26;
  const Function map = compile([](const Lazy& x) { return sin(x) * exp(x); });
  const Array x(device, Type::F64, {count}), y(device, Type::F64, {count});
  compile([&](const Lazy& scale) { return scale * arange(count); })({1.0 / static_cast<double>(count)}, {x},
                                                                    stream);
  const Stream second(device);
  for (const Space& space : {Space::pinned(device), Space(Device::host())}) {
    const Array in = mirror(x, space), out = mirror(x, space), streamed = mirror(x, space);
    deep_copy(in, x, stream);
    const Action both_ways = [&] {
      deep_copy(x, in, stream);
      deep_copy(out, y, second);
      second.wait();
    };
    const Action whole = [&] {
      deep_copy(x, in, stream);
      map({x}, {y}, stream);
      deep_copy(out, y, stream);
    };
    const Action in_blocks = [&] {
      for_each_block(device, {{in}, {streamed}},
                     [&](const Block& block) { map({block.in[0]}, {block.out[0]}, block.stream); });
    };
    const Array total = Array::zeros(device, Type::F64, {});
    const Function add_up = compile([](const Lazy& part, const Lazy& so_far) { return so_far + sum(part); });
    const Action summed = [&] {
      for_each_block(device, {{in}}, [&](const Block& block) {
        add_up({block.in[0], total}, {total}, block.stream);
      });
    };
    const auto times = microseconds({[&] { deep_copy(x, in, stream); }, summed, both_ways, whole, in_blocks},
                                    1, space.is_pinned ? 7 : 3);
    if (!std::equal(out.data<double>(), out.data<double>() + count, streamed.data<double>()))
      fail("the results differ");
    const auto rate = [&](int k) { return static_cast<double>(x.bytes()) / times[k] / 1e3; };
    fmt::print(
        "{} MiB of {} memory, in GB/s each way: upload {:.1f}, sum in blocks {:.1f}; both ways at once "
        "{:.1f}, "
        "copy-then-compute {:.1f}, in blocks {:.1f}\n",
        x.bytes() >> 20, space.is_pinned ? "pinned" : "ordinary", rate(0), rate(1), rate(2), rate(3),
        rate(4));
  }
}

void layouts() {
  const Function product = compile([](const Lazy& a, const Lazy& x) { return einsum("eij,ej->ei", a, x); });
  for (const i64 n : {3, 8}) {
    const i64 elements = (device.is_host() ? 1 << 23 : 1 << 25) / (n * n);
    std::vector<Action> actions;
    for (const Layout& layout : {Layout::right(), Layout::interleaved()}) {
      const auto make = [&](const Shape& shape) {
        const Array array = allocate(device, Type::F64, shape, layout);
        deep_copy(array, Array::full(device, Type::F64, {}, 0.3).broadcast(shape), stream);
        return array;
      };
      actions.emplace_back([&, a = make({elements, n, n}), x = make({elements, n}), y = make({elements, n})] {
        product({a, x}, {y}, stream);
      });
    }
    const auto times = microseconds(actions, 4);
    fmt::print(
        "{} matrices of {} by {} times vectors: {:.0f} us in the right layout, {:.0f} us interleaved\n",
        elements, n, n, times[0], times[1]);
  }
}

void pool() {
  const Array x = Array::zeros(device, Type::F64, {1 << 16}), y = mirror(x, device);
  const Action makes = [&] { increment({x}, stream); };
  const auto times = microseconds({[&] { increment({x}, {y}, stream); }, makes}, 512);
  const auto unpooled = microseconds({[&] { makes(), release_unused_memory(device); }}, 64, 3);
  fmt::print(
      "a call: {:.1f} us into a given array, {:.1f} us making its own, {:.1f} us if that is freed each "
      "time\n",
      times[0], times[1], unpooled[0]);
}

void patches() {
  using namespace grid;
  constexpr i64 n = 256;
  const Kernel stencil = compile(R"(kernel stencil(in u: f64[Z+2,Y+2,X+2], out v: f64[Z,Y,X]) {
    v[z < Z, y < Y, x < X] = u[z+1,y+1,x+1] / 4 +
        (u[z,y+1,x+1] + u[z+2,y+1,x+1] + u[z+1,y,x+1] + u[z+1,y+2,x+1] + u[z+1,y+1,x] + u[z+1,y+1,x+2]) / 8
  })")
                             .kernel();
  const Array one = Array::full(device, Type::F64, {}, 1);
  const auto fill = [&](const View& cells) { deep_copy(cells, one.broadcast(cells.shape()), stream); };
  const auto inner = [](const View& all) {
    return all.slice(0, 1, n + 1).slice(1, 1, n + 1).slice(2, 1, n + 1);
  };

  struct Case {
    std::string_view name;
    Triple patch;
    bool joins = false, is_periodic = false;
  };
  for (const Case& how : {Case{"32^3", 32},
                          {"64^3", 64},
                          {"8 x 16 x 256", {8, 16, n}},
                          {"32^3, joined", 32, true},
                          {"64^3, joined", 64, true},
                          {"32^3, joined and periodic", 32, true, true}}) {
    // Ones all round are what a periodic domain of ones gives too.
    const Array a = Array::full(device, Type::F64, {n + 2, n + 2, n + 2}, how.is_periodic), b(device, a);
    fill(inner(a));
    const Action whole = [&] {
      stencil({{"u", a}, {"v", inner(b)}}, stream);
      stencil({{"u", b}, {"v", inner(a)}}, stream);
    };

    const Level level(Communicator(), {n, how.patch, {how.is_periodic, how.is_periodic, how.is_periodic}});
    const Variable u(level, "u"), v(level, "v");
    const Task start{.name = "fill",
                     .level = level,
                     .computes = {u},
                     .joins_patches = true,
                     .function = [&](const Patch& patch) { fill(patch[u]); }};
    const auto step = [&](const Variable& from, const Variable& to) {
      Task task{
          .name = "step", .level = level, .needs = {{from, 1}}, .computes = {to}, .joins_patches = how.joins};
      task.function = [=](const Patch& patch) {
        stencil({{"u", patch[from]}, {"v", patch[to]}}, patch.stream);
      };
      return task;
    };
    const Schedule schedule(device, {{"start", {start}}, {"steps", {step(u, v), step(v, u)}}});
    schedule.run("start", stream);
    const TaskGraph graph;
    schedule.run("steps", graph.stream(device));
    const auto times = microseconds({whole, [&] { graph.run(stream); }}, 1);
    require_equal(schedule.values(u, level.domain()), inner(a));
    fmt::print("a stencil on 256^3: {:.0f} us as one kernel, {:.0f} us in patches of {}\n", times[0] / 2,
               times[1] / 2, how.name);
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::map<std::string, Action> cases{{"chain", chain},
                                            {"waves", [] { time_step("waves"); }},
                                            {"euler", [] { time_step("euler"); }},
                                            {"overlap", overlap},
                                            {"loop", loop},
                                            {"streaming", streaming},
                                            {"layouts", layouts},
                                            {"pool", pool},
                                            {"patches", patches}};
  if (count != 2 || !cases.contains(words[1]))
    fail("name one case: chain, waves, euler, overlap, loop, streaming, layouts, pool or patches");
  cases.at(words[1])();
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return EXIT_FAILURE;
}
