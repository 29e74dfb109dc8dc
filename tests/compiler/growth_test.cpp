// Programs that make compilers explode. Bounds on the size of the code stand in for bounds on time.
#include <fmt/core.h>
#include <pthread.h>

#include <functional>

#include "example.hpp"

namespace ricci::test {
namespace {

// `form` for each number from 1 to `count`, in which {0} is that number and {1} the one before.
std::string repeated(int count, std::string_view form) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format(fmt::runtime(form), i, i - 1);
  return text;
}

void expect_modest(const Example& example, std::size_t most_bytes) {
  for (const char* target : {"cpu:avx512", "cuda:sm_90"})
    EXPECT_LT(emit(example, target).size(), most_bytes) << target;
  EXPECT_TRUE(matches_reference(example, Device("sim")));
}

void on_small_stack(std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
#ifdef __SANITIZE_ADDRESS__
  constexpr std::size_t frame_growth = 8;
#else
  constexpr std::size_t frame_growth = 1;
#endif
  pthread_attr_setstacksize(&attributes, frame_growth * (512 << 10));
  const auto start = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(function))());
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &action), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(Growth, TenOperands) {
  const std::string text = fmt::format("kernel chain({}out y: f64[E,2,2]) {{ y[e,i0,i10] = sum({}1{}) }}",
                                       repeated(10, "in a{0}: f64[E,2,2], "), repeated(9, "i{0}, "),
                                       repeated(10, " * a{0}[e,i{1},i{0}]"));
  expect_modest(example_of(text, {{"E", 3}}), 60'000);
}

TEST(Growth, FiveHundredOutputs) {
  const std::string text =
      fmt::format("kernel fan({}in x: f64[N]) {{\n{}}}", repeated(500, "out y{0}: f64[N], "),
                  repeated(500, "y{0} = x + {0}\n"));
  expect_modest(example_of(text, {{"N", 5}}), 500'000);
}

TEST(Growth, MoreInputsThanALaunchHasParameters) {
  // A balanced tree, which stays shallow however much of it is inlined.
  std::string parameters, body;
  for (int leaf = 600; leaf < 1200; ++leaf) parameters += fmt::format("in t{}: f64[N], ", leaf);
  for (int node = 599; node > 0; --node)
    body += fmt::format("t{} = t{} - t{}\n", node, 2 * node, 2 * node + 1);
  expect_modest(
      example_of(fmt::format("kernel tree({}out y: f64[N]) {{\n{}y = t1 }}", parameters, body), {{"N", 5}}),
      500'000);
}

TEST(Growth, TenThousandStatements) {
  const std::string text = fmt::format("kernel long(in t0: f64[N], out y: f64[N]) {{\n{}y = t10000 }}",
                                       repeated(10'000, "t{0} = t0 - t{1}\n"));
  on_small_stack([&] { expect_modest(example_of(text, {{"N", 5}}), 2'000'000); });
}

TEST(Growth, AThousandPartialWrites) {
  const std::string text =
      fmt::format("kernel rows(inout x: f64[N,1001]) {{\n{}}}", repeated(1000, "x[e < N,{0}] += x[e,{1}]\n"));
  expect_modest(example_of(text, {{"N", 2}}), 3'000'000);
}

TEST(Growth, ChainsOfStencils) {
  for (const auto& [shape, extent] : {std::pair("N", "N"), std::pair("N,9", "9")}) {
    const std::string step =
        fmt::format("t{{0}}[{0}i < {1}] = max(t{{1}}[{0}(i + 1) % {1}], -t{{1}}[{0}max(i - 1, 0)])\n",
                    *extent == 'N' ? "" : "e,", extent);
    const std::string text = fmt::format("kernel smooth(in t0: f64[{0}], out y: f64[{0}]) {{\n{1}y = t100 }}",
                                         shape, repeated(100, step));
    expect_modest(example_of(text, {{"N", 11}}), 500'000);
  }
}

TEST(Growth, ChainsOfViews) {
  const std::string text = fmt::format("kernel shuffle(in t0: f64[N], out y: f64[N]) {{\n{}y = t50 }}",
                                       repeated(50, "t{0}[i < N] = t{1}[(i + i / 2) % N]\n"));
  expect_modest(example_of(text, {{"N", 11}}), 500'000);
}

TEST(Growth, ChainsOfContractions) {
  const std::string text = fmt::format(
      "kernel turn(const A: i32[16,16], in t0: i32[N,16,4], out y: i32[N,16,4]) {{\n{}y = t120 }}",
      repeated(120, "t{0}[e,j,i] = sum(l, A[j,l] * t{1}[e,l,i])\n"));
  expect_modest(example_of(text, {{"N", 1}}), 3'000'000);
}

TEST(Growth, ChainsOfGathers) {
  const std::string text = fmt::format(
      "kernel chase(in t0: i32[N], in x: f64[N,32], out y: f64[N,32]) {{\n{}y[e] = x[t1000[e]] }}",
      repeated(1000, "t{0}[e] = t0[t{1}[e]]\n"));
  Example example = example_of(text, {{"N", 5}});
  fill_with_indices(example["t0"], 5);
  expect_modest(example, 1'000'000);
}

TEST(Growth, RepeatedSquaring) {
  const std::string text = fmt::format("kernel power(in t0: i64[N], out y: i64[N]) {{\n{}y = t200 }}",
                                       repeated(200, "t{0} = t{1} * t{1} + t{1}\n"));
  expect_modest(example_of(text, {{"N", 7}}), 200'000);
}

TEST(Growth, ChainsOfSmallMatrices) {
  const std::string text =
      fmt::format("kernel turn(in a: i32[3,3,N], in t0: i32[3,N], out y: i32[3,N]) {{\n{}y = t40 }}",
                  repeated(40, "t{0}[i,e] = sum(j, a[i,j,e] * t{1}[j,e])\n"));
  expect_modest(example_of(text, {{"N", 7}}), 300'000);
}

TEST(Growth, DegreeFifteenOnASmallStack) {
  on_small_stack([] {
    expect_modest(example_of(standard("helmholtz"), "laplace_stored", {{"n", 16}, {"E", 1}}), 500'000);
  });
}

}  // namespace
}  // namespace ricci::test
