// Arithmetic and control flow under masks.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "sim/builder.hpp"

namespace ricci::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Builder::Kind;

TEST(Control, BlocksAndGuardsCoverARaggedRange) {
  std::vector<double> x{1, 2, 3, 4, 5}, y(5), table{0, 10};
  i64 count = 5;
  Builder b(4);
  const auto i = b.compute(Op::Add, b.compute(Op::Mul, b.block(), b.integer(4)), b.thread());
  const auto inside = b.compute(Op::Less, i, b.number(Type::I64, &count));
  const auto scale = b.load(b.constant("table", table), b.integer(1));
  const auto product = b.compute(Op::Mul, scale, b.load(b.global("x", Type::F64, x, false), i, inside));
  b.store(b.global("y", Type::F64, y), i, product, inside);
  EXPECT_EQ(b.run(2), "");
  EXPECT_THAT(y, ElementsAre(10, 20, 30, 40, 50));
}

TEST(Control, EachThreadHasItsOwnTripCount) {
  std::vector<i64> sums(5);
  Builder b(5);
  const auto sum = b.variable(b.integer(100));
  b.loop(b.integer(1), b.thread(), [&](auto i) { b.assign(sum, b.compute(Op::Add, sum, i)); });
  b.store(b.global("sums", Type::I64, sums), b.thread(), sum);
  EXPECT_EQ(b.run(), "");
  EXPECT_THAT(sums, ElementsAre(100, 100, 101, 103, 106));
}

TEST(Control, WhileAndIfLeaveInactiveThreadsAlone) {
  std::vector<i64> powers(6);
  Builder b(6);
  const auto power = b.variable(b.integer(1));
  b.nest(Kind::If, b.compute(Op::Equal, b.thread(), b.integer(0)), [&] { b.assign(power, b.integer(7)); });
  const auto more = b.variable(b.compute(Op::Less, power, b.thread()));
  b.nest(Kind::While, more, [&] {
    b.assign(power, b.compute(Op::Add, power, power));
    b.assign(more, b.compute(Op::Less, power, b.thread()));
  });
  b.store(b.global("powers", Type::I64, powers), b.thread(), power);
  EXPECT_EQ(b.run(), "");
  EXPECT_THAT(powers, ElementsAre(7, 1, 2, 4, 4, 8));
}

TEST(Control, ABarrierNeedsEveryThread) {
  Builder b(4);
  b.nest(Kind::If, b.compute(Op::Less, b.thread(), b.integer(3)), [&] { b.barrier(); });
  EXPECT_THAT(b.run(), HasSubstr("thread 3 (warp 0) of block 0 misses a barrier"));
}

TEST(Control, TheFirstFailedCheckIsKept) {
  std::vector<i64> status(1);
  Builder b(4);
  const auto subscript = b.compute(Op::Sub, b.integer(1), b.thread());
  b.report(b.global("status", Type::I64, status), 2, b.compute(Op::Less, subscript, b.integer(0)), subscript);
  EXPECT_EQ(b.run(3), "");
  EXPECT_EQ(status[0], 0x0003'FFFF'FFFF'FFFF);
}

TEST(Arithmetic, IntegerDivisionTruncates) {
  std::vector<i64> results(2);
  Builder b(1);
  const int out = b.global("results", Type::I64, results);
  b.store(out, b.integer(0), b.compute(Op::Div, b.integer(-7), b.integer(2)));
  b.store(out, b.integer(1), b.compute(Op::Mod, b.integer(-7), b.integer(2)));
  EXPECT_EQ(b.run(), "");
  EXPECT_THAT(results, ElementsAre(-3, -1));
}

TEST(Arithmetic, UndefinedDivisionIsAFaultOnlyInAnActiveThread) {
  Builder b(2);
  const auto divide = [&] { b.compute(Op::Mod, b.integer(5), b.thread()); };
  b.nest(Kind::If, b.compute(Op::Less, b.integer(0), b.thread()), divide);
  EXPECT_EQ(b.run(), "");
  divide();
  EXPECT_THAT(b.run(), HasSubstr("divides 5 by 0"));

  Builder overflow(1);
  overflow.compute(Op::Div, overflow.integer(std::numeric_limits<i64>::min()), overflow.integer(-1));
  EXPECT_THAT(overflow.run(), HasSubstr("by -1"));
}

TEST(Arithmetic, ACastMustFit) {
  const auto fits = [](double value, Type type) {
    Builder b(1);
    b.cast(type, b.real(value));
    return b.run().empty();
  };
  EXPECT_TRUE(fits(2147483647.5, Type::I32));
  EXPECT_TRUE(fits(-2147483648.5, Type::I32));
  EXPECT_TRUE(fits(-0.5, Type::U32));
  EXPECT_FALSE(fits(2147483648.0, Type::I32));
  EXPECT_FALSE(fits(-1, Type::U64));
  EXPECT_FALSE(fits(std::nan(""), Type::I64));
}

}  // namespace
}  // namespace ricci::sim
