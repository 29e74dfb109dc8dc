// Loops, branches, complex numbers and transforms, which all share work between tensors, under any schedule.
#include "fem/common.hpp"
#include "many_schedules.hpp"

namespace ricci::test {
namespace {

using SharedWork = UnderManySchedules;
RICCI_TEST_ON(SharedWork, compiled_devices());

TEST_P(SharedWork, ALoopBetweenContractions) {
  for (const i64 elements : {1, 19})
    expect_right(example_of(R"(
      kernel f(const A: f64[6,6], in u: f64[E,5,6], out w: f64[E,5,6], out turns: i32[E,5,6]) {
        fn halved(x) {
          count = i32(0)
          while x > 1 {
            if x % 2 == 0 { x = x / 2 } else { x = x - sum(i, abs(A[count % 6,i]) + 1) }
            count += 1
          }
          return x, count
        }
        t[e,j,i], turns[e,j,i] = halved(sum(l, A[i,l] * u[e,j,l]))
        w[e,j,i] = sum(l, A[l,i] * t[e,j,l])
      })",
                            {{"E", elements}}));
}

TEST(Transforms, AreRightUnderAnySchedule) {
  const Example example = example_of(R"(
    kernel f(in u: f64[E,2,30], out w: f64[E,2,30]) { w = irfft(rfft(u) * conj(rfft(u * u)), 30) })",
                                     {{"E", 5}});
  const Doubles expected = run(example, Device("reference"))[1].to_vector<double>();
  for (std::uint64_t scramble = 0; scramble < 12; ++scramble)
    EXPECT_THAT(run(example, Device(scramble % 6 == 5 ? "cpu" : "sim"), scramble)[1].to_vector<double>(),
                fem::close_to(expected, 1e-13));
}

}  // namespace
}  // namespace ricci::test
