#include "fixture.hpp"

namespace ricci::test {
namespace {

using Semantics = EinsumTest;
RICCI_TEST_ON(Semantics, all_devices());

TEST_P(Semantics, AnImplicitOutputIsSortedWithCapitalsFirst) {
  check("bA,ac", {{2, 3}, {4, 5}}, "bA,ac->Aabc");
  check(" i j , j k ", {{2, 3}, {3, 4}}, "ij,jk->ik");
}

TEST_P(Semantics, AnEllipsisAlignsAtItsEnd) {
  check("i...j,...jk", {{2, 3, 4, 5}, {4, 5, 6}}, "ixyj,yjk->xyik");
  check("...i,i...->i...", {{3, 1, 2}, {2, 4}}, "xyi,iy->ixy");
  check("i...->...", {{3}}, "i->");
}

TEST_P(Semantics, ARepeatedLetterTakesADiagonal) {
  check("ii", {{4, 4}});
  check("iji->ij", {{3, 2, 3}});
}

TEST_P(Semantics, AnExtentOfOneBroadcasts) {
  check("ij,jk->ik", {{2, 1}, {3, 4}});
  check("ii,ie->ie", {{1, 1}, {3, 200}});
}

TEST_P(Semantics, ScalarsHaveNoLetters) {
  check(",i,", {{}, {3}, {}});
  check("", {Shape{}});
}

TEST_P(Semantics, AnEmptySumIsZero) {
  check("ij,jk", {{2, 0}, {0, 3}});
  check("ij,i->ij", {{0, 3}, {1}});
  check("i,i", {{1}, {0}});
}

TEST_P(Semantics, LongAxesMayBeKeptOrSummed) {
  check("xer,rij,ej->xei", {{3, 131, 2}, {2, 4, 5}, {131, 5}});
  check("ei,ej", {{300, 2}, {300, 3}});
  check("ij,jk", {{130, 129}, {129, 2}});
  check("ii", {{129, 129}});
}

TEST_P(Semantics, OperandsAndOutputsMayBeStrided) {
  const Array a = on_device({{2, 3}, {1, 2, 3, 4, 5, 6}}), v = on_device({{2}, {10, 1}});
  const Array output = Array::full(device, Type::F64, {6}, -1);
  einsum("ij,j", {a.permute({1, 0}), v.slice(0, 1, -1, -1)}, output.slice(0, 0, 6, 2));
  expect_equal(output, {{6}, {41, -1, 52, -1, 63, -1}});
}

TEST_P(Semantics, TheOutputMayBeAnOperand) {
  const Array a = on_device({{2, 2}, {1, 2, 3, 4}});
  einsum("ij,jk->ki", {a, a}, a);
  expect_equal(a, {{2, 2}, {7, 15, 10, 22}});
}

TEST_P(Semantics, AllOperandsArePromotedBeforeAnyProduct) {
  // The product of the two integers overflows i32, and is inexact in f32.
  const Array large = Array::full(device, Type::I32, {2}, 100'001),
              half = Array::full(device, Type::F32, {2}, 0.5);
  const Dense expected{{}, {100'001.0 * 100'001.0}};
  expect_equal(einsum("i,i,i->", {large, large, half}), expected);
  expect_equal(einsum("i,i,i->", {half, large, large}), expected);
}

TEST_P(Semantics, BooleansCombineWithAndAndOr) {
  const std::array rows{true, true, true, false, false, true, false, true, false};
  const std::array column{true, false, true};
  const Array result = einsum("ij,j", {Array(device, View(rows, {3, 3})), Array(device, View(column))});
  EXPECT_EQ(result.to_vector<bool>(), (std::vector{true, true, false}));
}

TEST(Types, ArePromotedAsInNumPy) {
  using enum Type;
  const Device device("sim");
  for (const auto& [a, b, common] : {std::array{F32, F32, F32},
                                     {I32, I32, I32},
                                     {Bool, F32, F32},
                                     {Bool, U32, U32},
                                     {I32, U32, I64},
                                     {U32, U64, U64},
                                     {I64, U64, F64}}) {
    const Array result = einsum("i,i", {Array::full(device, a, {3}, 1), Array::full(device, b, {3}, 2)});
    ASSERT_EQ(result.type(), common);
    expect_equal(einsum(",", {result, Array::full(device, F64, {}, 1)}), {{}, {6}});
  }
}

TEST(Limits, TheLongestChainIsContractedInOrder) {
  // Taken as one sum, it would have 3^25 terms.
  const Array ones = Array::full(Device("sim"), Type::F64, {3, 3}, 1);
  std::string chain = "ab";
  for (std::size_t link = 1; link < max_einsum_operands; ++link)
    chain += {',', static_cast<char>('a' + link), static_cast<char>('b' + link)};
  expect_equal(einsum(chain, std::vector<View>(max_einsum_operands, ones)),
               {{3, 3}, Doubles(9, 94'143'178'827)});
  EXPECT_REFUSED(Einsum(chain + ",z"), "there are 25 operands, and the limit is 24");
}

TEST(Refusals, QuoteTheSubscripts) {
  EXPECT_REFUSED(Einsum("i1,j"), R"(einsum "i1,j": expected a letter or '...' at '1')");
  EXPECT_REFUSED(Einsum("i..j"), "at '..j'");
  EXPECT_REFUSED(Einsum("i- >i"), "at '- >i'");
  EXPECT_REFUSED(Einsum("i->i->i"), "at '->i'");
  EXPECT_REFUSED(Einsum("i,j->i,j"), "at ',j'");
  EXPECT_REFUSED(Einsum("...i..."), "more than one '...'");
  EXPECT_REFUSED(Einsum("i->j"), "the output has 'j', which no operand has");
  EXPECT_REFUSED(Einsum("i->ii"), "the output repeats 'i'");
}

TEST(Refusals, QuoteTheShapes) {
  const auto zeros = [](const Shape& shape) { return Array::zeros(Device("sim"), Type::F64, shape); };
  const Array a = zeros({2, 3}), deep = zeros({1, 1, 1, 1, 1, 1, 1}), line = zeros({4});
  EXPECT_REFUSED(einsum("ij,jk", {a, a}),
                 R"(einsum "ij,jk" of (f64[2,3], f64[2,3]): 'j' has extent 2 in operand 1, but 3 before it)");
  EXPECT_REFUSED(einsum("ij,jk", {a}), "expected 2 operands, but got 1");
  EXPECT_REFUSED(einsum("i", {a}), "operand 0 has rank 2");
  EXPECT_REFUSED(einsum("ijk...", {a}), "operand 0 has rank 2");
  EXPECT_REFUSED(einsum("ii", {zeros({1, 3})}), "no diagonal along 'i', whose extents are 1 and 3");
  EXPECT_REFUSED(einsum("...,...", {a, line}), "axis -1 of '...' has extent 4");
  EXPECT_REFUSED(einsum("i...->i", {a}), "the output needs a '...'");
  EXPECT_REFUSED(einsum("abcdefg,hijklmn", {deep, deep}), "at most 12 axes");
  EXPECT_REFUSED(einsum("ij->i", {a}, line), "output 0 is f64[4], but the result is f64[2]");
  EXPECT_REFUSED(einsum("i", {line.slice(0, 0, 3)}, line.slice(0, 1, 4)), "overlaps 'operand0'");
}

}  // namespace
}  // namespace ricci::test
