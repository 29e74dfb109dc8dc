#include <cmath>
#include <numeric>

#include "allocations.hpp"
#include "ranks/world.hpp"
#include "ricci/bisection.hpp"
#include "ricci/records.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {
namespace {

using std::int64_t;

TEST(Ranks, SharesCoverEverythingOnce) {
  for (const int count : {0, 2, 7, 12})
    for (int64_t part = 0, next = 0; part < 4; ++part) {
      const Stretch share = share_of(count, static_cast<int>(part), 4);
      EXPECT_EQ(std::exchange(next, share.end), share.first);
      EXPECT_EQ(share.size(), (count + 3 - part) / 4);
    }
}

TEST(Ranks, ReduceEveryWay) {
  const int rank = world().rank(), size = world().size();
  EXPECT_EQ(world().reduced(rank + 1), size * (size + 1) / 2);
  EXPECT_EQ(world().reduced(2.0F, Reduction::Product), 1 << size);
  EXPECT_EQ(world().reduced<int64_t>(-rank, Reduction::Min), 1 - size);
  EXPECT_TRUE(world().reduced(is_last(), Reduction::Max));
  EXPECT_EQ(world().reduced(is_last(), Reduction::Min), size == 1);
  for (const Reduction reduction : {Reduction::Min, Reduction::Max})
    for (const int bearer : {0, size - 1})
      EXPECT_TRUE(std::isnan(world().reduced(rank == bearer ? NAN : 1.0, reduction)));

  int members = 1;
  const Stretch half = rank < size / 2 ? Stretch{0, size / 2} : Stretch{size / 2, size};
  world().all_reduce(View(&members, {}), Reduction::Sum, half);
  EXPECT_EQ(members, half.size());
}

TEST(Ranks, AllGetTheSameBitsOfAnIllConditionedSum) {
  const double sum = world().reduced(std::pow(-1e7, world().rank() % 3) / 3);
  for (const double theirs : all_gather(world(), std::vector{sum})) EXPECT_EQ(theirs, sum);
}

TEST(Ranks, LettersOfAnyLengthArrive) {
  const auto letter = [](int from, int to) {
    return std::string((from + to) % 3 * 70'000, static_cast<char>(5 * from + to));
  };
  Communicator::Letters sent, expected;
  std::string gathered;
  for (int other = 0; other < world().size(); ++other) {
    sent[other] = letter(world().rank(), other);
    expected[other] = letter(other, world().rank());
    gathered += letter(other, 1);
  }
  EXPECT_TRUE(world().deliver(sent) == expected);
  EXPECT_TRUE(world().all_gather(letter(world().rank(), 1)) == gathered);
  EXPECT_EQ(world().broadcast(std::to_string(world().rank() + 7)), "7");
}

TEST(Ranks, RecordsAreFoundByKey) {
  const int rank = world().rank();
  const auto found = look_up<int, int>(world(), {{rank, 10 * rank}, {-1, rank}}, {-1, 0, 0, 99});
  EXPECT_EQ(std::ssize(found.all()), world().size() + 1);
  for (int next = 0; const auto& record : found[-1]) EXPECT_EQ(record.value, next++);
  EXPECT_EQ(found[0].size(), 1);
  EXPECT_TRUE(found[99].empty());
}

TEST(Ranks, BisectionGivesEqualSharesThatLieApart) {
  for (const int count : {0, 2, 101}) {
    // Points on a line, in a scrambled order, and all of them on the last rank.
    std::vector<std::array<double, 3>> centres;
    for (int k = 0; is_last() && k < count; ++k) centres.push_back({1, 7 * k % count - 30.0, 0});
    std::vector<int64_t> places = bisection(world(), centres);
    EXPECT_TRUE(std::ranges::is_sorted(places));
    for (int64_t& place : places) place = 7 * place % count;
    std::ranges::sort(places);
    const Stretch share = share_of(count, world().rank(), world().size());
    std::vector<int64_t> expected(share.size());
    std::iota(expected.begin(), expected.end(), share.first);
    EXPECT_EQ(places, expected);
  }
}

class Messages : public DeviceTest {};
RICCI_TEST_ON(Messages, rank_devices());

TEST_P(Messages, AHaloFetchesAnyEntriesInTheOrderAsked) {
  const auto entry = [](int rank, int64_t field, int64_t index) {
    return static_cast<float>(1000 * rank + 100 * field + index);
  };
  const int64_t size = 10 + world().rank();
  std::vector<Halo::Ghost> ghosts;
  for (int k = 0; k < 7 * world().rank(); ++k) ghosts.push_back({k % world().size(), 3 * k % 10});
  std::vector<float> values, expected;
  for (int field = 0; field < 2; ++field) {
    for (int index = 0; index < size; ++index) values.push_back(entry(world().rank(), field, index));
    for (const auto [rank, index] : ghosts) expected.push_back(entry(rank, field, index));
  }
  const Halo halo(world(), device, Type::F32, 2, size, ghosts);
  const Array found(device, Type::F32, {2, std::ssize(ghosts)});
  halo.start(Array(device, View(values, {2, size})), device.stream());
  halo.finish(found, device.stream());
  EXPECT_EQ(found.to_vector<float>(), expected);

  // One rank alone moves to another device.
  const Device next = is_last() ? Device("reference") : device;
  const Halo moved = is_last() ? halo.on(next) : halo;
  const Array again = Array::zeros(next, Type::F32, found.shape());
  moved.start(Array(next, View(values, {2, size})), next.stream());
  moved.finish(again, next.stream());
  EXPECT_EQ(again.to_vector<float>(), expected);
}

TEST(Ranks, MessagesOfAnyDeviceWithItsOwnMemoryAllocateNothing) {
  const int next = (world().rank() + 1) % world().size();
  for (const Device device : all_devices()) {
    if (device.is_host()) continue;
    const Halo halo(world(), device, Type::F64, 1, 1, {{next, 0}});
    const Array own = Array::full(device, Type::F64, {1}, world().rank() + 1), ghost(device, Type::F64, {1});
    expect_no_allocation(device, [&] {
      halo.start(own, device.stream());
      halo.finish(ghost, device.stream());
    });
    EXPECT_EQ(ghost.to_vector<double>()[0], next + 1);
  }
}

TEST_P(Messages, ATransposeGivesEachRankItsSliceOfTheWhole) {
  for (const Shape& shape : {Shape{5, 2, 7}, Shape{12, 1, 12}, Shape{1, 3, 2}})
    for (const auto& [from, to] : {std::pair{0, 2}, {2, 1}}) {
      std::vector<int64_t> entries(shape[0] * shape[1] * shape[2]);
      std::iota(entries.begin(), entries.end(), 0);
      const auto slice = [&](int axis) {
        const auto [first, end] = share_of(shape[axis], world().rank(), world().size());
        return View(entries, shape).slice(axis, first, end);
      };
      const Transpose transpose(world(), device, Type::I64, shape, from, to);
      const Array after = allocate(device, Type::I64, transpose.shape_after(), Layout::left());
      transpose(Array(device, slice(from)), after, device.stream());
      EXPECT_EQ(after.to_vector<int64_t>(), slice(to).to_vector<int64_t>());
    }
}

// Each rank passes a counter round the ring, until their sum is large.
TEST_P(Messages, AGraphRepeatsItsMessagesInOrderAndAllocatesNothing) {
  const Module module = compile(R"(
    kernel idle(inout other: f64[N]) { other += 1 }
    kernel count(in ghost: f64[1], out own: f64[1], out total: f64) { own = ghost + 1; total = own[0] }
    kernel test(in total: f64, in goal: f64, out goes_on: bool) { goes_on = total < goal })");
  const int size = world().size();
  const Halo halo(world(), device, Type::F64, 1, 1, {{(world().rank() + 1) % size, 0}});
  const Array own = Array::full(device, Type::F64, {1}, world().rank()), ghost(device, Type::F64, {1}),
              total(device, Type::F64, {}), other = Array::zeros(device, Type::F64, {9}),
              goes_on = Array::full(device, Type::Bool, {}, 1);
  const TaskGraph turn, graph;
  const Stream stream = turn.stream(device);
  halo.start(own, stream);
  module.kernel("idle")({{"other", other}}, stream);
  halo.finish(ghost, stream);
  module.kernel("count")({{"ghost", ghost}, {"own", own}, {"total", total}}, stream);
  world().all_reduce(total, Reduction::Sum, stream);
  module.kernel("test")(
      {{"total", total}, {"goal", size * (size - 1) / 2.0 + 5 * size}, {"goes_on", goes_on}}, stream);
  const Array turns = graph.repeat_while(goes_on, 100, [&] { turn.run(graph.stream(device)); });
  graph.run();
  EXPECT_EQ(turns.to_vector<int64_t>()[0], 5);
  EXPECT_EQ(own.to_vector<double>()[0], (world().rank() + 5) % size + 5);

  const std::vector<TaskGraph::Task> tasks = turn.tasks();
  EXPECT_TRUE(std::ranges::find(tasks, "idle", &TaskGraph::Task::name)->after.empty());
  // A rank that is kept waiting asks after the others, which does allocate.
  int fewest = 1000;
  for (int round = 0; round < 4; ++round) fewest = std::min(fewest, allocations_of([&] { turn.run(); }));
  EXPECT_EQ(fewest, 0);
}

}  // namespace
}  // namespace ricci::test
