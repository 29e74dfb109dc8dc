// The library that CMake builds of kernels.ric, through its C header.
#include <cmath>

#include "allocations.hpp"
#include "ricci/ricci.hpp"
#include "small.h"
#include "support.hpp"

namespace ricci::test {
namespace {

using Doubles = std::vector<double>;

#define EXPECT_OK(call) EXPECT_EQ(call, RICCI_OK) << ricci_last_error()
#define EXPECT_FAILS(call, part) \
  EXPECT_EQ(call, RICCI_ERROR);  \
  EXPECT_TRUE(contains(ricci_last_error(), part))

Kernel opened(ricci_status (*open)(ricci_kernel**)) {
  ricci_kernel* handle = nullptr;
  EXPECT_OK(open(&handle));
  const Kernel kernel = kernel_from(handle);
  ricci_kernel_destroy(handle);
  return kernel;
}

Doubles counting(int count, int first) {
  Doubles values(count);
  for (double& value : values) value = first++;
  return values;
}

Doubles rows_times(const Doubles& matrix, const Doubles& rows, int n) {
  Doubles result;
  for (std::size_t e = 0; e < rows.size(); e += n)
    for (std::size_t i = 0; i < matrix.size(); i += n) {
      result.push_back(0);
      for (int l = 0; l < n; ++l) result.back() += matrix[i + l] * rows[e + l];
    }
  return result;
}

TEST(Typed, ComplexNumbersAreTheStandardOnes) {
  const std::complex<float> z(3, -4);
  std::complex<double> turned;
  small_turn_t turn;
  EXPECT_OK(small_turn_bind(&turn));
  EXPECT_OK(small_turn_call(&turn, 1, {2, 1}, &z, &turned, nullptr));
  EXPECT_EQ(turned, std::complex(10.0, -5.0));
  small_turn_destroy(&turn);
}

TEST(Typed, PackedExtentsFollowFromSizes) {
  const Doubles L = counting(6, 1), x{1, 10, 100};
  Doubles y(3), terms(6);
  small_lower_t lower;
  EXPECT_OK(small_lower_bind(&lower, 3, L.data()));
  EXPECT_OK(small_lower_call(&lower, 1, x.data(), y.data(), terms.data(), nullptr));
  EXPECT_EQ(y, (Doubles{1, 32, 654}));
  EXPECT_EQ(terms, (Doubles{1, 2, 30, 4, 50, 600}));
  small_lower_destroy(&lower);
}

TEST(Typed, CallsDispatchOnSizeAndInstructionSet) {
  for (const char* target : {"cpu:avx512", "cpu:avx2", "cpu:sse2", "cpu:neon"}) {
    ricci_device* device = nullptr;
    ricci_stream* stream = nullptr;
    if (ricci_device_open(target, 0, &device) != RICCI_OK) continue;
    EXPECT_OK(ricci_stream_create(device, 0, &stream));
    for (const auto& [m, n] : {std::pair(2, 3), std::pair(4, 4)}) {
      constexpr int elements = 37;
      const Doubles A = counting(m * n, -2), u = counting(elements * n, 5);
      Doubles v(elements * m);
      small_transform_f64_t transform;
      EXPECT_OK(small_transform_f64_bind(&transform, m, n, A.data()));
      EXPECT_OK(small_transform_f64_call(&transform, elements, u.data(), v.data(), stream));
      EXPECT_EQ(v, rows_times(A, u, n)) << target;
      EXPECT_EQ(
          allocations_of([&] { small_transform_f64_call(&transform, elements, u.data(), v.data(), stream); }),
          0);
      EXPECT_OK(small_transform_f64_call(&transform, 0, nullptr, nullptr, stream));
      small_transform_f64_destroy(&transform);
    }
    ricci_stream_destroy(stream);
  }
}

TEST(Typed, MistakesAreErrorsThatWriteNothing) {
  const Doubles A = counting(9, 2);
  Doubles v(6, -1);
  small_transform_f64_t transform;
  EXPECT_FAILS(small_transform_f64_bind(&transform, 2, 3, nullptr), "'A' is a null pointer");
  EXPECT_FAILS(small_transform_f64_call(&transform, 1, A.data(), v.data(), nullptr), "null pointer");
  EXPECT_FAILS(small_transform_f64_bind(nullptr, 2, 3, A.data()), "null pointer");
  EXPECT_FAILS(small_transform_f64_call(nullptr, 1, A.data(), v.data(), nullptr), "null pointer");

  EXPECT_OK(small_transform_f64_bind(&transform, 3, 3, A.data()));
  EXPECT_FAILS(
      small_transform_f64_call(&transform, 1, A.data(), v.data(), nullptr),
      "kernel transform: it was not built for m=3 n=3 T=f64, but for m=2 n=3 T=f64; m=2 n=3 T=f32; m=4");
  small_transform_f64_destroy(&transform);

  EXPECT_OK(small_transform_f64_bind(&transform, 2, 3, A.data()));
  EXPECT_FAILS(small_transform_f64_call(&transform, -1, A.data(), v.data(), nullptr), "-1");
  EXPECT_FAILS(small_transform_f64_call(&transform, 1, v.data(), v.data() + 1, nullptr), "overlaps");
  small_transform_f64_destroy(&transform);
  EXPECT_EQ(v, Doubles(6, -1));
}

TEST(Typed, TablesAreDerivedFromTheValuesThatAreBound) {
  const Doubles u = counting(12, 1);
  for (const Doubles& S : {Doubles{2, 3, 4, 5, 6, 5, 4, 3, 2}, counting(9, -3)}) {
    Doubles v(12);
    small_squared_t squared;
    EXPECT_OK(small_squared_bind(&squared, 3, S.data(), 0.5));
    EXPECT_OK(small_squared_call(&squared, 4, u.data(), v.data(), nullptr));
    const Doubles exact = rows_times(S, rows_times(S, u, 3), 3);
    for (int i = 0; i < 12; ++i) EXPECT_NEAR(v[i], std::exp(0.5) * exact[i], 1e-11);
    small_squared_destroy(&squared);
  }
}

TEST(Typed, StacksStridesNumbersAndTwins) {
  const Doubles plus{1, 2}, minus{10, 20}, x{1, 2, 3};
  const double* parts[] = {plus.data(), minus.data()};
  const std::int64_t backwards = -2;
  Doubles y(2);
  small_combine_t combine;
  EXPECT_OK(small_combine_bind(&combine));
  EXPECT_OK(small_combine_call(&combine, 2, parts, 100, &x[2], &backwards, y.data(), nullptr));
  EXPECT_EQ(y, (Doubles{291, 82}));
  EXPECT_OK(small_combine_call(&combine, 2, parts, 100, x.data(), nullptr, y.data(), nullptr));
  EXPECT_EQ(y, (Doubles{91, 182}));
  EXPECT_OK(small_combine_call(&combine, 0, parts, 100, nullptr, nullptr, nullptr, nullptr));
  small_combine_destroy(&combine);

  small_reverse_t reverse;
  EXPECT_OK(small_reverse_bind(&reverse));
  EXPECT_OK(small_reverse_call(&reverse, 2, y.data(), nullptr));
  EXPECT_EQ(y, (Doubles{182, 91}));
  EXPECT_OK(small_reverse_call(&reverse, 0, nullptr, nullptr));
  small_reverse_destroy(&reverse);
}

TEST(Typed, ShapesMayBeExpressions) {
  const Doubles samples = counting(7, 1);
  Doubles means(3, -1);
  small_halve_t halve;
  EXPECT_OK(small_halve_bind(&halve));
  EXPECT_OK(small_halve_call(&halve, 7, samples.data(), means.data(), nullptr));
  EXPECT_EQ(means, (Doubles{1.5, 3.5, -1}));
  EXPECT_OK(small_halve_call(&halve, 1, samples.data(), nullptr, nullptr));
  small_halve_destroy(&halve);
}

TEST(Typed, IndicesAreChecked) {
  const std::int32_t nodes[] = {1, 2, 2, 3};
  const Doubles local = counting(4, 1);
  Doubles total(3, 1);
  small_assemble_t assemble;
  EXPECT_OK(small_assemble_bind(&assemble, 2, 2, nodes));
  EXPECT_FAILS(small_assemble_call(&assemble, 2, local.data(), 10, total.data(), nullptr), "out of range");
  EXPECT_OK(small_assemble_call(&assemble, 3, local.data(), 10, total.data(), nullptr));
  EXPECT_EQ(total, (Doubles{11, 51, 41}));
  small_assemble_destroy(&assemble);

  double norm = 0;
  small_gather_t gather;
  EXPECT_OK(small_gather_bind(&gather));
  EXPECT_FAILS(small_gather_call(&gather, 1, 3, &nodes[3], local.data(), total.data(), &norm, nullptr),
               "it is 3");
  small_gather_destroy(&gather);
}

TEST(Untyped, TakesEveryFormThatWasBuiltAndNamesTheOthers) {
  const Kernel combine = opened(small_combine_open);
  Doubles a{1, 2}, b{10, 20};
  const View stack = View::stack({View(a), View(b)});
  const Array y = combine({{"parts", stack}, {"weight", View(a)}, {"x", 3.0}});
  EXPECT_EQ(y.to_vector<double>(), (Doubles{-6, -12}));

  EXPECT_REFUSED(combine({{"parts", 1.0}, {"weight", 1.0}, {"x", View(a)}}),
                 "not built for 'parts' as a number, but as a stack");
  EXPECT_REFUSED(combine({{"parts", stack}, {"weight", View(a).slice(0, 1, -1, -1)}, {"x", 1.0}}),
                 "'weight' as a strided array, but as a number; a packed array");
  EXPECT_REFUSED(combine({{"parts", stack}, {"weight", 1.0}, {"x", y}, {"y", y}}),
                 "'x' as a packed array that is the same as 'y'");
  EXPECT_REFUSED(opened(small_reverse_open)({{"before", y}}),
                 "but as a packed array that is the same as 'after'");
  const std::vector<std::int32_t> node{0, 1};
  EXPECT_REFUSED(opened(small_assemble_open)(
                     {{"node", View(node, {1, 2})}, {"local", View(a, {1, 2})}, {"scale", 1}, {"total", y}}),
                 "but as a packed array that counts from 1");
}

TEST(Untyped, RefusesWhatNeedsTheCompiler) {
  const Kernel halve = opened(small_halve_open);
  const Doubles samples(4);
  EXPECT_REFUSED(halve({{"samples", View(samples)}}, Device("sim").stream()),
                 "not built for sim:32, but for cpu:");
  EXPECT_REFUSED(halve.dump({"t"})({{"samples", View(samples)}}), "cannot dump 't'");
  EXPECT_REFUSED(halve.emit({}, "cpu"), "keeps no source");
  EXPECT_REFUSED(halve.with_recipe("untuned"), "keeps no source");
}

}  // namespace
}  // namespace ricci::test
