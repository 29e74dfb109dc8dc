// Times an iteration of BP5 on the ranks that run this, with all that the model in scaling.py needs, as JSON.
// Usage: bench_scaling TARGET ORDER (CELLS | MESH_FILE)
#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "ricci/fem/fem.hpp"
#include "ricci/ricci.hpp"

namespace {

using namespace ricci;
using Json = nlohmann::ordered_json;

constexpr int rounds = 3;

/// The least of some rounds, each as long as its slowest rank.
double seconds_of(const Communicator& world, int calls, const std::function<void()>& call) {
  double least = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    world.reduced(0);
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; ++k) call();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, world.reduced(taken.count(), Reduction::Max) / calls);
  }
  return least;
}

/// All ranks pass so many doubles round a ring.
double ring_seconds(const Communicator& world, std::int64_t count) {
  const Stream stream = Device::host().stream();
  const Exchange ring(world, stream.device(), Type::F64, {{(world.rank() + 1) % world.size(), count}},
                      "ring");
  return seconds_of(world, 50, [&] {
    std::fill_n(ring.outgoing().data<double>(), count, 1);
    ring.start(stream);
    ring.finish(stream);
  });
}

/// What it costs a graph to hand a number to the host and back, as an all-reduce or an exchange does.
double host_step_seconds(const Communicator& world, Device device) {
  constexpr int steps = 20;
  const Kernel nudge = compile("kernel nudge(inout x: f64) { x += 1 }").kernel();
  const Array number = Array::zeros(device, Type::F64, {}), on_host = mirror(number);
  const TaskGraph graph;
  for (int step = 0; step < steps; ++step) {
    nudge({{"x", number}}, graph.stream(device));
    deep_copy(on_host, number, graph.stream(device));
    graph.host_task("nothing", {.writes = {on_host}}, [] {});
    deep_copy(number, on_host, graph.stream(device));
  }
  return seconds_of(world, 5, [&] { graph.run(); }) / steps;
}

/// The slowest rank's time in kernels, and in those on elements.
void add_kernel_times(const fem::Solver& solver, const Communicator& world, Json& facts) {
  double kernels = HUGE_VAL, elements = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    double all = 0, on_elements = 0;
    for (const Timeline::Span& span : solver.profile().spans) {
      if (!span.name.ends_with(" shared nodes") && span.name != "all-reduce") all += span.seconds;
      if (span.name == "apply") on_elements += span.seconds;
    }
    kernels = std::min(kernels, world.reduced(all, Reduction::Max));
    elements = std::min(elements, world.reduced(on_elements, Reduction::Max));
  }
  facts["kernel_seconds"] = kernels;
  facts["operator_seconds"] = elements;
}

Json measure(const Communicator& world, Device device, int order, const std::string& source) {
  const int cells = source.find('.') == std::string::npos ? std::stoi(source) : 0;
  fem::Mesh mesh = cells > 0 ? fem::part_of(fem::distorted_box({cells, cells, cells}), world)
                             : fem::read_mesh(source, world);
  std::vector<int> labels;
  for (const auto& [label, facets] : fem::boundary_sizes(mesh)) labels.push_back(label);
  const fem::PatchShape patch = fem::patch_for(mesh, order, device);
  const fem::Space space(std::move(mesh), order, patch);
  const fem::Solver solver(fem::Operator(space, device), space.boundary_nodes(labels));

  Array b(Device::host(), Type::F64, {space.size()});
  std::generate_n(b.data<double>(), b.size(),
                  [random = std::mt19937(world.rank())]() mutable { return std::ldexp(random(), -32); });
  b = b.to(device);
  const Array zero = Array::zeros(device, Type::F64, b.shape()), u(device, zero);
  double residual = 0;
  Communicator::Traffic sent;
  const auto solve = [&](int iterations) {
    return seconds_of(world, 1, [&] {
      zero.copy_to(u);
      const Communicator::Traffic before = world.traffic();
      residual = solver.solve(b, u, {.tolerance = 0, .most_iterations = iterations}).residual;
      sent = {world.traffic().messages - before.messages, world.traffic().bytes - before.bytes};
    });
  };
  // A short solve is taken from a long one, which leaves iterations alone.
  const int more = device.is_host() ? std::clamp(2 * world.size() * device.threads(), 4, 15) : 100;
  const double shorter = solve(1);
  const Communicator::Traffic at_first = sent;
  const double longer = solve(1 + more);
  const double error = std::abs(solver.solve(b, u, {.most_iterations = 0}).residual / residual - 1);
  if (!(error < 1e-10)) throw Error(fmt::format("the residual of the recurrence is wrong by {}", error));

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  Json facts{{"device", device.name()},
             {"ranks", world.size()},
             {"threads", device.threads()},
             {"nodes", space.global_size()},
             {"seconds", (longer - shorter) / more},
             {"messages", world.reduced(sent.messages - at_first.messages, Reduction::Max) / more},
             {"bytes", world.reduced(sent.bytes - at_first.bytes, Reduction::Max) / more},
             {"peak_memory_bytes", world.reduced(usage.ru_maxrss, Reduction::Max) * 1024}};
  add_kernel_times(solver, world, facts);
  constexpr int many = 1 << 15;
  facts["latency_seconds"] = ring_seconds(world, 1);
  facts["bytes_per_second"] = many * sizeof(double) / ring_seconds(world, many);
  facts["host_step_seconds"] = host_step_seconds(world, device);
  return facts;
}

}  // namespace

int main(int count, char** words) try {
  if (count != 4) throw Error("usage: bench_scaling TARGET ORDER (CELLS | MESH_FILE)");
  const Communicator world = Communicator::world();
  world.together([&] {
    const Json facts = measure(world, world.device(words[1]), std::stoi(words[2]), words[3]);
    if (world.rank() == 0) fmt::print("{}\n", facts.dump());
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
