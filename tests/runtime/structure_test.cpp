#include <cmath>

#include "runtime/signature.hpp"
#include "support.hpp"
#include "target/target.hpp"

namespace ricci::runtime {
namespace {

TableStructure of_matrix(const std::vector<double>& entries, i64 rows) {
  return structure_of(entries.data(), Type::F64, std::vector{rows, std::ssize(entries) / rows});
}

TEST(Structure, ZerosAndOnesMustBeExact) {
  using enum TableStructure::Entry;
  EXPECT_EQ(of_matrix({0, 1, -1, 1e-300, std::nextafter(1.0, 2.0)}, 1).entries,
            (std::vector{Zero, One, MinusOne, Any, Any}));
  EXPECT_EQ(of_matrix({2, 3, 4, 5}, 2), TableStructure{});
  EXPECT_EQ(of_matrix(std::vector<double>(65538), 2), TableStructure{});
}

TEST(Structure, MirrorSymmetryHoldsOnlyToRounding) {
  EXPECT_EQ(of_matrix({2, 3, 5, 5, 3, 2}, 2).mirror_sign, 1);
  EXPECT_EQ(of_matrix({2, 3, 5, -5, -3, std::nextafter(-2.0, 0.0)}, 2).mirror_sign, -1);
  EXPECT_EQ(of_matrix({2, 3, 5, 5, 3, 2 + 1e-13}, 2).mirror_sign, 0);
  EXPECT_EQ(of_matrix({INFINITY, 3, 3, INFINITY}, 2).mirror_sign, 0);
  EXPECT_EQ(of_matrix({2, 3, 2}, 1).mirror_sign, 0);
  // The middle column is small, so a difference that its rows could ignore still counts.
  EXPECT_EQ(of_matrix({2, 1e-20, 5, 5, 2e-20, 2}, 2).mirror_sign, 0);
}

TEST(Formula, FloorsAndRefusesOverflow) {
  const Formula formula{{{Op::Size, 0}, {Op::Size, 1}, {Op::Mul}, {Op::Literal, 2}, {Op::FloorDiv}}};
  EXPECT_EQ(formula.evaluate(std::vector<i64>{-3, 5}), -8);
  EXPECT_REFUSED(formula.evaluate(std::vector<i64>{i64{1} << 32, i64{1} << 31}), "overflows");
}

TEST(Target, ParsesItsOwnName) {
  for (const char* name : {"cpu:avx512", "cpu:neon", "cuda:sm_80", "sim:64", "reference"})
    EXPECT_EQ(Target::parse(name).name(), name);
  EXPECT_TRUE(Target::parse("cpu").runs_on_this_processor());
  EXPECT_EQ(Target::parse("cuda").local_bytes, 232448);
  for (const char* name : {"", "gpu", "cpu:mmx", "cuda:90", "cuda:sm_90x", "sim:7"})
    EXPECT_THROW(Target::parse(name), Error);
}

}  // namespace
}  // namespace ricci::runtime
