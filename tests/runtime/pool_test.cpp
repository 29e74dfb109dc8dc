#include "runtime/pool.hpp"

#include <set>

#include "support.hpp"

namespace ricci::runtime {
namespace {

class Pooling : public testing::Test {
 protected:
  Memory take(std::size_t bytes) {
    if (in_use + bytes > capacity) throw Error("out of memory");
    in_use += bytes;
    ++allocations;
    return {std::malloc(bytes), [this, bytes](void* block) {
              EXPECT_FALSE(busy.contains(block));
              in_use -= bytes;
              std::free(block);
            }};
  }
  bool wait() {
    ++waits;
    if (can_wait) busy.clear();
    return can_wait;
  }
  /// Leaves work queued on a block, and releases it.
  void use(i64 bytes) {
    const Memory block = pool.allocate(bytes);
    EXPECT_TRUE(busy.insert(block.get()).second);
  }
  void TearDown() override {
    pool.empty();
    EXPECT_EQ(in_use, 0U);
  }

  static constexpr std::size_t capacity = 100'000;
  std::size_t in_use = 0;
  int allocations = 0;
  int waits = 0;
  bool can_wait = true;
  std::set<void*> busy;
  Pool pool{[this](std::size_t bytes) { return take(bytes); }, [this] { return wait(); }, 10'000};
};

TEST_F(Pooling, RepeatedRequestsRarelyAllocateOrWait) {
  for (int turn = 0; turn < 1000; ++turn)
    for (const i64 bytes : {0, 8, 100}) use(bytes);
  EXPECT_LE(allocations, 100);
  EXPECT_LE(waits, 32);
}

TEST_F(Pooling, LargeBlocksAreReusedWithinTheLimit) {
  for (int turn = 0; turn < 100; ++turn) use(4000);
  EXPECT_EQ(allocations, 1);
}

TEST_F(Pooling, ReusesNothingThatItCouldNotWaitFor) {
  can_wait = false;
  for (int turn = 0; turn < 100; ++turn) use(8);
  EXPECT_EQ(allocations, 100);
  can_wait = true;
}

TEST_F(Pooling, KeepsNoMoreThanItsLimit) {
  for (i64 bytes = 1; bytes < 30'000; bytes += 97) {
    use(bytes);
    EXPECT_LE(in_use, 10'000U);
  }
}

TEST_F(Pooling, GivesBackWhatItKeepsBeforeItRunsOut) {
  use(9000);
  const Memory all = pool.allocate(capacity);
  EXPECT_REFUSED(pool.allocate(1), "out of memory");
}

}  // namespace
}  // namespace ricci::runtime
