#include "explain/hardware.hpp"

namespace ricci::analysis {
namespace {

int capability_of(const Target& target) {
  return target.kind == Target::Kind::Cuda ? std::stoi(target.architecture.substr(3)) : 0;
}

void add_occupancy(Explanation::Resources& resources, int threads, i64 local_bytes, const Target& target) {
  // Each quarter of a multiprocessor has registers of its own, and gives a thread whole units of them.
  constexpr i64 quarters = 4, register_unit = 8;
  const bool is_amd = target.kind == Target::Kind::Hip;
  const i64 shared_unit = is_amd ? 512 : 128, reserved = capability_of(target) >= 80 ? 1024 : 0;
  const i64 warps = ceil_div(threads, target.warp_lanes);
  const int most_warps = target.multiprocessor_warps;
  // AMD's limit is on barriers, and a block of one wave takes none.
  const int most_blocks = is_amd && warps == 1 ? most_warps : target.multiprocessor_blocks;
  const i64 registers = round_up(std::max(resources.registers, 1), register_unit) * target.warp_lanes;
  const std::pair<i64, const char*> limits[] = {
      {most_warps / warps, "threads"},
      {most_blocks, "blocks"},
      {target.multiprocessor_registers / quarters / registers * quarters / warps, "registers"},
      {(target.local_bytes + reserved) / std::max<i64>(round_up(local_bytes + reserved, shared_unit), 1),
       "shared memory"}};
  const auto [blocks, limiter] = std::ranges::min(limits, {}, &std::pair<i64, const char*>::first);
  resources.resident_blocks = static_cast<int>(blocks);
  resources.occupancy = static_cast<double>(blocks * warps) / most_warps;
  resources.limiter = limiter;
}

}  // namespace

std::optional<Card> nominal_card(const Target& target) {
  // From the pages on the MI250 and the MI300 in ROCm's documentation. Each die of an MI250 is a device.
  if (target.name() == "hip:gfx90a") return Card{"MI250, one die", {1600e9, 90.5e12 / 2}};
  if (target.name() == "hip:gfx942") return Card{"MI300X", {5300e9, 163.4e12}};
  switch (capability_of(target)) {
    case 70: return Card{"V100 SXM2", {900e9, 7.8e12}};
    case 80: return Card{"A100 SXM 80 GB", {2039e9, 19.5e12}};
    case 90: return Card{"H100 SXM", {3350e9, 67e12}};
    default: return std::nullopt;
  }
}

Explanation::Resources resources_of(const runtime::Launch& launch, const runtime::Resources& given,
                                    const Target& target) {
  Explanation::Resources resources{given.registers, given.spill_bytes, given.stack_bytes};
  add_occupancy(resources, launch.threads, launch.local_bytes + given.fixed_local_bytes, target);
  return resources;
}

}  // namespace ricci::analysis
