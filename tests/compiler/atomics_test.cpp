// `atomic` accumulations. With small integers, every order of adding gives the same sums.
#include <fmt/core.h>

#include "many_schedules.hpp"
#include "runtime/nvrtc.hpp"
#include "runtime/resources.hpp"
#include "runtime/system.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

Example of_every_type() {
  std::string parameters, statements;
  for (const char* type : {"i32", "i64", "u32", "u64", "f32", "f64"}) {
    parameters += fmt::format(", inout of_{0}: {0}[N]", type);
    statements += fmt::format("atomic of_{0}[at[p]] -= {0}(x[p])\n", type);
  }
  Example example =
      example_of(fmt::format("kernel every(in at: i32[P], in x: i32[P]{}) {{ {} }}", parameters, statements),
                 {{"P", 301}, {"N", 7}});
  for (Data& data : example.arguments) fill_with_indices(data, 7);
  return example;
}

Example assembly(i64 elements) {
  Example example = example_of(R"(
    kernel assemble(const A: f64[6,6], fixed node: i32[E,6,6], in u: f64[N], inout w: f64[N]) {
      v[e,j,i] = u[node[e,j,i]]
      t[e,j,i] = sum(l, A[i,l] * v[e,j,l])
      atomic w[node[e,j,i]] += sum(l, A[j,l] * t[e,l,i]) if i != 2
    })",
                               {{"E", elements}, {"N", 23}});
  fill_with_indices(example["node"], 23);
  return example;
}

using Atomics = UnderManySchedules;
RICCI_TEST_ON(Atomics, compiled_devices());

TEST_P(Atomics, AddNumbersOfEveryType) { expect_right(of_every_type()); }

TEST_P(Atomics, AddEachElementOfAPartialBlockOnce) {
  for (const i64 elements : {0, 1, 7, 33}) expect_right(assembly(elements));
}

TEST_P(Atomics, SeeTheOldValuesOfTheirTarget) {
  Example example = assembly(9);
  example["w"].same_as = "u";
  expect_right(example);
}

TEST_P(Atomics, FinishBeforeTheirTargetIsUsedAgain) {
  Example example = example_of(R"(
    kernel twice(in at: i32[P], in x: f64[P], inout y: f64[N], out z: f64[P], out counts: i32[N]) {
      atomic y[at[p]] += x[p] * y[at[p]]
      atomic y[at[P-1-p]] -= x[p]
      z[p] = y[at[p]]
      y[0] = 1
      counts = 0
      atomic counts[at[p]] += 1
    })",
                               {{"P", 130}, {"N", 5}});
  fill_with_indices(example["at"], 5);
  example["y"].layout = Layout::Spaced;
  expect_right(example);
}

TEST_P(Atomics, ReportAStraySubscript) {
  Example example = of_every_type();
  example["at"].entries[200] = 1e9;
  EXPECT_REFUSED(run(example, device), "subscript 'at[p]'");
}

TEST(AtomicsInCode, NeedOneLaunchWhereTheHardwareHasThem) {
  for (const char* target : {"cuda:sm_90", "hip:gfx90a"}) {
    const std::string source = emit(assembly(9), target);
    EXPECT_TRUE(contains(source, "add(&w_")) << target;
    EXPECT_EQ(source.find("_kernel1("), std::string::npos) << target;
  }
  for (const char* target : {"cpu", "opencl"})
    EXPECT_EQ(emit(assembly(9), target).find("add(&w_"), std::string::npos) << target;
}

TEST(AtomicsInCode, CompileForCuda) {
  if (!runtime::has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  EXPECT_NO_THROW(runtime::cached_cubin(emit(of_every_type(), "cuda:sm_90"), Target::parse("cuda:sm_90")));
}

TEST(AtomicsInCode, CompileForHip) {
  const Target target = Target::parse("hip:gfx90a");
  const std::string missing = runtime::ResourceReport::missing_compiler(target);
  if (!missing.empty()) GTEST_SKIP() << "this machine lacks " << missing;
  EXPECT_NO_THROW(runtime::ResourceReport(emit(of_every_type(), "hip:gfx90a"), target));
}

TEST(AtomicsToTune, HaveOnlyRightCandidates) {
  using Outcome = TuneReport::Candidate::Outcome;
  const runtime::TemporaryFolder folder;
  const ScopedVariable entries("RICCI_TUNING_DIR", folder.path());
  const TuneReport report = tune_example(
      assembly(9), Device("sim"), {1e6, [](const TuneProgress& progress) { return progress.timed < 12; }});
  ASSERT_EQ(report.launches.size(), 1U);
  EXPECT_GT(report.launches[0].candidates.size(), 1U);
  for (const TuneReport::Candidate& candidate : report.launches[0].candidates)
    EXPECT_TRUE(candidate.outcome != Outcome::Wrong && candidate.outcome != Outcome::Failed)
        << candidate.recipe << ": " << candidate.detail;
}

}  // namespace
}  // namespace ricci::test
