// parallel_reduce and parallel_scan against plain loops.
#include <cmath>

#include "parallel/fixture.hpp"

namespace ricci::test {
namespace {

using ParallelReduce = LoopTest;
using ParallelScan = LoopTest;

TEST_P(ParallelReduce, DeliversSeveralResultsToHostAndDevice) {
  for (const int n : {0, 1, 9001}) {
    const auto a = numbers(n, -99, 99), b = numbers(n);
    const auto x = on_device(a), y = on_device(b);
    double dot = -1;
    int least = 0;
    const TypedView<float> greatest(device, {});
    const auto body = [=](Index i, auto& sum, auto& low, auto& high) {
      const auto product = x(i) * y(i);
      sum += product;
      sum -= i;
      low = min(low, Traced<int>(product));
      when(x(i) > high, [&] { high = x(i); });
    };
    parallel_reduce("three", n, body, dot, Min(least), Max(greatest));
    double sum = 0;
    int low = INT32_MAX;
    float high = -INFINITY;
    for (int i = 0; i < n; ++i) {
      sum += a[i] * b[i] - i;
      low = std::min(low, static_cast<int>(a[i] * b[i]));
      high = std::max(high, static_cast<float>(a[i]));
    }
    EXPECT_EQ(dot, sum);
    EXPECT_EQ(least, low);
    EXPECT_EQ(entries(greatest), std::vector{high});
  }
}

TEST_P(ParallelReduce, AnEmptyRangeReadsNothingAndGivesIdentities) {
  const TypedView<double> none(device, {3, 0}), top(device, {}), totals = on_device(std::vector(3, 7.0));
  double sum = 1, total = 1;
  int least = 1;
  const auto body = [=](Index i, Index j, auto& partial, auto& low, auto& high) {
    partial += none(i, j) - none(0, 0);
    low = min(low, Traced<int>(i));
    high = max(high, none(i, j));
  };
  parallel_reduce(Range({3, 0}), body, sum, Min(least), Max(top));
  EXPECT_EQ(sum, 0);
  EXPECT_EQ(least, INT32_MAX);
  EXPECT_EQ(entries(top), std::vector<double>{-INFINITY});

  const auto step = [=](Index i, Index j, Traced<double>& partial, bool is_final) {
    partial += none(i, j);
    if (is_final) none(i, j) = partial;
  };
  parallel_scan(Range({3, 0}), step);
  parallel_scan(Range({3, 0}), step, total);
  EXPECT_EQ(total, 0);
  parallel_for(3, [=](Index e) {
    Traced<double> own = 5;
    parallel_scan(Range({3, 0}), step, own);
    parallel_for(0, [&](Index) { none(e, 0) = 1; });
    totals(e) = 2 * own + e;
  });
  EXPECT_EQ(entries(totals), (std::vector{0.0, 1.0, 2.0}));
}

TEST_P(ParallelReduce, MayWriteAsItGoes) {
  const int m = 41, n = 53;
  auto expected = numbers(m * n);
  const auto r = on_device(expected, {m, n});
  double norm = 0, expected_norm = 0;
  const auto body = [=](Index i, Index j, Traced<double>& sum) {
    r(i, j) -= 2 * j;
    sum += r(i, j) * r(i, j);
  };
  parallel_reduce(Range({1, 2}, {m, n - 1}), body, norm);
  for (int i = 1; i < m; ++i)
    for (int j = 2; j < n - 1; ++j) expected_norm += std::pow(expected[i * n + j] -= 2 * j, 2);
  EXPECT_EQ(norm, expected_norm);
  EXPECT_EQ(entries(r), expected);
}

TEST_P(ParallelReduce, NestsWithBoundsFromData) {
  const int rows = 70;
  auto starts = numbers<int>(rows + 1, 0, 5);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  const auto columns = numbers<int>(starts.back(), 0, rows - 1);
  const auto a = numbers(starts.back()), b = numbers(rows);
  const auto start = on_device(starts), column = on_device(columns);
  const auto A = on_device(a), x = on_device(b);
  const TypedView<double> y(device, {rows});
  parallel_for(rows, [=](Index i) {
    Traced<double> total;
    const auto term = [&](Index k, auto& sum) { sum += A(k) * x(column(k)); };
    when(i % 3 != 0, [&] { parallel_reduce(Range(start(i), start(i + 1)), term, total); });
    y(i) = total;
  });
  std::vector<double> expected(rows);
  for (int i = 0; i < rows; ++i)
    for (int k = starts[i]; k < starts[i + 1] && i % 3 != 0; ++k) expected[i] += a[k] * b[columns[k]];
  EXPECT_EQ(entries(y), expected);
}

TEST_P(ParallelScan, GivesBothPrefixesAndTheTotal) {
  std::vector counts{0, 1, 256, 257, 1000};
  if (!device.is_host() || device.target().starts_with("cpu")) counts.push_back(70'001);
  for (const int n : counts) {
    const auto a = numbers(n);
    const auto x = on_device(a);
    const TypedView<double> before(device, {n});
    double total = -1;
    const auto body = [=](Index i, auto& partial, bool is_final) {
      if (is_final) before(i) = partial;
      partial += x(i);
      if (is_final) x(i) = partial;
    };
    parallel_scan(n, body, total);
    std::vector<double> exclusive(n), inclusive(n);
    std::exclusive_scan(a.begin(), a.end(), exclusive.begin(), 0.0);
    std::inclusive_scan(a.begin(), a.end(), inclusive.begin());
    EXPECT_EQ(entries(before), exclusive) << n;
    EXPECT_EQ(entries(x), inclusive) << n;
    EXPECT_EQ(total, n == 0 ? 0 : inclusive.back());
  }
}

TEST_P(ParallelScan, CompactsABox) {
  const int m = 9, n = 50;
  const auto a = numbers(m * n);
  const auto x = on_device(a, {m, n});
  std::vector<double> expected;
  for (int p = n; p < m * n; ++p)
    if (a[p] > 0 && p % n >= 2) expected.push_back(a[p]);
  const TypedView<double> kept(device, {std::ssize(expected)});
  parallel_scan(Range({1, 2}, {m, n}), [=](Index i, Index j, Traced<int>& place, bool is_final) {
    when(x(i, j) > 0, [&] {
      if (is_final) kept(place) = x(i, j);
      ++place;
    });
  });
  EXPECT_EQ(entries(kept), expected);
}

TEST_P(ParallelScan, NestsInATeam) {
  for (const int n : {11, 300}) {
    const int rows = 3;
    auto expected = numbers(rows * n);
    const auto x = on_device(expected, {rows, n});
    const TypedView<double> y(device, {rows, n});
    parallel_for(rows, [=](Index row) {
      parallel_scan(n, [&](Index i, Traced<double>& partial, bool is_final) {
        partial += x(row, i);
        if (is_final) y(row, i) = partial;
      });
    });
    for (auto row = expected.begin(); row != expected.end(); row += n) std::partial_sum(row, row + n, row);
    EXPECT_EQ(entries(y), expected) << n;
  }
}

RICCI_TEST_ON(ParallelReduce, all_devices());
RICCI_TEST_ON(ParallelScan, all_devices());

}  // namespace
}  // namespace ricci::test
