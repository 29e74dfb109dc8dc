#include "radiation/tracer.hpp"
#include "ranks/world.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {
namespace {

void expect_same_bits(Device device, radiation::Settings settings, const grid::Triple& patch_of_one) {
  const auto traced = [&](const Communicator& ranks) {
    radiation::Tracer tracer(ranks, device, settings, radiation::burns_christon(settings.cells));
    tracer.start(device.stream());
    const TaskGraph graph;
    tracer.trace(graph.stream(device));
    graph.run();
    return tracer;
  };
  const radiation::Tracer shared = traced(world());
  settings.patch = patch_of_one;
  const radiation::Tracer alone = traced({});
  for (const grid::Box& patch : shared.patches())
    EXPECT_EQ(shared.divergence(patch).to_vector<double>(), alone.divergence(patch).to_vector<double>());
}

TEST(Radiation, OneLevelHasTheSameBitsForAnyPatchesAndRanks) {
  for (const Device device : rank_devices())
    expect_same_bits(device, {.cells = {9, 11, 13}, .patch = {4, 5, 7}, .rays = 3, .emissivity = 0.7}, 13);
}

TEST(Radiation, TwoLevelsHaveTheSameBitsForAnyRanks) {
  for (const Device device : rank_devices())
    expect_same_bits(device, {.cells = 16, .patch = 8, .levels = 2, .halo = 2, .rays = 3}, 8);
}

}  // namespace
}  // namespace ricci::test
