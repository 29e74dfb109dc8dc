// Random programs, under the usual schedule and under arbitrary ones, against `reference`.
#include "devices.hpp"
#include "random_program.hpp"
#include "runtime/nvrtc.hpp"
#include "runtime/system.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

std::string describe(std::uint64_t seed, const RandomProgram& program) {
  return "RICCI_TEST_SEED=" + std::to_string(seed) + "\n" + program.text;
}

// Each of compiled_devices(), and the other widths of warp and vector.
std::vector<Device> devices_of_every_width() {
  std::vector<Device> devices = compiled_devices();
  for (const char* name : {"sim:64", "cpu:avx2", "cpu:sse2"})
    if (Target::parse(name).runs_on_this_processor() && Device(name).target() != Device("cpu").target())
      devices.emplace_back(name);
  return devices;
}

std::string name_of_target(const testing::TestParamInfo<Device>& info) {
  const auto devices = compiled_devices();
  std::string name = info.index < devices.size() ? kind_of_device(info) : info.param.target();
  std::ranges::replace(name, ':', '_');
  return name;
}

using RandomPrograms = DeviceTest;
INSTANTIATE_TEST_SUITE_P(, RandomPrograms, testing::ValuesIn(devices_of_every_width()), name_of_target);

TEST_P(RandomPrograms, MatchTheReferenceUnderAnySchedule) {
  const Target target = Target::parse(device.target());
  const bool is_simulated = target.kind == Target::Kind::Sim;
  for (const std::uint64_t seed : seeds(is_simulated ? 100 : target.kind == Target::Kind::OpenCl ? 1 : 3)) {
    // Each width gets programs of its own.
    const RandomProgram program =
        random_program(seed * 256 + target.warp_lanes + target.vector_bytes, is_simulated ? 1 : 3);
    std::vector<Array> expected;
    EXPECT_NO_THROW(expected = run(program.example, Device("reference"))) << describe(seed, program);
    if (expected.empty()) continue;
    for (const std::uint64_t scramble : {std::uint64_t{0}, seed})
      EXPECT_TRUE(gives(expected, program.example, device, scramble)) << describe(seed, program);
  }
}

// Most faults of the passes trip a verifier, which needs no C++ compiler.
TEST(RandomProgramsForProcessors, LowerAtEveryVectorWidth) {
  for (const std::uint64_t seed : seeds(60)) {
    const RandomProgram program = random_program(seed, 1);
    const char* target = Random(seed).pick({"cpu:avx512", "cpu:avx2", "cpu:neon"});
    for (const std::uint64_t scramble : {std::uint64_t{0}, seed})
      EXPECT_NO_THROW(emit(program.example, target, Stage::Source, scramble)) << describe(seed, program);
  }
}

// The tuner must lay out its own arrays in every form that a user's may have.
TEST(RandomProgramsToTune, HaveOnlyRightCandidates) {
  using Outcome = TuneReport::Candidate::Outcome;
  const runtime::TemporaryFolder folder;
  const ScopedVariable entries("RICCI_TUNING_DIR", folder.path());
  const TuneOptions brief{1e6, [](const TuneProgress& progress) { return progress.timed < 3; }};
  for (const std::uint64_t seed : seeds(8)) {
    const RandomProgram program = random_program(seed, 1);
    TuneReport report;
    EXPECT_NO_THROW(report = tune_example(program.example, Device("sim"), brief)) << describe(seed, program);
    EXPECT_EQ(report.unchecked, "") << describe(seed, program);
    for (const TuneReport::Launch& launch : report.launches)
      for (const TuneReport::Candidate& candidate : launch.candidates)
        EXPECT_TRUE(candidate.outcome != Outcome::Wrong && candidate.outcome != Outcome::Failed)
            << candidate.recipe << ": " << candidate.detail << "\n"
            << describe(seed, program);
  }
}

TEST(RandomProgramsForCuda, Compile) {
  if (!runtime::has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  for (const std::uint64_t seed : seeds(2)) {
    const RandomProgram program = random_program(seed, 3);
    const std::string source = emit(program.example, "cuda:sm_90", Stage::Source, seed % 2 * seed);
    EXPECT_NO_THROW(runtime::cached_cubin(source, Target::parse("cuda:sm_90"))) << describe(seed, program);
  }
}

}  // namespace
}  // namespace ricci::test
