// Heat spreads through a periodic cube, on any number of ranks. The tasks say what they need, and the
// messages follow.
#include <cmath>
#include <iostream>
#include <numbers>
#include <ricci/grid/grid.hpp>
#include <ricci/ricci.hpp>

int main(int count, char** words) try {
  using namespace ricci;
  using namespace ricci::grid;
  constexpr int n = 48, steps = 20;
  const Communicator world = Communicator::world();
  const Device device = world.device();
  const Module heat = compile(R"(
    kernel wave(in x0: f64, in h: f64, out u: f64[Z,Y,X]) { u[z,y,x] = cos(2 * pi * (x0 + x) * h) }
    kernel diffuse(in u: f64[Z+2,Y+2,X+2], out v: f64[Z,Y,X]) {
      v[z < Z, y < Y, x < X] = u[z+1,y+1,x+1] / 4 +
          (u[z,y+1,x+1] + u[z+2,y+1,x+1] + u[z+1,y,x+1] + u[z+1,y+2,x+1] + u[z+1,y+1,x] + u[z+1,y+1,x+2]) / 8
    }
    kernel peak(in u: f64[Z,Y,X], inout top: f64) { top = max(top, maximum(z, y, x, u[z,y,x])) })");

  const Level level(world, {.cells = n, .patch = 16, .periodic = {true, true, true}});
  const Variable u(level, "u"), v(level, "v");
  const Array top(device, Type::F64, {});

  const Task wave{.name = "wave", .level = level, .computes = {u}, .function = [&](const Patch& patch) {
                    heat.kernel("wave")(
                        {{"x0", patch.box.first[2]}, {"h", level.spacing()[2]}, {"u", patch[u]}},
                        patch.stream);
                  }};
  const auto diffuse = [&](const Variable& from, const Variable& to) {
    Task task{
        .name = "diffuse", .level = level, .needs = {{from, 1}}, .computes = {to}, .joins_patches = true};
    task.function = [=](const Patch& patch) {
      heat.kernel("diffuse")({{"u", patch[from]}, {"v", patch[to]}}, patch.stream);
    };
    return task;
  };
  Task peak{.name = "peak", .level = level, .needs = {{u}}, .reduces = {{top, Reduction::Max}}};
  peak.function = [&](const Patch& patch) {
    heat.kernel("peak")({{"u", patch[u]}, {"top", top}}, patch.stream);
  };

  const Schedule schedule(
      device, {{"start", {wave}}, {"two steps", {diffuse(u, v), diffuse(v, u)}}, {"end", {peak}}});
  schedule.run("start", device.stream());
  const TaskGraph graph;
  schedule.run("two steps", graph.stream(device));
  for (int step = 0; step < steps; step += 2) graph.run();
  schedule.run("end", device.stream());

  // Given a name such as heat.pvti, this writes the result for ParaView.
  if (count > 1) write_vtk(words[1], schedule, {u});

  const double found = top.to_vector<double>()[0];
  const double exact = std::pow(0.75 + std::cos(2 * std::numbers::pi / n) / 4, steps);
  if (world.rank() == 0)
    std::cout << "The wave has decayed to " << found << ", and should to " << exact << "\n";
  return std::abs(found - exact) < 1e-13 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const ricci::Error& error) {
  std::cerr << error.what() << "\n";
  return EXIT_FAILURE;
}
