#include "explain/hardware.hpp"

#include "runtime/nvrtc.hpp"

namespace ricci::analysis {
namespace {

int capability_of(const Target& target) { return std::stoi(target.architecture.substr(3)); }

void add_occupancy(Explanation::Resources& resources, const runtime::Launch& launch, const Target& target) {
  // Each quarter of a multiprocessor has registers of its own, and gives a warp whole units of them.
  constexpr i64 quarters = 4, register_unit = 256, shared_unit = 128;
  const int capability = capability_of(target);
  const int most_warps = target.multiprocessor_warps, most_blocks = target.multiprocessor_blocks;
  const i64 reserved = capability >= 80 ? 1024 : 0, warps = ceil_div(launch.threads, target.warp_lanes);
  const i64 registers = round_up(i64{std::max(resources.registers, 1)} * target.warp_lanes, register_unit);
  const std::pair<i64, const char*> limits[] = {
      {most_warps / warps, "threads"},
      {most_blocks, "blocks"},
      {target.multiprocessor_registers / quarters / registers * quarters / warps, "registers"},
      {(target.local_bytes + reserved) /
           std::max<i64>(round_up(launch.local_bytes + reserved, shared_unit), 1),
       "shared memory"}};
  const auto [blocks, limiter] = std::ranges::min(limits, {}, &std::pair<i64, const char*>::first);
  resources.resident_blocks = static_cast<int>(blocks);
  resources.occupancy = static_cast<double>(blocks * warps) / most_warps;
  resources.limiter = limiter;
}

}  // namespace

std::optional<Card> nominal_card(const Target& target) {
  switch (target.kind == Target::Kind::Cuda ? capability_of(target) : 0) {
    case 70: return Card{"V100 SXM2", {900e9, 7.8e12}};
    case 80: return Card{"A100 SXM 80 GB", {2039e9, 19.5e12}};
    case 90: return Card{"H100 SXM", {3350e9, 67e12}};
    default: return std::nullopt;
  }
}

Explanation::Resources resources_of(const runtime::Launch& launch, const std::string& log,
                                    const Target& target) {
  const auto [registers, spill_bytes, stack_bytes] = runtime::resources_of(launch.function, log);
  Explanation::Resources resources{registers, spill_bytes, stack_bytes};
  add_occupancy(resources, launch, target);
  return resources;
}

}  // namespace ricci::analysis
