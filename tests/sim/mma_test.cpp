// Tensor-core instructions, against a plain product of matrices.
#include <gmock/gmock.h>

#include "sim/builder.hpp"

namespace ricci::sim {
namespace {

using testing::HasSubstr;

constexpr int warp = 32, group_rows = 8, columns = 8, depth = 4;

std::vector<double> unlike_numbers(int count, int seed) {
  std::vector<double> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = (i * i + seed * i) % 101;
  return numbers;
}

// With a by rows and b by columns, the fragments of the PTX manual give lane l entry l of each 32. Of c by
// rows it holds entries 2l and 2l + 1 of each 64.
TEST(Mma, EachWarpAddsItsOwnProduct) {
  constexpr int warps = 2, threads = warps * warp;
  for (const int halves : {1, 2}) {
    std::vector<double> left = unlike_numbers(halves * threads, 3), right = unlike_numbers(threads, 7),
                        sums = unlike_numbers(2 * halves * threads, 11), expected = sums;
    for (int row = 0; row < halves * warps * group_rows; ++row)
      for (int column = 0; column < columns; ++column)
        for (int k = 0; k < depth; ++k)
          expected[row * columns + column] +=
              left[row * depth + k] * right[row / group_rows % warps * warp + column * depth + k];

    Builder b(threads);
    const int a = b.global("a", Type::F64, left), c = b.global("c", Type::F64, sums);
    std::vector<Builder::Value> lefts, places, totals;
    for (int half = 0; half < halves; ++half) {
      const auto entry = b.compute(Op::Add, b.thread(), b.integer(i64{half} * threads));
      lefts.push_back(b.load(a, entry));
      for (const int copy : {0, 1}) {
        places.push_back(b.compute(Op::Add, b.compute(Op::Add, entry, entry), b.integer(copy)));
        totals.push_back(b.variable(b.load(c, places.back())));
      }
    }
    b.mma(lefts, b.load(b.global("b", Type::F64, right), b.thread()), totals);
    for (std::size_t i = 0; i < totals.size(); ++i) b.store(c, places[i], totals[i]);
    EXPECT_EQ(b.run(), "");
    EXPECT_EQ(sums, expected);
  }
}

TEST(Mma, NeedsWholeWarps) {
  const auto run_in = [](int threads, i64 first, i64 end) {
    Builder b(threads);
    const auto one = b.real(1);
    b.nest(Builder::Kind::If, b.compute(Op::Less, b.integer(first - 1), b.thread()), [&] {
      b.nest(Builder::Kind::If, b.compute(Op::Less, b.thread(), b.integer(end)), [&] {
        b.mma({one}, one, {b.variable(one), b.variable(one)});
      });
    });
    return b.run();
  };
  EXPECT_EQ(run_in(96, 32, 64), "");
  for (const std::string& complaint :
       {run_in(64, 0, 31), run_in(64, 16, 48), run_in(64, 0, 33), run_in(40, 0, 40)})
    EXPECT_THAT(complaint, HasSubstr("reaches an MMA without the rest of its warp"));
}

}  // namespace
}  // namespace ricci::sim
