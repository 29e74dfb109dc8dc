// Races and stray accesses.
#include <gmock/gmock.h>

#include "sim/builder.hpp"

namespace ricci::sim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Reverses `data` twice through one shared tile, which takes three barriers. Leaves out number `omitted`.
std::string reverse_twice(std::vector<double>& data, int omitted, int warp_lanes) {
  Builder b(4);
  const int array = b.global("data", Type::F64, data), tile = b.shared("tile", Type::F64, 0, 4);
  const auto mirror = b.compute(Op::Sub, b.integer(3), b.thread());
  const auto barrier = [&](int number) {
    if (number != omitted) b.barrier();
  };
  b.store(tile, b.thread(), b.load(array, b.thread()));
  barrier(0);
  const auto reversed = b.load(tile, mirror);
  barrier(1);
  b.store(tile, b.thread(), b.compute(Op::Add, reversed, reversed));
  barrier(2);
  b.store(array, b.thread(), b.load(tile, mirror));
  return b.run(1, warp_lanes);
}

TEST(Races, EveryNeededBarrierIsMissedEvenWithinAWarp) {
  for (const int lanes : {32, 64}) {
    std::vector<double> data{1, 2, 3, 4};
    EXPECT_EQ(reverse_twice(data, -1, lanes), "");
    EXPECT_THAT(data, ElementsAre(2, 4, 6, 8));
    EXPECT_THAT(
        reverse_twice(data, 0, lanes),
        HasSubstr(
            "in probe, thread 0 (warp 0) of block 0 reads tile[3], in a race with a write by thread 3"));
    EXPECT_THAT(reverse_twice(data, 1, lanes),
                HasSubstr("writes tile[0], in a race with a read by thread 3"));
    EXPECT_THAT(reverse_twice(data, 2, lanes), HasSubstr("reads tile[3], in a race with a write"));
  }
}

TEST(Races, AThreadsOwnReadDoesNotHideAnothers) {
  for (const i64 writer : {0, 1}) {
    std::vector<double> data{1};
    Builder b(2);
    const int array = b.global("data", Type::F64, data);
    b.store(array, b.integer(0), b.load(array, b.integer(0)),
            b.compute(Op::Equal, b.thread(), b.integer(writer)));
    EXPECT_THAT(b.run(), HasSubstr("in a race with a read"));
  }
}

TEST(Races, OnlyGlobalWritesOfEqualBitsMayCollide) {
  std::vector<i64> data(1);
  Builder b(2);
  const int array = b.global("data", Type::I64, data);
  b.store(array, b.integer(0), b.integer(9));
  EXPECT_EQ(b.run(2), "");
  b.store(array, b.integer(0), b.thread());
  EXPECT_THAT(b.run(), HasSubstr("writes data[0], in a race with a write"));

  Builder shared(2);
  shared.store(shared.shared("tile", Type::I64, 0, 1), shared.integer(0), shared.integer(9));
  EXPECT_THAT(shared.run(), HasSubstr("writes tile[0], in a race with a write"));
}

TEST(Races, NoBarrierOrdersTwoBlocks) {
  for (const auto& [shift, complaint] : {std::pair{1, "read"}, std::pair{-1, "write"}}) {
    std::vector<double> data(4);
    Builder b(1);
    const auto i = b.compute(Op::Add, b.block(), b.integer(1));
    const auto value =
        b.load(b.global("in", Type::F64, data, false), b.compute(Op::Add, i, b.integer(shift)));
    b.barrier();
    b.store(b.global("out", Type::F64, data), i, value);
    EXPECT_THAT(b.run(2), AllOf(HasSubstr("of block 1"),
                                HasSubstr(std::string(complaint) + " by thread 0 (warp 0) of block 0")));
  }
}

TEST(Races, OverlappingBuffersOfDifferentTypesShareTheirBytes) {
  Builder b(2);
  const int wide = b.shared("wide", Type::F64, 0, 2), narrow = b.shared("narrow", Type::Bool, 7, 2);
  b.store(wide, b.thread(), b.real(1));
  b.load(narrow, b.thread());
  EXPECT_EQ(b.run(), "");
  b.load(narrow, b.integer(0));
  EXPECT_THAT(b.run(), HasSubstr("thread 1 (warp 0) of block 0 reads narrow[0], in a race"));
}

TEST(Accesses, SharedMemoryStartsUninitialisedInEveryBlock) {
  Builder b(1);
  const int tile = b.shared("tile", Type::F64, 0, 1);
  b.store(tile, b.integer(0), b.real(1), b.compute(Op::Equal, b.block(), b.integer(0)));
  b.load(tile, b.integer(0));
  EXPECT_EQ(b.run(1), "");
  EXPECT_THAT(b.run(2), HasSubstr("block 1 reads tile[0], which is uninitialised"));
}

TEST(Accesses, EveryKindOfBufferHasEnds) {
  for (const i64 entry : {-1, 3}) {
    std::vector<double> data(3);
    Builder global(1), constant(1), shared(1);
    global.load(global.global("a", Type::F64, data), global.integer(entry));
    constant.load(constant.constant("a", data), constant.integer(entry));
    shared.shared("surroundings", Type::F64, 0, 5);
    shared.store(shared.shared("a", Type::F64, 8, 3), shared.integer(entry), shared.real(0));
    EXPECT_THAT(global.run(), HasSubstr("outside every allocation"));
    EXPECT_THAT(constant.run(), HasSubstr("outside its 3 entries"));
    EXPECT_THAT(shared.run(), HasSubstr("outside its 3 entries"));
  }
}

TEST(Accesses, SharedBuffersMustBeAlignedAndFit) {
  Builder b(1);
  b.store(b.shared("tile", Type::F64, 4, 1), b.integer(0), b.real(0));
  EXPECT_THAT(b.run(), HasSubstr("misaligned"));
  b.function.local_bytes = 8;
  EXPECT_THAT(b.run(), HasSubstr("tile lies outside the 8 bytes"));
}

TEST(Accesses, OnlyABufferMarkedWrittenMayChange) {
  std::vector<double> data{1};
  Builder b(1);
  b.store(b.global("data", Type::F64, data, false), b.integer(0), b.real(2));
  EXPECT_THAT(b.run(), HasSubstr("writes data[0], which is read-only"));
  EXPECT_EQ(data[0], 1);
}

}  // namespace
}  // namespace ricci::sim
