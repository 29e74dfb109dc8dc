#include <fmt/core.h>

#include "bench/mesh_case.hpp"
#include "cli/command.hpp"
#include "ricci/fem/geometry.hpp"
#include "support/fail.hpp"
#include "timing/limits.hpp"

namespace ricci::cli {
namespace {

void run_demo(Device device) {
  constexpr int order = 7;
  const fem::Mesh mesh = fem::demo_mesh();
  const fem::Geometry geometry(mesh, order);
  fmt::print("Device    {} ({})\n", device.name(), device.target());
  fmt::print(
      "Mesh      a channel round a cylinder at order {}: {} affine, {} trilinear and {} curved elements\n",
      order, geometry.affine.size(), geometry.trilinear.size(), geometry.curved.size());
  std::fflush(stdout);

  const timing::Harness harness(device, true);
  const double error = bench::helmholtz_error(harness, geometry);
  if (!(error <= bench::tolerance)) fail("Helmholtz differs from `reference` by {:.0e}", error);
  fmt::print("Check     Helmholtz agrees with `reference` to {:.0e}\n", error);
  std::fflush(stdout);

  const Limits limits = timing::measure_limits(harness);
  const bench::Record record = bench::measure_mesh(harness, mesh, order);
  if (!record.is_correct()) fail("the Laplacian differs from its stored-factor form by {:.0e}", record.error);
  const auto rate = [&](double seconds) { return static_cast<double>(record.points) / seconds / 1e6; };
  const double stored_bound = record.stored_cost->seconds(limits);
  fmt::print("Rate      {:.1f} million points a second for the Laplacian ({})\n", rate(record.seconds),
             record.note);
  fmt::print("Bound     {:.1f} million, at this machine's {:.1f} GB/s and {:.1f} GFLOP/s\n",
             rate(record.cost.seconds(limits)), limits.bytes_per_second / 1e9, limits.flops_per_second / 1e9);
  fmt::print(
      "          {:.1f} million for any kernel that reads stored factors; Ricci runs at {:.2f} times that\n",
      rate(stored_bound), stored_bound / record.seconds);
}

}  // namespace

Command demo_command() {
  const auto target = std::make_shared<std::string>();
  return {
      "demo", "Compile, check and time Helmholtz on the built-in mesh", {target_option(target.get())}, [=] {
        run_demo(open_target(*target));
      }};
}

}  // namespace ricci::cli
