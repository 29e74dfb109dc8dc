// The same source from every compilation, and the same bits from every run.
#include <cmath>

#include "devices.hpp"
#include "random_program.hpp"

namespace ricci::test {
namespace {

// Any other order of these additions rounds differently.
Example ill_conditioned(i64 count) {
  Example example = example_of(R"(
    kernel sums(in x: f64[P], in borrowed: i32[P], fixed kept: i32[P], out total: f64, inout a: f64[N], inout b: f64[N]) {
      total = sum(p, x[p])
      a[borrowed[p]] += x[p]
      b[kept[p]] += x[p]
    })",
                               {{"P", count}, {"N", 50}});
  Random random(1);
  for (double& entry : example["x"].entries) entry *= std::pow(3.1, random.below(40));
  for (const char* name : {"borrowed", "kept"}) fill_with_indices(example[name], 50);
  return example;
}

TEST(Reproducibility, CompilationsGiveTheSameSource) {
  for (const std::uint64_t seed : seeds(10)) {
    // Both graphs have their own addresses, on which no order may depend.
    const RandomProgram first = random_program(seed, 2), second = random_program(seed, 2);
    for (const char* target : {"cpu:avx512", "cuda:sm_90"})
      EXPECT_TRUE(emit(first.example, target) == emit(second.example, target)) << target << "\n"
                                                                               << first.text;
  }
}

TEST(Reproducibility, ThreadsDoNotChangeTheBits) {
  const Example example = ill_conditioned(400'001);
  const std::vector<Array> alone = run(example, Device("cpu", {.threads = 1}));
  for (const int threads : {2, 3, 7})
    EXPECT_TRUE(gives(alone, example, Device("cpu", {.threads = threads}))) << threads << " threads";
}

using Runs = DeviceTest;
RICCI_TEST_ON(Runs, compiled_devices());

TEST_P(Runs, GiveTheSameBits) {
  const bool is_simulated = device.target().starts_with("sim");
  const Example example = ill_conditioned(is_simulated ? 2000 : 20'000);
  const std::vector<Array> first = run(example, device);
  for (int count = is_simulated ? 2 : 200; count > 0; --count) ASSERT_TRUE(gives(first, example, device));
}

}  // namespace
}  // namespace ricci::test
