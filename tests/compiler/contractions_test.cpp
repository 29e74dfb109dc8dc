// Large contractions and permutations: in Ricci's own tiles, and through the device's BLAS.
#include <fmt/ranges.h>

#include <cmath>

#include "api/options.hpp"
#include "devices.hpp"
#include "example.hpp"
#include "runtime/backend.hpp"
#include "runtime/system.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

constexpr const char* matrix_product = R"(
  kernel product(in a: f64[M,K], in b: f64[K,N], out c: f64[M,N]) { c[i,j] = sum(k, a[i,k] * b[k,j]) })";

bool has_blas(Device device) {
  const auto ask = device.backend().target().has_blas;
  return ask != nullptr && ask();
}

/// Runs on the device with its BLAS, if it has one, and without.
class Contractions : public DeviceTest {
 protected:
  void check(const Example& example, std::uint64_t scramble = 0) const {
    const std::vector<Array> expected = run(example, Device("reference"));
    if (has_blas(device)) {
      EXPECT_TRUE(gives(expected, with_fresh_code(example), device, scramble)) << "with the BLAS";
    }
    const ScopedVariable setting("RICCI_BLAS", "off");
    EXPECT_TRUE(gives(expected, with_fresh_code(example), device, scramble));
  }

  static Example with_fresh_code(Example example) {
    example.module = api::with_options(example.module, {});
    return example;
  }
};
RICCI_TEST_ON(Contractions, compiled_devices());

/// A contraction with each of its arrays in a random order.
class RandomContraction {
 public:
  explicit RandomContraction(std::uint64_t seed) : random_(seed), type_(random_.one_in(4) ? "f32" : "f64") {
    const std::string batch = random_.one_in(3) ? indices("z", 3) : "", rows = indices("ijp", 45),
                      columns = indices("mn", 30), summed = indices("kl", 17);
    const std::string a = array("in", "a", batch + rows + summed),
                      b = array("in", "b", batch + columns + summed);
    const std::string c = array("inout", "c", batch + rows + columns);
    const std::string first = random_.one_in(4) ? fmt::format("abs({} + 1)", a) : a;
    const std::string sum = fmt::format("sum({}, {} * {})", fmt::join(summed, ", "), first, b);
    text = fmt::format("kernel random({}) {{ {} {} {} }}", fmt::join(parameters_, ", "), c,
                       random_.pick({"=", "=", "+=", "= 2 *"}), sum);
  }

  std::string text;
  Sizes sizes;

 private:
  /// Some of the letters, with extents whose product is about `points`. Most are known only at run time.
  std::string indices(std::string letters, i64 points) {
    letters.resize(random_.between(1, std::ssize(letters)));
    const auto typical = static_cast<i64>(std::pow(points, 1.0 / static_cast<double>(letters.size())));
    for (const char letter : letters) {
      const i64 extent = random_.between(typical / 2, typical * 2);
      extents_[letter] = random_.one_in(3) ? std::to_string(extent) : std::string{'N', letter};
      sizes[extents_[letter]] = extent;
    }
    return letters;
  }

  std::string array(std::string_view role, std::string_view name, const std::string& letters) {
    std::string order;
    std::vector<std::string> shape;
    for (const i64 place : random_.permutation(std::ssize(letters))) {
      order += letters[place];
      shape.push_back(extents_.at(letters[place]));
    }
    parameters_.push_back(fmt::format("{} {}: {}[{}]", role, name, type_, fmt::join(shape, ",")));
    return fmt::format("{}[{}]", name, fmt::join(order, ","));
  }

  Random random_;
  std::string type_;
  std::map<char, std::string> extents_;
  std::vector<std::string> parameters_;
};

TEST_P(Contractions, MatchTheReferenceInAnyOrder) {
  for (const std::uint64_t seed : seeds(device == Device("sim") ? 12 : 5)) {
    const RandomContraction contraction(seed);
    SCOPED_TRACE(fmt::format("seed {}: {} with {}", seed, contraction.text, contraction.sizes));
    check(example_of(contraction.text, contraction.sizes), seed % 4 == 0 ? seed : 0);
  }
}

TEST_P(Contractions, TakeEmptyAndSingleExtents) {
  for (const Sizes& sizes : {Sizes{{"M", 3}, {"K", 0}, {"N", 5}}, Sizes{{"M", 0}, {"K", 4}, {"N", 5}},
                             Sizes{{"M", 1}, {"K", 1}, {"N", 1}}})
    check(example_of(matrix_product, sizes));
}

TEST_P(Contractions, TakeStridedAndAliasedArguments) {
  Example strided = example_of(matrix_product, {{"M", 67}, {"K", 5}, {"N", 70}});
  strided["a"].layout = Layout::Fortran;
  strided["c"].layout = Layout::Spaced;
  check(strided);

  Example aliased = example_of(matrix_product, {{"M", 70}, {"K", 9}, {"N", 9}});
  aliased["c"].same_as = "a";
  check(aliased);
}

TEST_P(Contractions, TakeSlicesTablesAndChains) {
  check(example_of(R"(
    kernel chain(in a: f64[2,M,K], in b: f64[K,260], const t: f64[260,70], out c: f64[70,M], out d: f64[M,260]) {
      d[i,j] = sum(k, a[1,i,k] * b[k,j])
      c[l,i] = sum(j, d[i,j] * t[j,l])
    })",
                   {{"M", 7}, {"K", 3}}));
}

