// Asynchronous copies from global to shared memory.
#include <gmock/gmock.h>

#include "sim/builder.hpp"

namespace ricci::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Each of two threads fetches its own entry of a tile.
class Fetches : public testing::Test {
 protected:
  std::vector<double> source{1, 2}, result{0, 0};
  Builder b{2};
  const int from = b.global("from", Type::F64, source, false), to = b.global("to", Type::F64, result),
            tile = b.shared("tile", Type::F64, 0, 2);
  const Builder::Value own = b.thread(), other = b.compute(Op::Sub, b.integer(1), own);

  void fetch_into(int buffer, Builder::Value guard = loops::none) {
    b.fetch(buffer, own, from, own, guard);
    b.commit();
  }
  std::string read(int buffer, Builder::Value entry) {
    b.store(to, own, b.load(buffer, entry));
    return b.run();
  }
};

TEST_F(Fetches, ReachTheirOwnThreadAtTheAwaitAndOthersAtTheNextBarrier) {
  fetch_into(tile);
  b.await(0);
  EXPECT_EQ(read(tile, own), "");
  EXPECT_THAT(result, ElementsAre(1, 2));
  b.barrier();
  EXPECT_EQ(read(tile, other), "");
  EXPECT_THAT(result, ElementsAre(2, 1));
}

TEST_F(Fetches, SpoilTheOldValueUntilTheAwait) {
  b.store(tile, own, b.real(7));
  fetch_into(tile);
  b.barrier();
  EXPECT_THAT(read(tile, own), HasSubstr("reads tile[0], while a copy to it is pending"));
}

TEST_F(Fetches, NeedTheBarrierAfterTheAwait) {
  fetch_into(tile);
  b.barrier();
  b.await(0);
  EXPECT_THAT(read(tile, other), HasSubstr("reads tile[1], in a race with a write by thread 1"));
}

TEST_F(Fetches, RaceWithEarlierReads) {
  b.store(tile, own, b.real(7));
  b.barrier();
  b.load(tile, other);
  fetch_into(tile);
  EXPECT_THAT(b.run(), HasSubstr("writes tile[0], in a race with a read by thread 1"));
}

TEST_F(Fetches, AreNotAwaitedUnlessCommitted) {
  b.fetch(tile, own, from, own);
  b.await(0);
  EXPECT_THAT(read(tile, own), HasSubstr("pending"));
}

TEST_F(Fetches, OfTheLatestGroupsStayPending) {
  const int later = b.shared("later", Type::F64, 16, 2);
  fetch_into(tile);
  fetch_into(later);
  b.await(1);
  EXPECT_EQ(read(tile, own), "");
  EXPECT_THAT(read(later, own), HasSubstr("reads later[0], while a copy to it is pending"));
}

TEST_F(Fetches, LeaveAnEntryAloneWhereTheGuardFails) {
  b.store(tile, own, b.real(7));
  fetch_into(tile, b.compute(Op::Less, own, other));
  b.await(0);
  EXPECT_EQ(read(tile, own), "");
  EXPECT_THAT(result, ElementsAre(1, 7));
}

TEST_F(Fetches, RaceWithAStoreWhileTheyArePending) {
  fetch_into(tile);
  b.barrier();
  b.store(tile, other, b.real(7));
  b.barrier();
  b.await(0);
  EXPECT_THAT(b.run(), HasSubstr("writes tile[1], while a copy to it is pending"));
}

}  // namespace
}  // namespace ricci::sim
