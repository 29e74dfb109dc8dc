#include <unistd.h>

#include "ranks/world.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {
namespace {

class Failure : public testing::Test {
  void SetUp() override {
    if (world().size() == 1) GTEST_SKIP() << "needs several ranks";
  }
  void TearDown() override { EXPECT_EQ(world().reduced(1), world().size()); }
};

Halo ring(std::int64_t length) {
  return {world(), Device::host(), Type::F64, length, 1, {{(world().rank() + 1) % world().size(), 0}}};
}

TEST_F(Failure, OfAnyOneRankIsThatOfAll) {
  for (int culprit = 0; culprit < world().size(); ++culprit)
    EXPECT_EQ(error_of([&] {
                world().together([&] {
                  world().reduced(1);
                  if (world().rank() == culprit) throw std::out_of_range("oh dear");
                  world().together([] { world().broadcast("never"); });
                });
              }),
              "rank " + std::to_string(culprit) + ": oh dear");
}

TEST_F(Failure, OfAllAlikeNamesNoRank) {
  EXPECT_EQ(error_of([] { world().together([] { world().together([] { throw Error("the same"); }); }); }),
            "the same");
}

TEST_F(Failure, ThatOnlySomeRanksCatchIsStillThatOfAll) {
  const auto inner = [] { world().together([] { throw Error("deep"); }); };
  EXPECT_REFUSED(world().together([&] { is_last() ? inner() : void(error_of(inner)); }), "deep");
}

TEST_F(Failure, AtAnyDepthLeavesNothingBehind) {
  const std::function<void(int)> nested = [&](int depth) {
    if (depth > 0) return world().together([&] { nested(depth - 1); });
    if (is_last()) throw Error("deep");
    world().reduced(1);
  };
  for (int own = 0; own < 3; ++own)
    for (int others = 0; others < 3; ++others) {
      EXPECT_REFUSED(nested(1 + (is_last() ? own : others)), "deep");
      EXPECT_EQ(world().reduced(1), world().size());
    }
}

TEST_F(Failure, NeverSpoilsTheCallsBeforeIt) {
  for (int round = 0; round < 20; ++round) {
    if (is_last()) usleep(round % 2 * 2000);
    EXPECT_EQ(world().broadcast(std::to_string(round)), std::to_string(round));
    EXPECT_REFUSED(world().together([] {
      if (world().rank() == 0) throw Error("early");
    }),
                   "rank 0: early");
  }
}

TEST_F(Failure, AmidLargeMessagesLeavesTheirPlanUsable) {
  constexpr int length = 50'000;
  const Halo halo = ring(length);
  const Device host = Device::host();
  const Array ghost(host, Type::F64, {length, 1});
  const auto pass = [&](double value, bool fails) {
    world().together([&] {
      if (fails && is_last()) throw Error("midway");
      halo.start(Array::full(host, Type::F64, {length, 1}, value), host.stream());
      halo.finish(ghost, host.stream());
    });
  };
  EXPECT_REFUSED(pass(1, true), "midway");
  pass(2, false);
  EXPECT_TRUE(ghost.to_vector<double>() == std::vector<double>(length, 2));
}

TEST(FailureOnAnyRanks, BetweenAStartAndItsFinishLeavesThePlanUsable) {
  const Halo halo = ring(1);
  const Stream stream = Device::host().stream();
  double value = 0, ghost = 0;
  const auto start = [&] { halo.start(View(&value, {1}), stream); };
  const auto expect_usable = [&] {
    value += 1;
    start();
    halo.finish(View(&ghost, {1}), stream);
    EXPECT_EQ(ghost, value);
  };
  EXPECT_REFUSED(world().together([&] {
    start();
    throw Error("midway");
  }),
                 "midway");
  expect_usable();
  world().begin_together();
  start();
  EXPECT_REFUSED(world().end_together("midway"), "midway");
  expect_usable();
}

TEST_F(Failure, OfCallsThatDoNotMatchNamesBoth) {
  const auto expect_named = [](const auto& odd, std::string_view name) {
    const std::string message =
        error_of([&] { world().together([&] { is_last() ? odd() : void(world().reduced(1.0)); }); });
    EXPECT_TRUE(contains(message, "an all-reduce for the sum of f64[]"));
    EXPECT_TRUE(contains(message, name));
    EXPECT_EQ(world().broadcast(message), message);
  };
  expect_named([] { world().reduced(1.0, Reduction::Max); }, "the maximum of f64[]");
  expect_named([] { world().reduced(std::int64_t{1}); }, "the sum of i64[]");
  expect_named([] { world().all_gather("?"); }, "an all-gather");
  expect_named([] {}, "the end of work");
}

TEST_F(Failure, OfOneExchangeTooManyIsFound) {
  const Halo halo = ring(1);
  const Array value = Array::zeros(Device::host(), Type::F64, {1});
  EXPECT_REFUSED(world().together([&] {
    for (int turn = 0; turn < (is_last() ? 3 : 2); ++turn) {
      halo.start(value, Device::host().stream());
      halo.finish(value, Device::host().stream());
    }
  }),
                 "the same collective calls");
}

TEST_F(Failure, OfPlansThatDisagreeComesAtOnce) {
  const Device host = Device::host();
  EXPECT_REFUSED(Halo(world(), host, Type::F64, 1, 3, {{0, is_last() ? 3 : 2}}),
                 "rank 0: entry 3 is a ghost of rank");
  EXPECT_REFUSED(Halo(world(), host, Type::F64, is_last() ? 1 : 2, 3, {}), "1 fields here, but 2");
  EXPECT_REFUSED(Halo(world(), host, Type::F64, 1, 3, {{world().size(), 0}}), "there is no rank");
  EXPECT_REFUSED(Transpose(world(), host, Type::F64, {4, is_last() ? 5 : 4}, 0, 1),
                 "but rank 0 has a transpose of [4,4]");
}

}  // namespace
}  // namespace ricci::test
