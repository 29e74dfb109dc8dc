// Programs in which fusing, reordering or updating in place would change the result.
#include <numeric>

#include "many_schedules.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

using Hazards = UnderManySchedules;
RICCI_TEST_ON(Hazards, compiled_devices());

TEST_P(Hazards, ShiftedConsumersWaitForTheirProducers) {
  expect_right(example_of(R"(
    kernel shifted(in x: f64[N], in u: f64[N,6], out y: f64[N], out v: f64[N,6]) {
      a = x * x + 1
      b[i] = a[i] * a[(i + 1) % N]
      y[i] = b[i] - where(i > 0, b[i-1], 0)
      c = u * u
      v[e,i] = c[e,i] * c[e,5-i] + c[N-1-e,i]
    })",
                          {{"N", 300}}));
}

TEST_P(Hazards, UpdatesInPlaceSeeTheOldValues) {
  expect_right(example_of(R"(
    kernel update(const A: f64[6,6], inout x: f64[N], inout a: f64[N,N], inout u: f64[N,6,6], inout v: f64[N,6]) {
      x[1 <= i < N-1] = x[i-1] + x[i+1]
      a[i,j] = a[j,i]
      u[e,j,i] = sum(l, A[i,l] * u[e,l,j])
      v[e, 1 <= i < 6] += v[e,i-1]
    })",
                          {{"N", 37}}));
}

TEST_P(Hazards, AnOutputMayBeAnInput) {
  Example example = example_of(R"(
    kernel alias(in x: f64[N,5], in u: f64[N,5], out y: f64[N,5], out v: f64[N,5], out s: f64) {
      y[e,i] = x[N-1-e,i] + u[e,4-i]
      v[e,i] = u[e,4-i] * x[e,i]
      s = sum(e, i, x[e,i] * y[e,i])
    })",
                               {{"N", 70}});
  example["y"].same_as = "x";
  example["v"].same_as = "u";
  expect_right(example);
}

TEST_P(Hazards, AScatterIsReadByItsShapeAndNotByItsDomain) {
  Example example = example_of(R"(
    kernel after(const A: f64[20,20], in x: f64[E,2], in u: f64[E,20], inout s: f64[E,E], inout t: f64[E],
                 fixed unique at: i32[E,1], out w: f64[E,20]) {
      s[e,e] = x[e,0]
      t[at[e,c]] = x[e,c+1]
      w[e,i] = s[e,0] * t[e] * sum(j, A[i,j] * u[e,j])
    })",
                               {{"E", 19}});
  std::iota(example["at"].entries.rbegin(), example["at"].entries.rend(), 0);
  expect_right(example);
}

TEST_P(Hazards, RepeatedIndicesAreDiagonals) {
  expect_right(example_of(R"(
    kernel diagonals(in a: f64[N,N], in b: f64[N,4,4,4], out d: f64[N], out trace: f64, out c: f64[N,4],
                     inout m: f64[N,N]) {
      d[i] = a[i,i]
      trace = sum(i, a[i,i] * a[i,i])
      c[e,i] = sum(j, b[e,j,i,j] * b[e,i,i,j])
      m[i,i] += a[i,i]
    })",
                          {{"N", 19}}));
}

// Integer sums are simplified across statements, but the memory behind their terms is reused meanwhile.
TEST_P(Hazards, ValuesInRegistersOutliveTheirOperands) {
  Example example = example_of(R"(
    kernel held(const A: i64[6,6], const B: i64[3,3], in at: i32[6], inout x: i64[3,N,6,3]) {
      a[c,e,j,i] = x[c,e,at[j],i]
      b[c,e,j,i] = where(i < 2, a[c,e,j,i+1], 1) + a[c,e,j,i]
      x[c,e,j,i] = sum(l, A[l,j] * b[c,e,l,i]) - sum(l, B[c,l] * b[l,e,j,i]) - sum(l, B[i,l] * b[c,e,j,l])
    })",
                               {{"N", 17}});
  fill_with_indices(example["at"], 6);
  expect_right(example);
}

TEST_P(Hazards, RowsOfAnIdentityAreCopies) {
  Example example = example_of(R"(
    kernel pick(const A: f64[3,3], in x: f64[N,3,5], out y: f64[N,3,5]) { y[e,i,j] = sum(l, A[i,l] * x[e,l,j]) })",
                               {{"N", 5}});
  example["A"].entries = {0, 1, 0, -1, 0, 0, 0, 0, 0};
  expect_right(example);
}

TEST_P(Hazards, EmptyIndexArraysCheckNothing) {
  Example example = example_of(R"(
    kernel none<n>(in at: i32[n], in x: f64[N], inout y: f64[N]) { y[at[p]] += x[at[p]] })",
                               {{"n", 0}, {"N", 4}});
  example["at"].one_based = true;
  EXPECT_EQ(run(example, device).back().to_vector<double>(), example["y"].entries);
}

// `sim` also sees that the access is skipped; on other devices the far subscripts would fault.
TEST_P(Hazards, StraySubscriptsAreReportedByName) {
  const Module module = compile(R"(
    kernel gather(in wild: i64[P], in x: f64[N], out y: f64[P]) { y[p] = x[wild[p]] }
    kernel local(in wild: i64[P], const A: f64[8,8], in x: f64[P,8], out y: f64[P]) {
      t[p,i] = sum(l, A[i,l] * x[p,l])
      y[p] = t[p,wild[p]]
    }
    kernel add(in wild: i64[P], in x: f64[P], inout y: f64[N]) { y[wild[p]] += x[p] }
    kernel mask(in wild: i64[P], inout y: f64[N]) { y[wild[p]] = 0 })");
  for (const Kernel& kernel : module.kernels())
    for (const double stray : {-1.0, 8.0, 1e12, -1e12}) {
      Example example = example_of(module, kernel.name(), {{"P", 37}, {"N", 8}});
      fill_with_indices(example["wild"], 8);
      example["wild"].entries[20] = stray;
      EXPECT_REFUSED(run(example, device), "subscript 'wild[p]'") << kernel.name() << " at " << stray;
    }
}

TEST_P(Hazards, GuardedSubscriptsAreNotReported) {
  Example example = example_of(R"(
    kernel guarded(in at: i32[P], in x: f64[3], out y: f64[P], out s: f64) {
      squares = x * x
      y[p] = where(0 <= at[p] < 3, squares[at[p]], 7)
      s = sum(p, where(0 <= at[p] < 3, x[at[p]], 1))
    })",
                               {{"P", 45}});
  expect_right(example);
}

}  // namespace
}  // namespace ricci::test
