#include <numeric>
#include <thread>

#include "fixture.hpp"

namespace ricci::test {
namespace {

using Layouts = KernelTest;
RICCI_TEST_ON(Layouts, all_devices());

TEST_P(Layouts, StridedOutputsLeaveTheirCanaries) {
  const Array x = array({1, 2, 3}), y = Array::full(device, Type::F64, {7}, -1);
  kernel("axpy")(
      {{"a", 10}, {"x", x.slice(0, 2, -1, -1)}, {"b", x[0].broadcast({3})}, {"y", y.slice(0, 1, 7, 2)}});
  EXPECT_EQ(values(y), (Doubles{-1, 31, -1, 21, -1, 11, -1}));
}

TEST_P(Layouts, CopiesReachAnyStridedView) {
  Doubles source(24), expected(240, -1);
  std::iota(source.begin(), source.end(), 0);
  const auto part = [](const View& whole) {
    return whole.slice(0, 4, 0, -2).slice(1, 1, 5).slice(2, 0, 8, 3).permute({2, 0, 1});
  };
  for (int k = 0; k < 3; ++k)
    for (int i = 0; i < 2; ++i)
      for (int j = 0; j < 4; ++j)
        expected[((4 - 2 * i) * 6 + 1 + j) * 8 + 3 * k] = source[(k * 2 + i) * 4 + j];
  const Array y = Array::full(device, Type::F64, {5, 6, 8}, -1);
  View(source, {3, 2, 4}).copy_to(part(y));
  EXPECT_EQ(values(y), expected);
}

TEST_P(Layouts, ThreadsMayCopyToInterleavedViews) {
  constexpr int count = 100000;
  const Array y = Array::zeros(device, Type::F64, {count, 2});
  const auto fill = [&](int column) {
    for (int turn = 1; turn <= 20; ++turn)
      View(Doubles(count, turn + column)).copy_to(y.permute({1, 0})[column]);
  };
  std::thread other(fill, 1);
  fill(0);
  other.join();
  EXPECT_EQ(y.permute({1, 0})[0].to_vector<double>(), Doubles(count, 20));
  EXPECT_EQ(y.permute({1, 0})[1].to_vector<double>(), Doubles(count, 21));
}

TEST_P(Layouts, FortranOrderAndNegativeStridesNeedNoCopy) {
  const Array x = array({1, 2, 3, 4, 5, 6}).reshape({2, 3}), y = Array::zeros(device, Type::F64, {3, 2});
  kernel("copy")({{"x", x}, {"y", y.permute({1, 0})}});
  EXPECT_EQ(values(y), (Doubles{1, 4, 2, 5, 3, 6}));
  kernel("copy")({{"x", x}, {"y", y.slice(0, 2, -1, -1).permute({1, 0})}});
  EXPECT_EQ(values(y), (Doubles{3, 6, 2, 5, 1, 4}));
}

TEST_P(Layouts, SeparateArraysServeAsALeadingAxis) {
  const Array a = array({1, 2}), b = array({3, 4}), c = array({5, 6});
  EXPECT_EQ(values(kernel("norm")({{"v", View::stack({a, b, c})}})["s"]), (Doubles{35, 56}));
  EXPECT_EQ(values(kernel("norm")({{"v", View::stack({b, a, a})}})["s"]), (Doubles{11, 24}));
  kernel("spread")({{"x", a}, {"v", View::stack({c, b})}});
  EXPECT_EQ(values(b), (Doubles{2, 4}));
  EXPECT_EQ(values(c), (Doubles{1, 2}));
  EXPECT_REFUSED(kernel("spread")({{"x", a}, {"v", View::stack({c, c})}}), "stack overlap");
  EXPECT_REFUSED(kernel("spread")({{"x", a}, {"v", View::stack({c, a})}}), "overlaps 'x'");
  EXPECT_REFUSED(kernel("copy")({{"x", View::stack({a, b})}}), "must be fixed at compile time");
}

TEST_P(Layouts, AnOutputMayBeTheVerySameArrayAsAnInput) {
  const Array x = array({1, 2, 3}), y = array({0, 0, 0});
  kernel("reverse")({{"x", x}, {"y", y}});
  kernel("reverse")({{"x", y}, {"y", y}});
  EXPECT_EQ(values(y), (Doubles{1, 2, 3}));
  kernel("axpy")({{"a", 2}, {"x", x}, {"b", x}, {"y", x}});
  EXPECT_EQ(values(x), (Doubles{3, 6, 9}));
}

TEST_P(Layouts, OtherOverlapIsRefusedBeforeAnyWriteEvenOnARepeatedCall) {
  const Array memory = array({1, 2, 3, 4, 5, 6});
  const auto from = [&](int begin) { return memory.slice(0, begin, begin + 3); };
  kernel("reverse")({{"x", from(0)}, {"y", from(3)}});
  EXPECT_REFUSED(kernel("reverse")({{"x", from(0)}, {"y", from(2)}}), "'y' is written, but overlaps 'x'");
  EXPECT_REFUSED(kernel("reverse")({{"x", from(2)}, {"y", from(0)}}), "'y' is written, but overlaps 'x'");
  EXPECT_REFUSED(kernel("reverse")({{"x", memory}, {"y", memory.slice(0, 5, -1, -1)}}), "overlaps");
  EXPECT_REFUSED(kernel("swap")({{"x", memory}, {"y", memory}}), "'x' is written, but overlaps 'y'");
  EXPECT_EQ(values(memory), (Doubles{1, 2, 3, 3, 2, 1}));
}

TEST_P(Layouts, InterleavedViewsAndColumnBlocksDoNotOverlap) {
  const Array memory = array({1, 2, 3, 4, 5, 6, 7, 8}), matrix = memory.reshape({2, 4});
  kernel("swap")({{"x", memory.slice(0, 0, 8, 2)}, {"y", memory.slice(0, 1, 8, 2)}});
  EXPECT_EQ(values(memory), (Doubles{2, 1, 4, 3, 6, 5, 8, 7}));
  kernel("copy")({{"x", matrix.slice(1, 0, 2)}, {"y", matrix.slice(1, 2, 4)}});
  EXPECT_EQ(values(memory), (Doubles{2, 1, 2, 1, 6, 5, 6, 5}));
}

TEST_P(Layouts, UnusableArraysAreRefusedEvenOnARepeatedCall) {
  const Array x = array({1, 2}), y = array({0, 0});
  const auto reverse = [&](const View& output) { kernel("reverse")({{"x", x}, {"y", output.on(device)}}); };
  reverse(y);
  EXPECT_REFUSED(reverse(y.read_only()), "read-only");
  EXPECT_REFUSED(reverse(y[0].broadcast({2})), "its entries overlap");
  EXPECT_REFUSED(reverse(View(nullptr, Type::F64, {2})), "'y' is a null pointer");
  EXPECT_REFUSED(reverse(View(static_cast<char*>(y.data()) + 4, Type::F64, {2})), "not aligned");
}

}  // namespace
}  // namespace ricci::test