TEST_P(Contractions, TakeFixedOperandsThatNothingElseReads) {
  check(
      example_of("kernel product(fixed a: f64[M,K], fixed b: f64[K,N], out c: f64[M,N]) { c[i,j] = sum(k, "
                 "a[i,k] * b[k,j]) }",
                 {{"M", 7}, {"K", 3}, {"N", 5}}));
}

TEST_P(Contractions, ShareOutALongSumWithFewResults) {
  check(example_of(
      "kernel gram(in a: f64[E,9], in b: f64[E,11], out g: f64[11,9]) { g[j,i] = sum(e, a[e,i] * b[e,j]) }",
      {{"E", 1031}}));
}

TEST_P(Contractions, NeverStoreAFunctionOfPairs) {
  const Example example = example_of(R"(
    kernel pairs(in x: i64[N], in q: i64[N,C], out f: i64[N,C]) { f[i,c] = sum(j, abs(x[i] - x[j]) * q[j,c]) })",
                                     {{"N", 37}, {"C", 5}});
  check(example);
  const std::string graph = emit(example, "cpu", Stage::Graph);
  EXPECT_TRUE(contains(graph.substr(graph.find("reduce(")), "abs("));
}

TEST_P(Contractions, PermuteTileByTile) {
  const Example transposed = example_of(R"(
    kernel transposed(in a: f32[M,N], in b: f32[M,N], inout c: f32[N,M]) { c[j,i] += a[i,j] * b[i,j] })",
                                        {{"M", 37}, {"N", 70}});
  const Example reversed = example_of(
      "kernel reversed(in a: f64[12,N,1,5,41], out c: f64[41,1,5,N,12]) { c[l,u,k,j,i] = a[i,j,u,k,l] }",
      {{"N", 4}});
  for (const Example& example : {transposed, reversed}) {
    EXPECT_TRUE(contains(emit(example, "cpu", Stage::Graph), "tile_"));
    EXPECT_TRUE(matches_reference(example, device));
  }
}

TEST(ElementLocalContractions, StayWhole) {
  const Example lift = example_of(R"(
    kernel lift(in m: f64[100,170], in u: f64[E,170], out w: f64[E,100]) { w[e,i] = sum(j, m[i,j] * u[e,j]) })",
                                  {{"E", 1}});
  EXPECT_FALSE(contains(emit(lift, "cuda", Stage::Graph), " over "));
  EXPECT_TRUE(contains(emit(example_of(matrix_product, {{"M", 1}, {"K", 1}, {"N", 1}}), "cuda", Stage::Graph),
                       " over "));
}

/// Real numbers, whose sums depend on their order.
std::vector<double> product_on(Device device, const Kernel& kernel, i64 n) {
  std::vector<double> entries(n * n);
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = std::sin(static_cast<double>(i));
  const Array a(device, View(entries, {n, n})), c(device, Type::F64, {n, n});
  kernel({{"a", a}, {"b", a}, {"c", c}});
  return c.to_vector<double>();
}

TEST(Blas, GivesTheSameBitsOnAnyNumberOfThreads) {
  if (!has_blas(Device("cpu"))) GTEST_SKIP() << "OpenBLAS is not installed";
  const Kernel kernel = compile(matrix_product).kernel();
  const std::vector<double> alone = product_on(Device("cpu", {.threads = 1}), kernel, 601);
  EXPECT_EQ(product_on(Device("cpu", {.threads = 3}), kernel, 601), alone);

  const ScopedVariable setting("RICCI_BLAS", "off");
  const std::vector<double> own = product_on(Device("cpu"), compile(matrix_product).kernel(), 601);
  for (std::size_t i = 0; i < own.size(); ++i) ASSERT_NEAR(own[i], alone[i], 1e-11) << i;
}

TEST(Blas, ComputesAProductOfMatricesWithNoOtherCode) {
  if (!has_blas(Device("cpu"))) GTEST_SKIP() << "OpenBLAS is not installed";
  const ScopedVariable no_compiler("RICCI_CXX", "false");
  EXPECT_TRUE(matches_reference(example_of(R"(
    kernel turned(in a: f32[K,B,M], in b: f32[N,K], out c: f32[B,N,M]) { c[z,j,i] = sum(k, a[k,z,i] * b[j,k]) })",
                                           {{"M", 7}, {"K", 3}, {"N", 5}, {"B", 2}}),
                                Device("cpu")));
}

TEST(Blas, LeavesTheHostProgramItsThreads) {
  if (!has_blas(Device("cpu"))) GTEST_SKIP() << "OpenBLAS is not installed";
  int (*threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
  const runtime::SharedLibrary library("libopenblas.so.0");
  library.find("openblas_get_num_threads", threads);
  library.find("openblas_set_num_threads", set_threads);
  const int before = threads();
  for (const int count : {2, 1, before}) {
    set_threads(count);
    product_on(Device("cpu"), compile(matrix_product).kernel(), 9);
    EXPECT_EQ(threads(), count);
  }
}

TEST(Blas, RefusesAnUnknownSetting) {
  const ScopedVariable setting("RICCI_BLAS", "maybe");
  EXPECT_REFUSED(product_on(Device("cpu"), compile(matrix_product).kernel(), 2), "must be on or off");
}

}  // namespace
}  // namespace ricci::test
