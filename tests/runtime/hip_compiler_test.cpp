#include "runtime/hip_compiler.hpp"

#include "support.hpp"

namespace ricci::runtime {
namespace {

// A block of 1024 threads leaves each of them 128 registers, and 100 doubles need 200.
const std::string source = R"(
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1024, 1024))) void tight2(double* x) { *x = 1; }
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1024, 1024))) void tight(volatile double* x) {
    __attribute__((shared)) volatile double common[75];
    double kept[100];
    x += __builtin_amdgcn_workitem_id_x();
    _Pragma("unroll") for (int i = 0; i < 100; ++i) kept[i] = x[64 * i];
    _Pragma("unroll") for (int i = 0; i < 100; ++i) x[64 * i] = kept[99 - i] * common[i % 75];
  })";

TEST(HipCompiler, ReportsRegistersSpillsAndLds) {
  for (const char* name : {"hip:gfx90a", "hip:gfx942"}) {
    const Target target = Target::parse(name);
    if (const std::string missing = ResourceReport::missing_compiler(target); !missing.empty())
      GTEST_SKIP() << "needs " << missing;
    const ResourceReport report(source, target);
    EXPECT_EQ(report.of("tight").registers, 128);
    EXPECT_GE(report.of("tight").spill_bytes, 4 * (200 - 128));
    EXPECT_EQ(report.of("tight").fixed_local_bytes, 75 * 8);
    EXPECT_GT(report.of("tight2").registers, 0);
    EXPECT_EQ(report.of("tight2").spill_bytes, 0);
    EXPECT_EQ(report.of("absent").registers, 0);
    EXPECT_REFUSED(ResourceReport("nonsense", target), "error: ");
  }
}

}  // namespace
}  // namespace ricci::runtime
