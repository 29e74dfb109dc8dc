#include "api/executables.hpp"
#include "api/options.hpp"
#include "devices.hpp"
#include "fixture.hpp"
#include "runtime/binding.hpp"
#include "runtime/blas.hpp"
#include "runtime/nvrtc.hpp"
#include "schedule/text.hpp"
#include "tune/finals.hpp"

namespace ricci::test {
namespace {

using Outcome = TuneReport::Candidate::Outcome;
using Doubles = std::vector<double>;
using schedule::Recipe;

const Device sim("sim");
const std::string lift = lift_of("a[f,e,j]");

/// Register caps change the source of any kernel with a batch axis, whatever the compiler's own candidates
/// are.
tune::Subject with_caps(const Kernel& kernel, const std::vector<int>& caps = {48, 200}) {
  tune::Subject subject = api::subject_of(kernel);
  subject.candidates = [=](const passes::Kernel& /*launch*/, const Target& /*target*/) {
    std::vector<Recipe> recipes(1);
    for (const int registers : caps) recipes.push_back({.registers = registers});
    return recipes;
  };
  return subject;
}

std::vector<Outcome> outcomes(const TuneReport::Launch& launch) {
  std::vector<Outcome> all;
  for (const TuneReport::Candidate& candidate : launch.candidates) all.push_back(candidate.outcome);
  return all;
}

database::Entry entry_for_lift() {
  return {.key = Elaborated(lift).key(),
          .contractions = Elaborated(lift).contractions(),
          .target = sim.target(),
          .device = sim.name(),
          .recipes = {{.registers = 77}}};
}

TuneOptions unhurried() { return {.budget_seconds = 1e6}; }

using Tuner = TuningTest;

TEST_F(Tuner, StoresAnEntryThatLaterCompilationsFind) {
  const TuneReport report =
      tune::tune(with_caps(compile(lift).kernel(), {48, 200, 200}), {{"E", 9}}, sim, unhurried());
  ASSERT_EQ(report.launches.size(), 1);
  EXPECT_TRUE(std::ranges::is_permutation(
      outcomes(report.launches[0]),
      std::vector{Outcome::Timed, Outcome::Timed, Outcome::Timed, Outcome::Duplicate}));
  EXPECT_EQ(report.unchecked, "");
  EXPECT_GT(report.seconds, 0);
  EXPECT_LE(report.seconds, report.untuned_seconds);

  const Elaborated expression(lift_of("0.5 * (a[f,e,j] + b[f,e,j])"));
  const auto match =
      entries.find(expression.program, expression.specialisation, sim.target(), [] { return sim.name(); });
  ASSERT_TRUE(match);
  EXPECT_EQ(match->entry.key, Elaborated(lift).key());
  EXPECT_EQ(match->entry.note, "lift E=9");
  EXPECT_EQ(to_string(match->entry.recipes.at(0)), report.launches[0].recipe);
}

TEST_F(Tuner, RejectsACandidateThatIsWrongAtEitherSize) {
  const Kernel kernel = compile("kernel k(in x: f64[N], out y: f64[N]) { y = 2 * x }").kernel();
  tune::Subject subject = with_caps(kernel, {48, 100, 200});
  subject.load = [](pipeline::Compilation compilation) {
    // One leaves out its last block, and the other every block that the small problem does not have.
    std::vector<runtime::Formula::Term>& blocks = compilation.plan.launches[0].blocks.terms;
    const i64 enough = compilation.plan.launches[0].blocks.evaluate(std::vector<i64>{2053});
    if (compilation.kernels[0].recipe.registers == 48)
      blocks.insert(blocks.end(), {{Op::Literal, 1}, {Op::Sub}});
    if (compilation.kernels[0].recipe.registers == 100)
      blocks.insert(blocks.end(), {{Op::Literal, enough}, {Op::Min}});
    return api::compiled_executable(std::move(compilation));
  };
  const TuneReport::Launch launch = tune::tune(subject, {{"N", 5000}}, sim, unhurried()).launches.at(0);
  EXPECT_EQ(outcomes(launch), (std::vector{Outcome::Timed, Outcome::Wrong, Outcome::Wrong, Outcome::Timed}));
  EXPECT_TRUE(contains(launch.candidates[1].detail, "reference"));
  EXPECT_TRUE(contains(launch.candidates[2].detail, "untuned"));
}

TEST_F(Tuner, KeepsTheBestSoFarWhenStopped) {
  TuneOptions options = unhurried();
  options.progress = [](const TuneProgress& /*progress*/) { return false; };
  const tune::Subject subject = with_caps(compile(lift).kernel());
  EXPECT_FALSE(tune::tune(subject, {{"E", 9}}, sim, options).is_stored);
  EXPECT_FALSE(tune::tune(subject, {{"E", 9}}, sim, {.budget_seconds = 1e-9}).is_stored);
  EXPECT_EQ(entries.own_entries().size(), 0);

  options.progress = [](const TuneProgress& progress) { return progress.timed < 2; };
  const TuneReport report = tune::tune(subject, {{"E", 9}}, sim, options);
  EXPECT_EQ(outcomes(report.launches.at(0)), (std::vector{Outcome::Timed, Outcome::Timed, Outcome::Untried}));
  EXPECT_EQ(entries.own_entries().size(), 1);
}

TEST_F(Tuner, KeepsAnEntryWhenThereIsNothingToTime) {
  entries.store(entry_for_lift());
  const TuneReport report = tune::tune(with_caps(compile(lift).kernel()), {{"E", 0}}, sim, unhurried());
  EXPECT_FALSE(report.is_stored);
  EXPECT_EQ(report.launches.size(), 0);
  EXPECT_EQ(entries.own_entries().at(0).recipes.at(0).registers, 77);
}

TEST_F(Tuner, StoresNothingForALibraryCall) {
  if (!runtime::has_openblas()) GTEST_SKIP() << "OpenBLAS is not installed";
  const Kernel product = compile(R"(
    kernel k(in a: f64[M,K], in b: f64[K,N], out c: f64[M,N]) { c[i,j] = sum(k, a[i,k] * b[k,j]) })")
                             .kernel();
  EXPECT_FALSE(product.tune({{"M", 9}, {"K", 9}, {"N", 9}}, Device("cpu"), unhurried()).is_stored);
}

TEST_F(Tuner, TriesTheKnownRecipeFirst) {
  entries.store(entry_for_lift());
  const TuneReport report = tune::tune(with_caps(compile(lift).kernel()), {{"E", 9}}, sim, unhurried());
  EXPECT_EQ(report.launches.at(0).candidates.at(1).recipe, "registers=77");
  EXPECT_EQ(entries.own_entries().size(), 1);
}

TEST_F(Tuner, MakesUpValidIndicesAndSizes) {
  const Kernel kernel = compile(R"(
    kernel k(in x: f32[3*N], in at: i32[M,2], fixed to: i64[M], fixed unique place: i32[N], in keep: bool[M], in k: i32,
             inout y: f32[N], inout z: i64[N], out signs: bool[M]) {
      y[to[m]] += where(keep[m], sum(d < 3, c, x[3 * at[m,c] + d]), 0)
      z[place[n]] = k * n
      signs[m] = x[at[m,0]] > 1
    })")
                            .kernel();
  const TuneReport report = tune::tune(with_caps(kernel, {48}), {{"N", 50}, {"M", 70}}, sim, unhurried());
  EXPECT_EQ(report.unchecked, "");
  EXPECT_GT(report.launches.size(), 1);
  for (const TuneReport::Launch& launch : report.launches)
    for (const Outcome outcome : outcomes(launch))
      EXPECT_TRUE(outcome == Outcome::Timed || outcome == Outcome::Duplicate);
  EXPECT_EQ(entries.own_entries().at(0).recipes.size(), report.launches.size());

  const Kernel shifted =
      compile("kernel k(in x: f64[N], in at: i32[N], out y: f64[N]) { y[i] = x[at[i] - 1] }").kernel();
  EXPECT_REFUSED(shifted.tune({{"N", 9}}, sim), "the entries of at were made up");
}

TEST_F(Tuner, RefusesWhatItCannotTune) {
  const Kernel kernel = compile(lift_of("flux[f,e,j]", "flux = a + b")).kernel();
  EXPECT_REFUSED(kernel.tune({}, Device("reference")), "no schedules");
  EXPECT_REFUSED(kernel.tune({}, sim, {.budget_seconds = 0}), "positive");
  EXPECT_REFUSED(kernel.dump({"flux"}).tune({}, sim), "dumps");
  EXPECT_REFUSED(kernel.with_recipe("elements=2").tune({}, sim), "schedule of its own");
  EXPECT_REFUSED(kernel.tune({{"F", 3}}, sim), "nothing is named 'F'");
  write_file(entries.folder(), "");
  EXPECT_REFUSED(kernel.tune({}, sim), "cannot make the folder");
}

class TunerOnDevice : public TuningTest, public testing::WithParamInterface<Device> {};
RICCI_TEST_ON(TunerOnDevice, compiled_devices());

TEST_P(TunerOnDevice, LeavesTheArraysAloneAndRenewsPreparedCalls) {
  const Device device = GetParam();
  constexpr int count = 2500;
  const Kernel kernel = compile(R"(
    kernel k(const c: f64[2], in a: f64, in g: f64[2,N], in x: f64[N], in at: i32[N], inout y: f64[N], out z: f64[N]) {
      y[i] += a * sum(d, c[d] * g[d,i]) + g[0,at[i]]
      z = 2 * x
    })")
                            .kernel()
                            .bind({{"c", View(Doubles{1, 2})}});
  const Array ones = Array::full(device, Type::F64, {count}, 1),
              x = Array::full(device, Type::F64, {count}, 3),
              spaced = Array::full(device, Type::F64, {2 * count}, 5),
              at = Array::full(device, Type::I32, {count}, count);
  const std::vector<Argument> arguments{{"a", 2.0},
                                        {"g", View::stack({ones, ones})},
                                        {"x", x},
                                        {"at", at.one_based()},
                                        {"y", spaced.slice(0, 2 * count - 1, -1, -2)},
                                        {"z", x}};
  kernel(arguments);
  const Doubles before = spaced.to_vector<double>();

  const TuneReport report = tune::tune(with_caps(kernel, {48}), arguments, device, unhurried());
  EXPECT_EQ(report.unchecked, "");
  for (const TuneReport::Launch& launch : report.launches)
    for (const Outcome outcome : outcomes(launch))
      EXPECT_TRUE(outcome == Outcome::Timed || outcome == Outcome::Duplicate);
  EXPECT_EQ(spaced.to_vector<double>(), before);
  EXPECT_EQ(x.to_vector<double>(), Doubles(count, 6));

  const std::size_t after_tuning = kernel.binding().source()->executable_count();

  kernel(arguments);
  EXPECT_EQ(kernel.binding().source()->executable_count(), after_tuning + 1);
  EXPECT_EQ(spaced.to_vector<double>().back(), 5 + 2 * 7);
}

TEST_F(Tuner, TakesEinsumsByShapeInAnyOrderOfMembers) {
  const View matrix(nullptr, Type::F64, {3, 3}), field(nullptr, Type::F64, {130, 3});
  TuneOptions options = unhurried();
  options.progress = [](const TuneProgress& /*progress*/) { return false; };
  const auto key = [&](const std::vector<EinsumBatch::Member>& members, Views operands) {
    return EinsumBatch(members).tune(operands, sim, options).key;
  };
  const std::string original = key({{"ij,ej->ei", {0, 1}}, {"ji,ej->ei", {0, 2}}}, {matrix, field, field});
  EXPECT_EQ(key({{"nb,ba->na", {0, 2}}, {"xy,qy->qx", {2, 1}}}, {field, field, matrix}), original);
  EXPECT_NE(key({{"ij,ej->ei", {0, 1}}, {"ji,ej->ei", {0, 1}}}, {matrix, field}), original);
}

TEST(Finals, KeepTheUntunedUnlessItIsBeatenBeyondNoise) {
  const tune::Samples untuned{100, 104, 98, 101, 99};
  EXPECT_EQ(tune::winner_among({untuned, {99.5, 103.5, 97.5, 100.5, 98.5}}), 0);
  EXPECT_EQ(tune::winner_among({untuned, {90, 110, 90, 110, 90}}), 0);
  EXPECT_EQ(tune::winner_among({untuned, {95, 96, 95, 94, 120}, {90, 91, 90, 92, 90}, {97, 97, 97, 97, 97}}),
            2);
}

TEST(Resources, AreReadFromTheAssemblersLog) {
  if (!runtime::has_nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  const std::string source = R"(extern "C" __global__ void __launch_bounds__(1024, 2) tight(double* x) {
      double held[40];
      _Pragma("unroll") for (int i = 0; i < 40; ++i) held[i] = ((volatile double*)x)[i];
      _Pragma("unroll") for (int i = 0; i < 40; ++i) ((volatile double*)x)[39 - i] = held[i];
    }
    extern "C" __global__ void tight2(double* x) { *x = 1; })";
  const std::string log = runtime::cached_log(source, Target::parse("cuda:sm_90"));
  EXPECT_EQ(runtime::resources_of("tight", log).registers, 32);
  EXPECT_GT(runtime::resources_of("tight", log).spill_bytes, 0);
  EXPECT_EQ(runtime::resources_of("tight2", log).spill_bytes, 0);
}

}  // namespace
}  // namespace ricci::test
