#include <gmock/gmock.h>

#include "explain/facts.hpp"
#include "explain/hardware.hpp"
#include "explain/layered_graph.hpp"
#include "ricci/ricci.hpp"
#include "runtime/nvrtc.hpp"
#include "tuning/fixture.hpp"

namespace ricci::test {
namespace {

Cost cost_of(const std::string& text, Arguments arguments) {
  return explain(compile(text).kernel(), arguments, "sim").cost;
}

TEST(Explain, CountsWhatTheTextbooksDo) {
  const int n = 6, E = 10, points = E * n * n * n;
  for (const char* target : {"cpu", "sim"}) {
    const Kernel ax = standard("helmholtz").kernel("laplace_stored");
    const Cost stored = explain(ax, {{"n", n}, {"E", E}}, target).cost;
    EXPECT_EQ(stored.bytes, 72 * points);
    EXPECT_EQ(stored.flops, (6 * (2 * n - 1) + 18 + 2) * points);
    EXPECT_EQ(explain(ax, {{"n", n}, {"E", E}, {"h1", 1}}, target).cost.bytes, 64 * points + 8);

    const Cost grad =
        explain(standard("dg").kernel("grad"), {{"n", 20}, {"E", E}, {"T", Type::F32}}, target).cost;
    EXPECT_EQ(grad.bytes, 4 * (9 + 4 * 20) * E);
    EXPECT_EQ(grad.flops, (3 * 39 + 15) * 20 * E);
  }
}

TEST(Explain, CountsEachEntryOnce) {
  EXPECT_EQ(
      cost_of("kernel k(in x: f64[N+2], out y: f64[N]) { y[i < N] = x[i] + x[i+1] + x[i+2] }", {{"N", 100}})
          .bytes,
      8 * 202);
  EXPECT_EQ(cost_of("kernel k(in x: f64[3,N], out y: f64[N]) { y = x[0] * x[2] }", {{"N", 100}}).bytes,
            8 * 300);
  EXPECT_EQ(cost_of("kernel k(in x: f64[N], in at: i32[M], out y: f64[M]) { y[i] = x[at[i]] }",
                    {{"N", 100}, {"M", 5}})
                .bytes,
            20 * 5);
}

TEST(Explain, CountsTrianglesAndEstimatesSparseRows) {
  EXPECT_EQ(
      cost_of("kernel k(in A: f64[N,N], in x: f64[N], out y: f64[N]) { y[i] = sum(j <= i, A[i,j] * x[j]) }",
              {{"N", 10}})
          .flops,
      2 * 55 - 10);
  const Explanation sparse = explain(
      compile(R"(kernel k(in row: i32[M+1], in col: i32[K], in a: f64[K], in x: f64[M], out y: f64[M]) {
    y[i < M] = sum(row[i] <= k < row[i+1], a[k] * x[col[k]])
  })")
          .kernel(),
      {{"M", 10}, {"K", 70}}, "sim");
  EXPECT_EQ(sparse.cost.flops, 2 * 70 - 10);
  EXPECT_TRUE(contains(sparse.text(), "estimates"));
}

TEST(Explain, LeavesOutWhatRunsOnce) {
  const Explanation explanation = explain(
      compile("kernel k(in x: f64[P], fixed at: i32[P], inout y: f64[N]) { y[at[p]] += x[p] }").kernel(),
      {{"P", 1000}, {"N", 500}}, "sim");
  ASSERT_GT(explanation.launches.size(), 1);
  EXPECT_TRUE(explanation.launches.front().runs_once);
  EXPECT_EQ(explanation.cost.bytes, explanation.launches.back().cost.bytes);
  EXPECT_GT(explanation.temporary_bytes, 0);
}

TEST(Explain, FindsNoNarrowOperandPaddedToAWholeTile) {
  const Kernel gram =
      compile("kernel k(in a: f64[K,M], out c: f64[M,M]) { c[i,j] = sum(k, a[k,i] * a[k,j]) }").kernel();
  constexpr std::int64_t rows = 1'000'000, input_bytes = rows * 2 * sizeof(double);
  // One copy as it is, and one with the 8 columns of a tensor core, each written and read.
  EXPECT_LT(explain(gram, {{"K", rows}, {"M", 2}}, "sim").temporary_bytes, 2 * 6 * input_bytes);
}

TEST(Explain, SaysWhatItAssumesAndWhatIsNominal) {
  const Kernel mass = standard("dg").kernel("mass");
  const Explanation small = explain(mass, {{"n", 10}}, "cuda:sm_80");
  EXPECT_THAT(small.sizes, testing::Contains(testing::Field(&Explanation::Size::is_assumed, true)));
  EXPECT_GT(small.cost.bytes, 1e6);
  EXPECT_FALSE(small.seconds);
  for (const char* part : {"E assumed", "nominal", "A100", "set by memory", "untuned"})
    EXPECT_TRUE(contains(small.text(), part));
  EXPECT_TRUE(contains(explain(mass, {{"n", 100}}, "cuda:sm_80").text(), "set by arithmetic"));
  EXPECT_FALSE(explain(mass, {{"n", 4}}, "cpu").limits);
  EXPECT_EQ(explain(mass.with_recipe("elements=2"), {{"n", 4}}, "sim").launches.at(0).recipe, "elements=2");
  EXPECT_REFUSED(explain(mass, {{"n", 4}}, "reference"), "no schedule");
}

using ExplainTuned = TuningTest;

TEST_F(ExplainTuned, NamesTheDatabase) {
  const Kernel mass = standard("dg").kernel("mass").bind({{"n", 3}});
  ASSERT_TRUE(mass.tune({{"E", 20}}, Device("sim")).is_stored);
  EXPECT_EQ(explain(mass, {}, "sim").schedule_origin, "database");
}

TEST(Explain, ReportsRegistersWithoutAGpu) {
  if (!runtime::has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
  const auto resources =
      explain(standard("dg").kernel("grad"), {{"n", 10}}, "cuda:sm_90").launches.at(0).resources;
  ASSERT_TRUE(resources);
  EXPECT_THAT(resources->registers, testing::AllOf(testing::Gt(8), testing::Le(255)));
  EXPECT_GT(resources->resident_blocks, 0);
}

TEST(Explain, OccupancyTakesTheTightestLimit) {
  const std::string log = R"(ptxas info    : Function properties for k10
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 16 registers, used 0 barriers
ptxas info    : Function properties for k1
    24 bytes stack frame, 16 bytes spill stores, 40 bytes spill loads
ptxas info    : Used 100 registers, used 1 barriers
)";
  const auto of = [&](const char* function, int threads, int bytes) {
    const auto r = analysis::resources_of({.function = function, .threads = threads, .local_bytes = bytes},
                                          runtime::resources_of(function, log), Target::parse("cuda:sm_90"));
    return std::tuple(r.spill_bytes, r.resident_blocks, r.occupancy, r.limiter);
  };
  EXPECT_EQ(of("k1", 128, 0), std::tuple(16, 4, 0.25, "registers"));
  EXPECT_EQ(of("k10", 1024, 0), std::tuple(0, 2, 1.0, "threads"));
  EXPECT_EQ(of("k10", 32, 0), std::tuple(0, 32, 0.5, "blocks"));
  EXPECT_EQ(of("k10", 256, 100'000), std::tuple(0, 2, 0.25, "shared memory"));
}

TEST(Explain, OccupancyFollowsAmdsRules) {
  const auto of = [&](int registers, int threads, int bytes) {
    const auto r = analysis::resources_of({.threads = threads, .local_bytes = bytes},
                                          {.registers = registers}, Target::parse("hip:gfx90a"));
    return std::tuple(r.resident_blocks, r.occupancy, r.limiter);
  };
  EXPECT_EQ(of(128, 256, 0), std::tuple(4, 0.5, "registers"));
  EXPECT_EQ(of(129, 256, 0), std::tuple(3, 0.375, "registers"));
  EXPECT_EQ(of(32, 64, 0), std::tuple(32, 1.0, "threads"));
  EXPECT_EQ(of(32, 256, 21'800), std::tuple(2, 0.25, "shared memory"));
}

TEST(Explain, TimesOnADeviceAndWritesNothingOfTheCallers) {
  const Kernel kernel =
      compile("kernel k(in x: f64[N], inout y: f64[N], out z: f64[N]) { y += x; z = y }").kernel();
  std::vector<double> y(100, 1), z(100, 2);
  const Explanation explanation = explain(kernel, {{"y", View(y)}, {"z", View(z)}}, Device::list().front());
  EXPECT_GT(explanation.seconds, 0);
  EXPECT_GT(explanation.limits.value().bytes_per_second, 0);
  EXPECT_TRUE(contains(explanation.text(), "measured"));
  EXPECT_THAT(y, testing::Each(1));
  EXPECT_THAT(z, testing::Each(2));
}

TEST(Explain, CountsALargeProductHoweverItRuns) {
  const Kernel kernel = compile(R"(kernel k(in a: f64[M,K], in b: f64[K,N], out c: f64[M,N]) {
    c[i,j] = sum(k, a[i,k] * b[k,j])
  })")
                            .kernel();
  const std::vector<Argument> sizes{{"M", 512}, {"N", 256}, {"K", 1024}};
  // Only a device that is present can have a BLAS.
  for (const Explanation& explanation :
       {explain(kernel, sizes, "cuda"), explain(kernel, sizes, Device("cpu"))}) {
    EXPECT_NEAR(explanation.cost.flops / (2.0 * 512 * 256 * 1024), 1, 0.01) << explanation.text();
    EXPECT_EQ(explanation.cost.bytes - explanation.temporary_bytes, 8 * (768 * 1024 + 512 * 256))
        << explanation.text();
  }
}

TEST(Explain, TimesEachLaunchButThoseThatRunOnce) {
  const Kernel kernel = compile(R"(kernel k(in x: f64[P], fixed at: i32[P], inout y: f64[N], out s: f64) {
    y[at[p]] += x[p]
    s = sum(i, y[i])
  })")
                            .kernel();
  const Explanation explanation = explain(kernel, {{"P", 5000}, {"N", 3000}}, Device::list().front());
  ASSERT_GT(explanation.launches.size(), 1);
  for (const auto& launch : explanation.launches)
    EXPECT_EQ(launch.seconds > 0, !launch.runs_once) << explanation.text();
}

TEST(ExplainPage, IsWholeAndKeepsTextAsText) {
  const Kernel kernel = compile(R"(import helmholtz
    kernel k(const D: f64[3,3], in g: f64[E,7], in u: f64[E,3,3,3], out w: f64[E,3,3,3], out a: f64[A], out b: f64[B]) {
      for e < E { w[e] = laplace_element(D, stored(g[e], 0, ...), 1, u[e]) }
      a[i] = i; b[i] = i
    })")
                            .kernel("k");
  Explanation explanation = explain(kernel, {}, "cuda:sm_90");
  const std::string markup = "<script>\"&";
  Explanation::Launch& launch = explanation.launches.at(0);
  for (std::string* text :
       {&explanation.kernel, &explanation.device, &explanation.source, &explanation.schedule_detail,
        &explanation.notes.emplace_back(), &explanation.sizes.at(0).name, &launch.name, &launch.recipe,
        &launch.schedule, &launch.reads.at(0).array, &launch.steps.at(0).name, &launch.steps.at(0).shape,
        &launch.steps.at(0).operation})
    *text = markup;
  const std::string page = explanation.html();
  for (const char* part : {"<script", "src=", "http", "@import", "nan", "inf"})
    EXPECT_EQ(page.find(part), page.npos) << part;
  for (const char* part : {"&lt;script&gt;&quot;&amp;", "class=\"roofline\"", "class=\"dataflow\"",
                           "Launch 3", "Generated source"})
    EXPECT_TRUE(contains(page, part));
}

TEST(ExplainPage, CopesWithNoWork) {
  for (const char* body : {"", "x[i] = x[N-1-i]", "x = x * x"}) {
    const Kernel kernel = compile(std::string("kernel k(inout x: f64[N]) {") + body + "}").kernel();
    for (const int N : {0, 5})
      EXPECT_EQ(explain(kernel, {{"N", N}}, "cuda").html().find("nan"), std::string::npos) << body;
  }
}

TEST(ExplainPage, BoxesOfARowStayApart) {
  analysis::LayeredGraph graph;
  for (int node = 0; node < 40; ++node) {
    graph.add(node / 8, 30 + node * 7 % 50);
    if (node >= 8) graph.connect(node * 5 % 8, static_cast<int>(graph.nodes().size()) - 1);
  }
  const double width = graph.arrange();
  for (const auto& a : graph.nodes()) {
    EXPECT_LE(a.x + a.width / 2, width);
    for (const auto& b : graph.nodes())
      EXPECT_TRUE(&a == &b || a.row != b.row || std::abs(a.x - b.x) > (a.width + b.width) / 2);
  }
}

TEST(ExplainText, QuantitiesHaveThreeDigits) {
  EXPECT_EQ(analysis::quantity(301'989'888, "B"), "302 MB");
  EXPECT_EQ(analysis::quantity(999'700, "B"), "1 MB");
  EXPECT_EQ(analysis::quantity(9.014e-5, "s"), "90.1 µs");
}

}  // namespace
}  // namespace ricci::test
