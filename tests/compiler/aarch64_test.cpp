// NEON code under emulation, against `reference`.
#include "emulator.hpp"
#include "random_program.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

class Aarch64 : public testing::Test {
 protected:
  void SetUp() override {
    if (!device)
      GTEST_SKIP()
          << "needs aarch64-linux-gnu-g++ and qemu-aarch64: run scripts/install-dependencies --cross";
  }

  const std::optional<Device> device = emulated_aarch64();
};

TEST_F(Aarch64, StandardKernelsMatchTheReference) {
  for (const Example& example : {example_of(standard("helmholtz"), "laplace_stored", {{"n", 5}, {"E", 7}}),
                                 example_of(standard("dg"), "grad", {{"n", 10}, {"E", 13}})}) {
    EXPECT_TRUE(contains(emit(example, "cpu:neon"), "vector<f64, 2>"));
    EXPECT_TRUE(matches_reference(example, *device)) << example.kernel;
  }
}

TEST_F(Aarch64, RandomProgramsMatchTheReference) {
  for (const std::uint64_t seed : seeds(4)) {
    const RandomProgram program = random_program(seed, 3);
    EXPECT_TRUE(matches_reference(program.example, *device, seed % 2 * seed))
        << "RICCI_TEST_SEED=" << seed << "\n"
        << program.text;
  }
}

}  // namespace
}  // namespace ricci::test
