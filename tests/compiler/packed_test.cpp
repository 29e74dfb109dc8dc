// Packed axes and triangular sums, which the compiler pads and `reference` does not.
#include <fmt/core.h>

#include <cmath>

#include "many_schedules.hpp"
#include "support.hpp"

namespace ricci::test {
namespace {

/// A transform from modes to points, stage by stage and as one sum, and its transpose.
Example transforms(const char* last_bound, i64 n) {
  return example_of(fmt::format(R"(
    kernel both<n>(const A: f64[n,5], const B: f64[(p < n, q < n-p),3], const C: f64[(p < n, q < n-p, r < {0}),4],
                   in u: f64[E,(p < n, q < n-p, r < {0})], out staged: f64[E,4,3,5], out whole: f64[E,4,3,5],
                   inout back: f64[E,(p < n, q < n-p, r < {0})]) {{
      f[e,(p < n, q < n-p),k] = sum(r < {0}, C[(p,q,r),k] * u[e,(p,q,r)])
      g[e,p < n,k,j] = sum(q < n-p, B[(p,q),j] * f[e,(p,q),k])
      staged[e,k,j,i] = sum(p, A[p,i] * g[e,p,k,j])
      whole[e,k,j,i] = sum(p, q < n-p, r < {0}, A[p,i] * B[(p,q),j] * C[(p,q,r),k] * u[e,(p,q,r)])
      h[e,(p < n, q < n-p),k] = sum(j, i, A[p,i] * B[(p,q),j] * staged[e,k,j,i])
      back[e,(p,q,r)] += sum(k, C[(p,q,r),k] * h[e,(p,q),k])
    }})",
                                last_bound),
                    {{"n", n}, {"E", 19}});
}

using Packed = UnderManySchedules;
RICCI_TEST_ON(Packed, compiled_devices());

TEST_P(Packed, TetrahedraAreTransformed) { expect_right(transforms("n-p-q", 4)); }

TEST_P(Packed, RowsMayBeEmpty) { expect_right(transforms("n-2*max(p,q)", 3)); }

TEST_P(Packed, PaddingLeaksNoInfinity) {
  Example example = example_of(R"(
    kernel rows(in L: f64[E,(i < 5, j < i)], in x: f64[E,5], in scale: f64[E,5], out y: f64[E,5]) {
      y[e,i] = sum(j < i, scale[e,i] * L[e,(i,j)] * x[e,j])
    })",
                               {{"E", 3}});
  for (Data& data : example.arguments) std::ranges::fill(data.entries, 2);
  example["L"].entries[3] = example["x"].entries[7] = example["scale"].entries[10] =
      example["scale"].entries[12] = HUGE_VAL;
  expect_right(example);
}

TEST_P(Packed, PartsAreUpdated) {
  expect_right(example_of(R"(
    kernel edges(in x: f64[E,4], inout u: f64[E,(p < 6, q < 6-p)]) {
      u[e,(1, q < 4)] += x[e,q]
      u[e,(p < 2, q < 3)] *= x[e,p+q]
      u[e,(p < 4, 0)] = x[e,p]
    })",
                          {{"E", 7}}));
}

TEST_P(Packed, DomainsMayBeEmpty) {
  for (const i64 n : {0, 1, 2})
    expect_right(example_of(R"(
      kernel pairs<n>(in x: f64[E,n], out d: f64[E,(i < n, j < i)], out y: f64[E,n]) {
        d[e,(i,j)] = x[e,i] - x[e,j]
        y[e,i] = sum(j < i, d[e,(i,j)])
      })",
                            {{"n", n}, {"E", 3}}));
}

TEST_P(Packed, BlocksWriteRows) {
  expect_right(example_of(R"(
    kernel rows(in x: f64[E,4], inout u: f64[E,(p < 4, q < 4-p)]) {
      for p < 4 { u[e,(p, q < 4-p)] = x[e,p] * x[e,q] }
    })",
                          {{"E", 7}}));
}

TEST(PackedExtent, GivesItsSize) {
  const Kernel count =
      compile("kernel count<n>(in u: f64[(p < n, q <= p, r <= q)], out size: i64) { size = n }").kernel();
  std::vector<double> u(56);
  i64 size = 0;
  count({{"u", View(u.data(), {56})}, {"size", View(&size, {})}});
  EXPECT_EQ(size, 6);
  EXPECT_THROW(count({{"u", View(u.data(), {55})}, {"size", View(&size, {})}}), Error);
}

}  // namespace
}  // namespace ricci::test
