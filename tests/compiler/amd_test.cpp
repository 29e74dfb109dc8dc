// The standard kernels for AMD's GPUs: compiled for real architectures, and simulated with their 64 lanes and
// MFMA.
#include <fmt/core.h>

#include <cstring>
#include <regex>
#include <set>

#include "fem/common.hpp"
#include "runtime/resources.hpp"
#include "standard_cases.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

/// Each function's, by name.
std::map<std::string, runtime::Resources> compiled(const std::string& source, const char* target) {
  const runtime::ResourceReport report(source, Target::parse(target));
  const std::regex function(R"(void (\w+_kernel\d+)\()");
  std::map<std::string, runtime::Resources> all;
  for (std::sregex_iterator match(source.begin(), source.end(), function), end; match != end; ++match)
    all[(*match)[1]] = report.of((*match)[1]);
  return all;
}

class AmdCompiler : public testing::Test {
  void SetUp() override {
    const std::string missing = runtime::ResourceReport::missing_compiler(Target::parse("hip"));
    if (!missing.empty()) GTEST_SKIP() << "this machine lacks " << missing;
  }
};

/// One in `stride`, or all in a soak run. Each is a test of its own, so that a run can be filtered and
/// sharded.
auto sample_of_cases(std::size_t stride) {
  const std::vector<StandardCase> all = standard_cases();
  std::vector<StandardCase> chosen;
  for (std::size_t i = 0; i < all.size(); i += is_soak_run() ? 1 : stride) chosen.push_back(all[i]);
  return testing::ValuesIn(chosen);
}

// A sample alone would not notice a new kernel that the cases have no data for.
TEST(StandardCases, HaveArgumentsForEveryKernel) {
  std::set<std::string> seen;
  for (const StandardCase& each : standard_cases())
    if (seen.insert(each.file + each.kernel).second) {
      EXPECT_NO_THROW(run(each.example(), Device("reference"))) << each.kernel;
    }
}

class AmdCode : public AmdCompiler, public testing::WithParamInterface<StandardCase> {};
INSTANTIATE_TEST_SUITE_P(, AmdCode, sample_of_cases(29), testing::PrintToStringParamName());

TEST_P(AmdCode, SpillsNothing) {
  static bool is_newer = false;
  for (int turn = 0; turn < (is_soak_run() ? 2 : 1); ++turn) {
    const char* target = (is_newer = !is_newer) ? "hip:gfx942" : "hip:gfx90a";
    const auto functions = compiled(emit(GetParam().example(), target), target);
    EXPECT_FALSE(functions.empty());
    for (const auto& [name, resources] : functions) {
      EXPECT_GT(resources.registers, 0);
      EXPECT_EQ(resources.spill_bytes, 0)
          << name << " on " << target << ", with " << resources.registers << " registers";
    }
  }
}

TEST_F(AmdCompiler, TakesEveryFunctionInBothPrecisions) {
  std::string sum = "abs(x) + fma(x, x, x)";
  for (auto op = Op::Sqrt; op <= Op::Fmod; op = static_cast<Op>(static_cast<int>(op) + 1))
    if (math_function_named(name_of(op)))
      sum += fmt::format(" + {}(x{})", name_of(op), arity(op) == 2 ? ", y" : "");
  const Kernel kernel =
      compile("kernel all<T>(in x: T[N], in y: T[N], out z: T[N]) { z = x % y + " + sum + " }").kernel();
  for (const Type type : {Type::F32, Type::F64})
    EXPECT_GT(compiled(kernel.emit({{"T", type}}, "hip:gfx90a"), "hip:gfx90a").at("all_kernel0").registers,
              0);
}

TEST_F(AmdCompiler, SpillsNothingInTheApplications) {
  const auto expect_no_spills = [](const char* file, const char* name, Arguments sizes) {
    for (const auto& [function, resources] :
         compiled(standard(file).kernel(name).emit(sizes, "hip:gfx90a"), "hip:gfx90a"))
      EXPECT_EQ(resources.spill_bytes, 0) << function;
  };
  expect_no_spills("radiation", "coarsen", {{"ratio", 4}});
  expect_no_spills("gyrokinetics", "field", {});
  expect_no_spills("gyrokinetics", "moments", {{"ns", 2}});
  expect_no_spills("gyrokinetics", "stream", {{"ns", 2}, {"nt", 24}, {"nr", 96}});
  expect_no_spills("gyrokinetics", "bracket", {{"nn", 16}, {"nr", 96}});
  for (const char* name : {"gyroaverage", "advance"})
    expect_no_spills("gyrokinetics", name, {{"nt", 24}, {"nr", 96}});
  for (const Type stored : {Type::F32, Type::F64})
    expect_no_spills("gyrokinetics", "collide", {{"nv", 256}, {"S", stored}});
}

// Its nested loops do overflow the scalar registers, into lanes of vector ones.
TEST_F(AmdCompiler, KeepsTheRayTracerOutOfMemory) {
  for (const int levels : {1, 2, 3}) {
    const std::string source =
        standard("radiation").kernel("trace").emit({{"levels", levels}, {"rays", 10}}, "hip:gfx90a");
    EXPECT_EQ(compiled(source, "hip:gfx90a").at("trace_kernel0").stack_bytes, 0);
  }
}

using AmdLanes = testing::TestWithParam<StandardCase>;
INSTANTIATE_TEST_SUITE_P(, AmdLanes, sample_of_cases(41), testing::PrintToStringParamName());

TEST_P(AmdLanes, MatchTheReference) {
  const Example example = GetParam().example();
  const std::vector<Array> found = run(example, Device("sim:64")),
                           expected = run(example, Device("reference"));
  for (std::size_t a = 0; a < found.size(); ++a) {
    SCOPED_TRACE(example.arguments[a].name);
    if (found[a].type() == Type::F64)
      EXPECT_THAT(found[a].to_vector<double>(), fem::close_to(expected[a].to_vector<double>(), 1e-9));
    else
      EXPECT_EQ(std::memcmp(found[a].data(), expected[a].data(), found[a].bytes()), 0);
  }
}

TEST(Amd, DenseProductsUseMfmaUntuned) {
  EXPECT_TRUE(
      contains(standard("dg").kernel("div").emit({{"n", 35}, {"T", Type::F64}}, "hip:gfx90a"), "  mma(v"));
}

}  // namespace
}  // namespace ricci::test
