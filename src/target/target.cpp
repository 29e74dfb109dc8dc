#include "target/target.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/fail.hpp"

namespace ricci {
namespace {

constexpr int kib = 1024;
constexpr auto kind_names =
    std::to_array<std::string_view>({"cpu", "cuda", "hip", "opencl", "sim", "reference"});

struct VectorUnit {
  std::string_view architecture;
  int bytes;
  int registers;
  bool has_fma;
};
/// The widest first.
constexpr std::array<VectorUnit, 4> vector_units{
    {{"avx512", 64, 32, true}, {"avx2", 32, 16, true}, {"sse2", 16, 16, false}, {"neon", 16, 32, true}}};

bool processor_has(std::string_view architecture) {
#if defined(__x86_64__)
  const bool level3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool level4 = level3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  return architecture == "sse2" || (architecture == "avx2" && level3) || (architecture == "avx512" && level4);
#else
  return architecture == "neon";
#endif
}

Target cpu(std::string_view architecture) {
  for (const VectorUnit& unit : vector_units)
    if (architecture.empty() ? processor_has(unit.architecture) : architecture == unit.architecture)
      return {.kind = Target::Kind::Cpu,
              .architecture = std::string(unit.architecture),
              .vector_bytes = unit.bytes,
              .vector_registers = unit.registers,
              .has_fma = unit.has_fma,
              .local_bytes = 4096 * kib};
  fail("unknown CPU architecture '{}': use avx512, avx2, sse2 or neon", architecture);
}

/// The most shared memory that a block can opt in to. Every GPU has 48 KiB.
int shared_bytes(int capability) {
  // clang-format off
  switch (capability) {
    case 70: case 72: return 96 * kib;
    case 75: return 64 * kib;
    case 80: case 87: return 163 * kib;
    case 86: case 89: case 120: case 121: return 99 * kib;
    case 90: case 100: case 103: case 110: return 227 * kib;
    default: return 48 * kib;
  }
  // clang-format on
}

struct Multiprocessor {
  int warps = 0;
  int blocks = 0;
};

Multiprocessor multiprocessor_of(int capability) {
  // clang-format off
  switch (capability) {
    case 75: return {32, 16};
    case 86: case 87: return {48, 16};
    case 89: case 110: case 120: case 121: return {48, 24};
    default: return {64, 32};
  }
  // clang-format on
}

/// Other cards run these instructions no faster than their few FP64 units.
std::vector<MmaAtom> atoms_of(int capability) {
  if (capability == 80) return {{8, 8, 4}};
  if (capability == 90 || capability == 100) return {{8, 8, 4}, {16, 8, 4}};
  return {};
}

Target cuda(std::string_view architecture) {
  int capability = 0;
  if (architecture.starts_with("sm_"))
    std::from_chars(architecture.data() + 3, architecture.data() + architecture.size(), capability);
  if (capability < 50 || architecture != fmt::format("sm_{}", capability))
    fail("unknown CUDA architecture '{}': use one such as sm_80 or sm_90", architecture);
  return {.kind = Target::Kind::Cuda,
          .architecture = std::string(architecture),
          .cache_line_bytes = 128,
          .warp_lanes = 32,
          .max_block_threads = 1024,
          .multiprocessor_registers = 65536,
          .thread_registers = 255,
          .multiprocessor_warps = multiprocessor_of(capability).warps,
          .multiprocessor_blocks = multiprocessor_of(capability).blocks,
          .shared_banks = 32,
          .parameter_bytes = 4096,
          .copies_asynchronously = capability >= 80,
          .adds_atomically = capability >= 60,
          .atoms = atoms_of(capability),
          .local_bytes = shared_bytes(capability)};
}

/// A compute unit of CDNA 2 or 3 has four SIMDs, each with 8 waves and 512 registers for each of their lanes.
/// Any other architecture gets what they all have.
Target hip(std::string_view architecture) {
  const bool is_name = architecture.starts_with("gfx") && architecture.size() >= 6 &&
                       architecture.size() <= 7 &&
                       architecture.find_first_not_of("0123456789abcdef", 3) == architecture.npos;
  if (!is_name) fail("unknown HIP architecture '{}': use one such as gfx90a or gfx942", architecture);
  const bool is_cdna =
      architecture == "gfx90a" || architecture.starts_with("gfx94") || architecture == "gfx950";
  const bool is_rdna = architecture.size() == 7;
  return {.kind = Target::Kind::Hip,
          .architecture = std::string(architecture),
          .cache_line_bytes = is_cdna ? 128 : 64,
          .warp_lanes = is_rdna ? 32 : 64,
          .max_block_threads = 1024,
          .multiprocessor_registers = is_cdna ? 131072 : 65536,
          .thread_registers = is_cdna ? 512 : 256,
          .multiprocessor_warps = 32,
          .multiprocessor_blocks = 16,
          .shared_banks = 32,
          .parameter_bytes = 4096,
          .scalar_table_bytes = 128,
          .minds_local_memory = true,
          .adds_atomically = true,
          .atoms = is_cdna ? std::vector<MmaAtom>{{16, 16, 4, true}} : std::vector<MmaAtom>{},
          .local_bytes = 64 * kib};
}

/// What every GPU with OpenCL 1.2 offers. A device's own answers replace it. No driver tells of registers or
/// banks, so those are the usual ones.
Target opencl() {
  return {.kind = Target::Kind::OpenCl,
          .cache_line_bytes = 128,
          .warp_lanes = 32,
          .max_block_threads = 256,
          .multiprocessor_registers = 65536,
          .thread_registers = 255,
          .multiprocessor_warps = 64,
          .multiprocessor_blocks = 32,
          .shared_banks = 32,
          .parameter_bytes = 1024,
          .ample_register_share = 21,
          .local_bytes = 32 * kib,
          .fullest_blocks = 4};
}

Target simulator(std::string_view lanes) {
  if (lanes != "32" && lanes != "64") fail("sim has warps of 32 or 64 lanes, not '{}'", lanes);
  Target target = lanes == "32" ? cuda("sm_90") : hip("gfx90a");
  target.kind = Target::Kind::Sim;
  target.architecture = lanes;

  return target;
}

}  // namespace

std::string Target::name() const {
  const std::string_view kind_name = kind_names.at(static_cast<std::size_t>(kind));
  return architecture.empty() ? std::string(kind_name) : fmt::format("{}:{}", kind_name, architecture);
}

bool Target::runs_on_this_processor() const { return kind != Kind::Cpu || processor_has(architecture); }

Target Target::parse(std::string_view text) {
  const std::string_view kind = text.substr(0, text.find(':'));
  const std::string_view architecture = text.substr(std::min(kind.size() + 1, text.size()));
  if (kind == "cpu") return cpu(architecture);
  if (kind == "cuda") return cuda(architecture.empty() ? "sm_90" : architecture);
  if (kind == "hip") return hip(architecture.empty() ? "gfx90a" : architecture);
  if (kind == "sim") return simulator(architecture.empty() ? "32" : architecture);
  if (text == "opencl") return opencl();
  if (text == "reference") return {.kind = Kind::Reference};
  fail("unknown target '{}': use cpu, cuda, hip, opencl, sim or reference", text);
}

}  // namespace ricci
