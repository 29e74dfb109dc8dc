// The standard kernels for AMD's GPUs: compiled for real architectures, and simulated with their 64 lanes and
// MFMA.
#include <fmt/core.h>

#include <regex>

#include "example.hpp"
#include "fem/common.hpp"
#include "frontend/frontend.hpp"
#include "runtime/resources.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

struct Standard {
  const char* file;
  runtime::Signature signature;
  Sizes sizes;

  bool is_dense() const { return file == std::string_view("dg"); }
  std::string name() const { return fmt::format("{} at n = {}", signature.name, sizes.at("n")); }
};

/// One in `stride` of all kernels at all sizes, or every one in a soak run.
std::vector<Standard> standard_kernels(std::size_t stride) {
  std::vector<Standard> all, chosen;
  for (const char* file : {"helmholtz", "neko", "dg"}) {
    const auto text = frontend::Module::standard(file);
    for (const runtime::Signature& signature : text.kernels())
      for (i64 n = 4; n <= 12; ++n) {
        Standard& kernel =
            all.emplace_back(Standard{file, signature, {{"m", 3 * n / 2}, {"b", 3}, {"F", 1}}});
        // In dg, n counts all of an element's nodes.
        kernel.sizes["n"] = kernel.is_dense() ? 7 * n - 24 : n;
        if (signature.name == "helmholtz_class") kernel.sizes = sizes_of_trilinear_class(n);
      }
  }
  for (std::size_t i = 0; i < all.size(); i += is_soak_run() ? 1 : stride) chosen.push_back(all[i]);
  return chosen;
}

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

TEST_F(AmdCompiler, SpillsNothingOfTheStandardKernels) {
  for (bool is_newer = false; const Standard& kernel : standard_kernels(13))
    for (int turn = 0; turn < (is_soak_run() ? 2 : 1); ++turn) {
      const char* target = (is_newer = !is_newer) ? "hip:gfx942" : "hip:gfx90a";
      std::vector<Argument> arguments{{"T", Type::F64}};
      for (const auto& size : kernel.signature.sizes)
        if (size.is_static) arguments.emplace_back(size.name, kernel.sizes.at(size.name));
      const auto functions =
          compiled(standard(kernel.file).kernel(kernel.signature.name).emit(arguments, target), target);
      EXPECT_FALSE(functions.empty()) << kernel.name();
      for (const auto& [name, resources] : functions) {
        EXPECT_GT(resources.registers, 0) << kernel.name();
        EXPECT_EQ(resources.spill_bytes, 0) << kernel.name() << " on " << target;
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

/// With real numbers, as whole ones make singular elements, and one element in each of a mesh's classes.
Example example_for(const Standard& kernel) {
  Sizes sizes = kernel.sizes;
  sizes.insert({{"E", kernel.is_dense() ? 70 : 3}, {"A", 1}, {"L", 1}, {"C", 1}});
  Example example = example_of(standard(kernel.file), kernel.signature.name, sizes);
  for (int element = 0, seed = 0; Data & data : example.arguments)
    if (data.type == Type::I32)
      data.entries.assign(1, element++);
    else if (!data.entries.empty())
      data.entries = fem::random_values(std::ssize(data.entries), ++seed);
  return example;
}

TEST(Amd, StandardKernelsMatchTheReferenceAt64Lanes) {
  for (const Standard& kernel : standard_kernels(19)) {
    const Example example = example_for(kernel);
    EXPECT_THAT(run(example, Device("sim:64")).back().to_vector<double>(),
                fem::close_to(run(example, Device("reference")).back().to_vector<double>(), 1e-9))
        << kernel.name();
  }
}

TEST(Amd, DenseProductsUseMfmaUntuned) {
  EXPECT_TRUE(
      contains(standard("dg").kernel("div").emit({{"n", 35}, {"T", Type::F64}}, "hip:gfx90a"), "  mma(v"));
}

}  // namespace
}  // namespace ricci::test
