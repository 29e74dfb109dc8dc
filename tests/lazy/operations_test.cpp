// Directed cases. tests/python compares random programs with NumPy itself.
#include <gmock/gmock.h>

#include <cmath>

#include "ricci/ricci.hpp"
#include "support.hpp"

namespace ricci {
namespace {

using testing::ElementsAre;
using Doubles = std::vector<double>;

Doubles values(const Lazy& array) {
  return evaluate(array.astype(Type::F64), Device("sim").stream()).to_vector<double>();
}

Lazy counting(const Shape& shape) { return arange(View(nullptr, Type::I64, shape).size()).reshape(shape); }

TEST(LazyArrays, BroadcastAndPromoteAsNumPyDoes) {
  const Lazy column = counting({2, 1}), row = counting({3}).astype(Type::F32);
  EXPECT_THAT(values(10 * column + row), ElementsAre(0, 1, 2, 10, 11, 12));
  EXPECT_EQ((column + row).type(), Type::F64);
  EXPECT_EQ((0.5 * Lazy(2) * row).type(), Type::F32);
  EXPECT_EQ((column.astype(Type::I32) + 1).type(), Type::I32);
  EXPECT_EQ((column / 2).type(), Type::F64);
  EXPECT_THAT(values((row - 2) % 3), ElementsAre(1, 2, 0));
  EXPECT_THAT(values((row > 0) + (row > 1)), ElementsAre(0, 1, 1));
  EXPECT_THAT(values(pow(arange(4) - 1, 3)), ElementsAre(-1, 0, 1, 8));
  EXPECT_THAT(values(where(row > 0, 1 / row, -INFINITY)), ElementsAre(-INFINITY, 1, 0.5));
  EXPECT_REFUSED(row + (std::uint64_t{1} << 63), "9223372036854775808 is too large");
  EXPECT_REFUSED(row + counting({2}), "the shapes [3] and [2] do not broadcast");
  EXPECT_REFUSED(column.astype(Type::U32) + -1, "-1 does not fit u32");
  EXPECT_REFUSED(-(row > 0), "takes no bools");
}

TEST(LazyArrays, SliceAsPythonDoes) {
  const Lazy x = counting({3, 4});
  EXPECT_THAT(values(x[{-1, Slice{{}, {}, -2}}]), ElementsAre(11, 9));
  EXPECT_THAT(values(x[{Slice{1, 100}, ellipsis, -4}]), ElementsAre(4, 8));
  EXPECT_EQ((x[{new_axis, Slice{2, 1}}].shape()), Shape({1, 0, 4}));
  EXPECT_THAT(values(x[{Slice{2, 1}}]), ElementsAre());
  EXPECT_REFUSED(x[3], "index 3 is out of range for axis 0 of shape [3,4]");
  EXPECT_REFUSED((x[{0, 0, 0}]), "cannot take 3 subscripts");
}

TEST(LazyArrays, GatherAndPlaceTheNewAxesAsNumPyDoes) {
  const Lazy x = counting({2, 3, 4}), picks = arange(2) - 1;
  EXPECT_THAT(values(x[{1, picks, Slice{0, 2}}]), ElementsAre(20, 21, 12, 13));
  EXPECT_EQ((x[{Slice{}, 0, arange(4)}].shape()), Shape({2, 4}));
  EXPECT_EQ((x[{0, Slice{}, arange(4)}].shape()), Shape({4, 3}));
  EXPECT_REFUSED(values(x[{arange(3)}]), "range");
  EXPECT_REFUSED(x[{picks > 0}], "use where()");
}

TEST(LazyArrays, UpdatesLeaveTheOriginal) {
  const Lazy x = counting({4}), changed = x.set({Slice{1, {}, 2}}, -1).add({arange(3) % 2}, 10);
  EXPECT_THAT(values(concatenate({changed, x[{Slice{0, 0}}], x})), ElementsAre(20, 9, 2, -1, 0, 1, 2, 3));
  EXPECT_THAT(values(x.set({arange(3) % 2}, arange(3) + 7)), ElementsAre(9, 8, 2, 3));
  EXPECT_THAT(values(x.set({new_axis, Slice{0, 2}}, 5)), ElementsAre(5, 5, 2, 3));
}

TEST(LazyArrays, Rearrange) {
  const Lazy x = counting({2, 3});
  EXPECT_THAT(values(x.transpose().reshape({2, 1, -1})[1]), ElementsAre(4, 2, 5));
  EXPECT_THAT(values(stack({x[0], x[1] + 0.5}, -1)), ElementsAre(0, 3.5, 1, 4.5, 2, 5.5));
  EXPECT_THAT(values(roll(x, -4, 1)), ElementsAre(1, 2, 0, 4, 5, 3));
  EXPECT_REFUSED(x.reshape({4, -1}), "[2,3] cannot be reshaped to [4,-1]");
  EXPECT_REFUSED(x.transpose({0, 0}), "not an order of the axes");
  EXPECT_REFUSED(stack({x, x[0]}), "[2,3] and [3] differ");
}

TEST(LazyArrays, ReduceAndContract) {
  const Lazy x = counting({2, 3});
  EXPECT_THAT(values(sum(x, Shape{-1})), ElementsAre(3, 12));
  EXPECT_THAT(values(stack({mean(x), amax(x), amin(-x), sum(x > 1)})), ElementsAre(2.5, 5, -5, 4));
  EXPECT_THAT(values(matmul(x, x[1])), ElementsAre(14, 50));
  EXPECT_THAT(values(einsum("ij,kj", x, x)), ElementsAre(5, 14, 14, 50));
  EXPECT_THAT(values(stack({prod(x + 1), any(x > 4), all(x), argmin(-x[0], 0)})), ElementsAre(720, 1, 0, 2));
  EXPECT_THAT(values(cumsum(x, -1)), ElementsAre(0, 1, 3, 3, 7, 12));
  EXPECT_REFUSED(amax(x[{Slice{0, 0}}]), "is empty");
}

TEST(LazyArrays, AChainOfAnyLengthIsRefusedAndFreed) {
  Lazy x = counting({2});
  for (int step = 0; step < 100'000; ++step) x = -x;
  EXPECT_REFUSED(evaluate(x), "evaluate a part of them first");
}

}  // namespace
}  // namespace ricci
