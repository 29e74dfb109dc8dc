// Sizes at which compilers go wrong: every order, the tails of vectors and blocks, and very long arrays.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <deque>

#include "devices.hpp"
#include "example.hpp"

namespace ricci::test {
namespace {

using AnySize = DeviceTest;
RICCI_TEST_ON(AnySize, compiled_devices());

// Compiling and simulating every order takes minutes, so all but a soak run take a sample.
std::vector<i64> orders(std::vector<i64> sample) {
  if (!is_soak_run()) return sample;
  std::vector<i64> all(20);
  std::iota(all.begin(), all.end(), 1);
  return all;
}

Example laplacian(i64 order, i64 elements) {
  Example example = example_of(standard("helmholtz"), "laplace_stored", {{"n", order + 1}, {"E", elements}});
  example["D"] = mirrored(example["D"], -1);
  return example;
}

// `reference` would take hours over the library's sums of three indices, so it gets them one at a time.
constexpr const char* stepwise_advection = R"(
  import linalg
  import hexahedron
  fn resample(A, u) {
    a[k,j,i] = sum(l, A[i,l] * u[k,j,l])
    b[k,j,i] = sum(l, A[j,l] * a[k,l,i])
    c[k,j,i] = sum(l, A[k,l] * b[l,j,i])
    return c
  }
  kernel advection<m, n>(const I: f64[m,n], const D: f64[m,m], const weights: f64[m], in R: f64[3,3,E,m,m,m],
                         in v: f64[3,E,n,n,n], out dv: f64[3,E,n,n,n]) {
    for e < E {
      fine = [resample(I, v[0,e]), resample(I, v[1,e]), resample(I, v[2,e])]
      carrier = matvec(R[:,:,e], fine)
      for c < 3 { dv[c,e] = resample(transpose(I), weighted(weights, dot(carrier, gradient(D, fine[c])))) }
    }
  })";

testing::AssertionResult advects(i64 order, Device device) {
  const i64 n = order + 1;
  Example example = example_of(standard("neko"), "advection", {{"n", n}, {"m", 3 * n / 2}, {"E", 2}});
  // So many contractions in a row are exact only with small coefficients.
  example["I"] = mirrored(example["I"], 1);
  for (double& entry : example["I"].entries) entry = std::fmod(entry, 2);
  return gives(run(compile(stepwise_advection).kernel(), example, Device("reference")), example, device);
}

TEST_P(AnySize, TheLaplacianIsRightAtEveryOrder) {
  for (const i64 order : orders({1, 2, 6, 20}))
    EXPECT_TRUE(matches_reference(laplacian(order, 3), device)) << "order " << order;
}

TEST_P(AnySize, DealiasedAdvectionIsRightAtEveryOrder) {
  for (const i64 order : orders({3})) EXPECT_TRUE(advects(order, device)) << "order " << order;
}

TEST(AnySizeOnSim, ElementsTooLargeForSharedMemoryStillRun) { EXPECT_TRUE(advects(16, Device("sim"))); }

TEST(AnySizeOnSim, TilesThatNearlyFillSharedMemoryKeepTheirTensorCores) {
  const Example example = example_of(R"(
    kernel weighed<n>(const K: f64[7,n,n], in g: f64[E,7], in u: f64[E,n], out w: f64[E,n]) {
      scaled[e,c,j] = g[e,c] * u[e,j]
      w[e,i] = sum(c, j, K[c,i,j] * scaled[e,c,j])
    })",
                                     {{"n", 91}, {"E", 19}});
  EXPECT_NE(emit(example, "cuda:sm_90", Stage::Schedule).find(" mma"), std::string::npos);
  EXPECT_TRUE(matches_reference(example, Device("sim")));
}

TEST_P(AnySize, ElementsTooLargeForSharedMemoryAreUpdatedInPlace) {
  EXPECT_TRUE(matches_reference(
      example_of("kernel turn(inout u: f64[E,32,32,32]) { u[e,k,j,i] = u[e,i,k,j] }", {{"E", 2}}), device));
}

TEST_P(AnySize, ReductionsKeepTheirTails) {
  const Module module = compile(R"(
    kernel reduce(in x: f64[N], in none: f64[Z], out total: f64, out top: f64, out nothing: f64[3], out y: f64[N]) {
      total = sum(i, x[i])
      top = maximum(i, x[i])
      nothing = [sum(z, none[z]), maximum(z, none[z]), minimum(z, none[z])]
      y = x + sum(z, none[z] * inf)
    })");
  for (const i64 count : {0, 1, 31, 33, 8191, 8193, (1 << 20) + 1}) {
    Example example = example_of(module, "reduce", {{"N", count}, {"Z", 0}});
    if (count > 0) example["x"].entries.back() = 1e9;
    EXPECT_TRUE(matches_reference(example, device)) << count << " entries";
  }
}

