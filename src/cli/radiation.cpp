#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "radiation/tracer.hpp"
#include "ricci/ricci.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

struct RadiationSettings {
  radiation::Settings tracer;
  int cells = 41;
  int patch = 32;
  int seed = 0;
  std::optional<std::string> out;
  std::string target;
  bool json = false;
};

void radiate(RadiationSettings settings) {
  if (settings.out && !settings.out->ends_with(".pvti"))
    fail("--out takes a name that ends in .pvti, not '{}'", *settings.out);
  settings.tracer.cells = settings.cells;
  settings.tracer.patch = settings.patch;
  settings.tracer.seed = settings.seed;
  const Communicator world = Communicator::world();
  const Device device = world.device(settings.target);
  const radiation::Tracer tracer(world, device, settings.tracer, radiation::burns_christon(settings.cells));
  tracer.start(device.stream());
  const TaskGraph graph;
  tracer.trace(graph.stream(device));
  const auto start = std::chrono::steady_clock::now();
  graph.run();
  const std::vector<double> line = tracer.centre_line();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (settings.out) tracer.write_vtk(*settings.out);
  if (world.rank() > 0) return;

  if (settings.json) {
    const nlohmann::ordered_json facts{{"device", device.name()},
                                       {"target", device.target()},
                                       {"ranks", world.size()},
                                       {"seconds", seconds},
                                       {"centre_line", line}};
    return fmt::print("{}\n", facts.dump(2));
  }
  fmt::print("# {}^3 cells with {} rays each took {:.3g} s on {}\n#        x  divergence\n", settings.cells,
             settings.tracer.rays, seconds, device.target());
  for (int cell = 0; cell < settings.cells; ++cell)
    fmt::print("{:10.6f}  {:10.6f}\n", (cell + 0.5) / settings.cells - 0.5, line[cell]);
}

}  // namespace

Command radiation_command() {
  const auto settings = std::make_shared<RadiationSettings>();
  radiation::Settings& tracer = settings->tracer;
  return {
      "radiation",
      "Trace rays through the medium of Burns and Christon, and print the heat flux's divergence on its "
      "centre line",
      {{"--cells", "Along each axis; 41 unless given", &settings->cells},
       {"--patch", "The cells along a side of a patch; 32 unless given", &settings->patch},
       {"--rays", "From each cell; 100 unless given", &tracer.rays},
       {"--levels", "1, 2 or 3; 1 unless given", &tracer.levels},
       {"--ratio", "By which each level is coarser; 4 unless given", &tracer.ratio},
       {"--halo", "A ray stays on a level within so many cells of its patch; 4 unless given", &tracer.halo},
       {"--emissivity", "Of the walls, which reflect the rest; 1 unless given", &tracer.emissivity},
       {"--wall-emission", "Their sigma T^4; 0 unless given", &tracer.wall_emission},
       {"--seed", "Of the random directions; 0 unless given", &settings->seed},
       {"--out", "Write the fields to this .pvti file", &settings->out},
       {"--json", "Print JSON", &settings->json},
       target_option(&settings->target)},
      [=] { radiate(*settings); },
      {},
      true};
}

}  // namespace ricci::cli
