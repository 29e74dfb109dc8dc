// That the compiler does what makes code fast: fusing, factorising, and using the structure of tables.
#include <functional>

#include "api/executables.hpp"
#include "example.hpp"
#include "frontend/frontend.hpp"
#include "runtime/binding.hpp"

namespace ricci::test {
namespace {

using Kind = loops::Instruction::Kind;
using pipeline::Compilation;

/// A kernel whose compilation a test may look at, or damage.
class Intercepted final : public runtime::KernelSource {
 public:
  Intercepted(frontend::Module text, const std::string& name, std::function<void(Compilation&)> intercept)
      : text_(std::move(text)), intercept_(std::move(intercept)) {
    while (!name.empty() && text_.kernels().at(number_).name != name) ++number_;
  }

  const runtime::Signature& signature() const override { return text_.kernels()[number_]; }
  std::string emit(const runtime::Specialisation& specialisation, const Target& target,
                   Stage) const override {
    return compile(specialisation, target).plan.source;
  }

 private:
  std::unique_ptr<runtime::Executable> build(const runtime::Specialisation& specialisation,
                                             const runtime::Backend& backend) const override {
    return api::compiled_executable(compile(specialisation, backend.target()));
  }

  Compilation compile(const runtime::Specialisation& specialisation, const Target& target) const {
    Compilation result =
        pipeline::compile(text_.elaborate(number_, specialisation), signature(), specialisation, target);
    intercept_(result);
    return result;
  }

  frontend::Module text_;
  std::function<void(Compilation&)> intercept_;
  int number_ = 0;
};

Compilation compilation_of(const frontend::Module& text, const std::string& name, Arguments arguments,
                           std::string_view target) {
  Compilation kept;
  const auto keep = [&](const Compilation& compilation) { kept = compilation; };
  runtime::make_kernel(std::make_shared<Intercepted>(text, name, keep)).emit(arguments, target);
  return kept;
}

// Of floats, for one element.
i64 multiplications(const loops::Function& function, const loops::Body& body) {
  i64 count = 0;
  for (const loops::Instruction& it : body) {
    count += multiplications(function, it.body) * (it.kind == Kind::For ? std::max<i64>(it.immediate, 1) : 1);
    if (it.kind == Kind::Compute && (it.op == Op::Mul || it.op == Op::Fma) &&
        is_float(function.values[it.result].type))
      count += function.values[it.result].lanes;
  }
  return count;
}

// With A along the slower of two axes.
i64 multiplications_by(const Doubles& A) {
  const auto text = frontend::Module::parse(
      "kernel apply(const A: f64[8,8], in u: f64[E,8,8], out v: f64[E,8,8]) { v[e,j,i] = sum(l, A[j,l] * "
      "u[e,l,i]) }");
  const loops::Function function =
      compilation_of(text, "", {{"A", View(A, {8, 8})}}, "cpu:avx512").functions.at(0);
  return multiplications(function, function.body);
}

Doubles dense_matrix() {
  Doubles A(64);
  std::iota(A.begin(), A.end(), 2);
  for (double& entry : A) entry *= entry;
  return A;
}

TEST(Structure, DealiasedAdvectionIsOneLaunch) {
  const Compilation advection = compilation_of(frontend::Module::standard("neko"), "advection",
                                               {{"n", 8}, {"m", 12}, {"T", Type::F64}}, "cuda:sm_90");
  EXPECT_EQ(advection.plan.launches.size(), 1);
}

TEST(Structure, StandardKernelsKeepTheirTemporariesInTheElement) {
  for (const char* file : {"neko", "helmholtz"}) {
    const auto text = frontend::Module::standard(file);
    for (const runtime::Signature& kernel : text.kernels()) {
      std::vector<Argument> arguments{{"T", Type::F64}};
      for (const auto& size : kernel.sizes)
        if (size.is_static)
          arguments.emplace_back(size.name, kernel.name == "helmholtz_class"
                                                ? sizes_of_trilinear_class(8).at(size.name)
                                            : size.name == "m" ? 12
                                                               : 8);
      for (const char* target : {"cpu:avx2", "cuda:sm_90"})
        EXPECT_EQ(compilation_of(text, kernel.name, arguments, target).plan.temporary_bytes.size(), 0)
            << kernel.name << " on " << target;
    }
  }
}

TEST(Structure, EveryBarrierOfTheLaplacianIsNeeded) {
  const Example example = example_of(standard("helmholtz"), "laplace_stored", {{"n", 8}, {"E", 2}});
  const auto is_barrier = [](const loops::Instruction& it) { return it.kind == Kind::Barrier; };
  const auto run_edited = [&](const std::function<void(loops::Body&)>& edit) {
    const auto intercept = [&](Compilation& compilation) { edit(compilation.functions.at(0).body); };
    run(runtime::make_kernel(std::make_shared<Intercepted>(frontend::Module::standard("helmholtz"),
                                                           example.kernel, intercept)),
        example, Device("sim"));
  };
  std::vector<std::ptrdiff_t> places;
  run_edited([&](const loops::Body& body) {
    for (std::ptrdiff_t place = 0; place < std::ssize(body); ++place)
      if (is_barrier(body[place])) places.push_back(place);
  });
  EXPECT_FALSE(places.empty());
  for (const std::ptrdiff_t place : places)
    EXPECT_THROW(run_edited([&](loops::Body& body) { body.erase(body.begin() + place); }), std::logic_error);
}

TEST(Structure, ALongMaximumStaysALoopOnACpu) {
  const std::string source =
      compile("kernel k(in x: f64[64,64], out top: f64) { top = maximum(i, j, x[i,j]) }")
          .kernel()
          .emit({}, "cpu:avx512");
  EXPECT_LT(std::ranges::count(source.substr(source.find("extern")), '?'), 64);
}

TEST(Structure, OneSumOverThreeIndicesIsFactorised) {
  const auto text = frontend::Module::parse(R"(
    kernel resample(const A: f64[8,8], in u: f64[E,8,8,8], out v: f64[E,8,8,8]) {
      v[e,k,j,i] = sum(p, q, r, A[k,p] * A[j,q] * A[i,r] * u[e,p,q,r])
    })");
  const loops::Function function = compilation_of(text, "", {}, "cpu:avx512").functions.at(0);
  EXPECT_EQ(multiplications(function, function.body), 3 * 8 * 8 * 8 * 8);
}

TEST(Structure, ZerosAndOnesOfATableTakeNoMultiplication) {
  Doubles A = dense_matrix();
  EXPECT_EQ(multiplications_by(A), 64 * 8);
  for (int place = 0; place < 64; ++place)
    if (place % 9 != 0) A[place] = place % 9 == 1 ? 1 : 0;
  EXPECT_EQ(multiplications_by(A), 8 * 8);
}

TEST(Structure, MirrorSymmetrySavesMultiplications) {
  for (const int sign : {1, -1})
    EXPECT_LT(multiplications_by(mirrored({.entries = dense_matrix()}, sign).entries), 64 * 8 * 2 / 3);
}

}  // namespace
}  // namespace ricci::test