// Only the pages that are touched take memory.
TEST_P(AnySize, OffsetsPassThirtyTwoBits) {
  const Module module = compile(R"(
    kernel run_time(inout x: bool[3,N]) { x[r < 3, N - 1] = not x[r, N - 2] }
    kernel compile_time<n>(inout x: bool[3,n]) { x[r < 3, n - 1] = not x[r, n - 2] }
    kernel strided(inout x: bool[E,2]) { x[e,1] = not x[e,0] })");
  constexpr i64 length = (i64{1} << 30) + 5;
  if (device.target() == "opencl" && device.memory_bytes() / 4 < 3 * length)
    GTEST_SKIP() << "OpenCL may limit an array to a quarter of the memory";
  const Array x(device, Type::Bool, {3, length});
  const View ends = x.slice(1, length - 2, length);
  for (const Kernel& kernel : module.kernels()) {
    const std::array before{true, true, true, true, false, false};
    View(before, {3, 2}).copy_to(ends);
    kernel({{"x", kernel.name() == "strided" ? ends : View(x)}});
    EXPECT_EQ(ends.to_vector<bool>(), (std::vector{true, false, true, false, false, true})) << kernel.name();
  }
}

/// A copy of an array that touches a page which may be neither read nor written.
class Fenced {
 public:
  Fenced(const View& source, bool at_end)
      : page_(sysconf(_SC_PAGESIZE)),
        usable_(round_up(source.bytes(), page_)),
        first_(static_cast<char*>(
            mmap(nullptr, usable_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        view_(first_ + page_ + (at_end ? usable_ - source.bytes() : 0), source.type(), source.shape()) {
    mprotect(first_ + page_, usable_, PROT_READ | PROT_WRITE);
    source.copy_to(view_);
  }
  Fenced(const Fenced&) = delete;
  ~Fenced() { munmap(first_, usable_ + 2 * page_); }

  const View& view() const { return view_; }

 private:
  i64 page_;
  i64 usable_;
  char* first_;
  View view_;
};

// Vectors of elements gather lane by lane, and look ahead in their indices.
TEST(Tails, OfGathersTouchNothingBeyondAnArray) {
  const Module module = compile(R"(
    kernel tails(const A: f64[3,3], fixed node: i32[2,E,3,3], in u: f64[N], in g: f64[E,3,3], out w: f64[E,3,3],
                 out v: f64[E,3,3], out order: i32[2,E,3,3]) {
      t[e,j,i] = sum(l, A[i,l] * u[node[0,e,j,l]]) * g[e,j,i]
      w[e,j,i] = sum(l, A[j,l] * t[e,l,i])
      order[c,e,j,i] = node[c,e,j,i] * node[c,e,i,j] % 5
      v[e,j,i] = sum(l, A[i,l] * u[order[0,e,j,l]] * order[1,E-1-e,j,l])
    })");
  for (const i64 count : {1, 7, 17, 300}) {
    Example example = example_of(module, "tails", {{"E", count}, {"N", 11}});
    fill_with_indices(example["node"], 11);
    const std::vector<Array> expected = run(example, Device("reference"));
    std::deque<Fenced> arrays;
    std::vector<Argument> arguments;
    for (std::size_t a = 0; a < 6; ++a) {
      const Data& data = example.arguments[a];
      const Array start =
          data.entries.empty() ? Array::full(Device("cpu"), data.type, data.shape, NAN) : expected[a];
      arguments.emplace_back(data.name, arrays.emplace_back(start, true).view());
    }
    const Array half = Array::full(Device("cpu"), Type::I32, {count, 3, 3}, -1);
    const Fenced first(half, true), second(half, true);
    arguments.emplace_back("order", View::stack({first.view(), second.view()}));
    module.kernel()(arguments, Device("cpu").stream());
    for (const std::size_t a : {4, 5})
      EXPECT_EQ(arrays[a].view().to_vector<double>(), expected[a].to_vector<double>())
          << count << " elements";
  }
}

TEST(Tails, TouchNothingBeyondAnArray) {
  const Module module = compile(R"(
    kernel tails(in A: f64[5,5], in x: f64[N], in u: f64[N,5,5], in v: f64[N,3], out y: f64[N],
                 out w: f64[N,5,5], out z: f64[N,3], out total: f64) {
      y[i] = where(i > 0, x[i-1], 0) + where(i + 1 < N, x[i+1], 0)
      w[e,j,i] = sum(l, A[i,l] * u[e,j,l] + A[j,l] * u[e,l,i]) + where(i < 4, u[e,j,i+1], 0)
      z[e,d] = v[e,2-d] * x[e]
      total = sum(i, x[i] * x[i])
    })");
  for (const i64 count : {0, 1, 3, 7, 9, 15, 17, 1023, 1025})
    for (const bool at_end : {false, true}) {
      const Example example = example_of(module, "tails", {{"N", count}});
      const std::vector<Array> expected = run(example, Device("reference"));
      std::deque<Fenced> arrays;
      std::vector<Argument> arguments;
      for (std::size_t a = 0; a < expected.size(); ++a) {
        const Data& data = example.arguments[a];
        const Array start =
            data.entries.empty() ? Array::full(Device("cpu"), data.type, data.shape, NAN) : expected[a];
        arguments.emplace_back(data.name, arrays.emplace_back(start, at_end).view());
      }
      module.kernel()(arguments, Device("cpu").stream());
      for (std::size_t a = 0; a < expected.size(); ++a)
        EXPECT_EQ(arrays[a].view().to_vector<double>(), expected[a].to_vector<double>())
            << count << " elements";
    }
}

}  // namespace
}  // namespace ricci::test
