#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "random.hpp"
#include "ranks/world.hpp"
#include "ricci/ricci.hpp"

namespace ricci::test {
namespace {

using std::int64_t;
using Values = std::vector<double>;
using testing::ElementsAre;

/// A ring of points. Each rank has a stretch, but the last of several has none.
struct Ring {
  explicit Ring(int64_t points) : count(points) {}

  /// The point after this rank's last.
  std::vector<Halo::Ghost> next_point() const {
    if (own.size() == 0) return {};
    return {{(world().rank() + 1) % holders, 0}};
  }
  /// roll(u, -1, 0) of the whole.
  Lazy ahead(const Lazy& u) const { return halo.extended(u)[{Slice{1}}]; }
  Array whole() const {
    return evaluate((arange(count) % 7).astype(Type::F64), Device("reference").stream());
  }
  View part_of(const View& all) const { return all.slice(0, own.first, own.end); }

  int64_t count;
  int holders = std::max(world().size() - 1, 1);
  Stretch own = world().rank() < holders ? share_of(count, world().rank(), holders) : Stretch{};
  LazyHalo halo{world(), {own.size()}, next_point()};
};

int64_t messages_of(const std::function<void()>& action) {
  const int64_t before = world().traffic().messages;
  action();
  return world().traffic().messages - before;
}

class Traces : public DeviceTest {};
RICCI_TEST_ON(Traces, rank_devices());

TEST_P(Traces, AStepInPlaceMatchesTheWholeAtOnceAndInAGraph) {
  const auto formula = [](const Lazy& u, const Lazy& shift, const auto& ahead, const auto& total) {
    const Lazy v = ahead(u) - u;
    return (ahead(v) + total(sum(u)) + u + shift) % 11;
  };
  const Ring ring(900);
  const Function step = compile([&](const Lazy& u, const Lazy& shift) {
    return formula(u, shift, std::bind_front(&Ring::ahead, &ring),
                   [](const Lazy& x) { return all_reduce(world(), x); });
  });
  Lazy expected = ring.whole();
  for (int turn = 0; turn < 6; ++turn)
    expected = evaluate(formula(
        expected, 2.0, [](const Lazy& x) { return roll(x, -1, 0); }, std::identity()));

  const Array u(device, ring.part_of(ring.whole()));
  expect_no_allocation(device, [&] { step({u, 2.0}, {u}); });
  const TaskGraph graph;
  step({u, 2.0}, {u}, graph.stream(device));
  for (int turn = 0; turn < 2; ++turn) graph.run();
  EXPECT_EQ(u.to_vector<double>(), ring.part_of(evaluate(expected)).to_vector<double>());
}

TEST_P(Traces, AHaloTakesAnyTypeFieldsAndLayout) {
  const int next = (world().rank() + 1) % world().size();
  const LazyHalo halo(world(), {2, 3}, {{next, 5}, {world().rank(), 1}});
  std::vector<int> entries(12);
  std::iota(entries.begin(), entries.end(), 100 * world().rank());
  const Array array = allocate(device, Type::I32, {2, 2, 3}, Layout::left());
  View(entries, {2, 2, 3}).copy_to(array);
  EXPECT_THAT(evaluate(halo.ghosts_of(array)).to_vector<int>(),
              ElementsAre(100 * next + 5, entries[1], 100 * next + 11, entries[7]));
  const Lazy doubled = 2 * Lazy(array);
  const Lazy sums = halo.extended(array) + halo.extended(doubled) + halo.extended(doubled);
  EXPECT_EQ(
      evaluate(sums).to_vector<int>(),
      evaluate(5 * concatenate({Lazy(array).reshape({2, 6}), halo.ghosts_of(array)}, 1)).to_vector<int>());
  EXPECT_REFUSED(halo.ghosts_of(arange(6)), "must end in the axes [2,3]");
}

class Order : public testing::Test {
 protected:
  const Device device{"reference"};
  const Ring ring{900};
  const Array u{device, ring.part_of(ring.whole())};
};

TEST_F(Order, IsThatOfTheTraceWhateverEachRankUses) {
  const int size = world().size();
  const Function pick = compile([&](const Lazy& number) {
    const Lazy total = all_reduce(world(), number), most = all_reduce(world(), number, Reduction::Max);
    if (world().rank() == 0) return most * 100 + total;
    return is_last() ? number : total;
  });
  const int sum = size * (size + 1) / 2;
  EXPECT_THAT(pick({world().rank() + 1}, device.stream())[0].to_vector<int64_t>(),
              ElementsAre(world().rank() == 0 ? 100 * size + sum
                          : is_last()         ? size
                                              : sum));
}

TEST_F(Order, SurvivesEveryOperationOnEmptyArrays) {
  const auto ahead = [&] { return ring.ahead(u); };
  const Lazy own = u, places = arange(u.size());
  const Lazy all = sum(ahead()) + einsum("i,i->", ahead(), own * 0 + 1) +
                   sum(ahead().reshape({1, u.size()})) + sum(own.set({places}, ahead())) +
                   sum((own * 0).add({Slice{}}, ahead()));
  const Values whole = ring.whole().to_vector<double>();
  EXPECT_THAT(evaluate(all_reduce(world(), all), device.stream()).to_vector<double>(),
              ElementsAre(5 * std::accumulate(whole.begin(), whole.end(), 0.0)));
}

TEST_F(Order, LetsOneRankTraceAgainOrChangeItsDevice) {
  const auto body = [&](const Lazy& x, const Lazy& /*unused*/) { return ring.ahead(x); };
  const Function shift = compile(body);
  const Values expected = ring.part_of(evaluate(roll(ring.whole(), -1, 0))).to_vector<double>();
  for (int turn = 0; turn < 3; ++turn) {
    const bool differs = world().rank() == 0;
    const Stream stream = (differs && turn == 2 ? Device("sim") : device).stream();
    const Array other(device, Type::F64, {differs ? turn : 0});
    EXPECT_EQ(messages_of([&] { shift.kernels({u, other}); }), 0);
    EXPECT_EQ(shift({u, other}, stream)[0].to_vector<double>(), expected);
  }
  EXPECT_REFUSED(shift.trace({u, u}), "is not one kernel");
}

TEST_F(Order, LeavesOutWhatWasEvaluatedWhileTracing) {
  const Function scaled = compile([&](const Lazy& x) {
    return x * evaluate(all_reduce(world(), 1.0), device.stream()).to_vector<double>()[0];
  });
  EXPECT_THAT(scaled({3.0}, device.stream())[0].to_vector<double>(), ElementsAre(3 * world().size()));
  EXPECT_EQ(messages_of([&] { scaled({3.0}, device.stream()); }), 0);
}

TEST_F(Order, ThatDiffersIsAnErrorOnAllRanks) {
  if (world().size() == 1) GTEST_SKIP();
  const Lazy total = all_reduce(world(), 1.0, is_last() ? Reduction::Max : Reduction::Sum);
  EXPECT_REFUSED(world().together([&] { evaluate(total, device.stream()); }), "maximum");
}

/// Two results, of whole numbers. With a ring the arrays are parts, and otherwise they are the whole.
std::vector<Lazy> random_program(std::uint64_t seed, std::vector<Lazy> arrays, const Ring* ring) {
  std::mt19937_64 random(seed);
  const auto pick = [&] {
    return arrays[arrays.size() - 1 - random() % std::min<std::size_t>(arrays.size(), 7)];
  };
  const auto next = [&](const Lazy& a, const Lazy& b) {
    switch (random() % 7) {
      case 0: return ring != nullptr ? ring->ahead(a) : roll(a, -1, 0);
      case 1:
        return ring != nullptr ? concatenate({a, ring->halo.ghosts_of(a)})[{Slice{1}}] - b
                               : roll(a, -1, 0) - b;
      case 2: return (b + (ring != nullptr ? all_reduce(world(), sum(a)) : sum(a))) % 13;
      case 3: return sum(stack({a, b}), Shape{0});
      case 4: return stack({a, b})[1];
      case 5: return (ring != nullptr ? ring->ahead(a) : roll(a, -1, 0)) + a;
      default: return (a * b + 1) % 17;
    }
  };
  while (arrays.size() < 20) {
    const Lazy a = pick(), b = pick();
    arrays.push_back(next(a, b));
  }
  return {pick(), pick()};
}

TEST_F(Order, RandomProgramsInPlaceMatchTheWhole) {
  const Ring small(30);
  for (const Ring* on : {&small, &ring})
    for (const auto seed : seeds(on == &small ? 40 : 5)) {
      const Array x = on->whole(), y = evaluate(roll(x, 3, 0) + 1);
      const Arrays expected = evaluate(random_program(seed, {x, y}, nullptr));
      const Array a(device, on->part_of(x)), b(device, on->part_of(y));
      compile([&](const Lazy& given) { return random_program(seed, {given, b}, on); })({a}, {b, a});
      EXPECT_EQ(b.to_vector<double>(), on->part_of(expected[0]).to_vector<double>()) << seed;
      EXPECT_EQ(a.to_vector<double>(), on->part_of(expected[1]).to_vector<double>()) << seed;
    }
}

/// A halo on which every rank has points, and is its own neighbour.
class Cuts : public testing::Test {
 protected:
  Lazy ahead(const Lazy& x) const { return halo.extended(x)[{Slice{1}}]; }
  int count_in_sources(const Function& function, std::string_view word) const {
    int count = 0;
    for (const Function::Call& call : function.kernels({u}))
      for (auto at = call.source.find(word); at != std::string::npos; at = call.source.find(word, at + 1))
        ++count;
    return count;
  }

  const Array u = Array::full(Device("reference"), Type::F64, {400}, 1);
  const LazyHalo halo{world(), {400}, {{world().rank(), 0}}};
};

TEST_F(Cuts, StoreSumsAndComputeFormulasAgain) {
  const Function function = compile([&](const Lazy& x) {
    const Lazy dear = sum(stack({x, x}), Shape{0}), cheap = sqrt(dear), first = ahead(cheap + dear);
    return ahead(first + cheap - dear) + cheap + dear;
  });
  EXPECT_EQ(count_in_sources(function, "sum("), 1);
  EXPECT_EQ(count_in_sources(function, "sqrt("), 3);
  EXPECT_THAT(function({u})[0].to_vector<double>(), testing::Each(testing::DoubleEq(2 + 3 * std::sqrt(2))));
}

TEST_F(Cuts, DoNotLetFormulasGrowFromStageToStage) {
  const Function function = compile([&](Lazy x) {
    for (int stage = 0; stage < 20; ++stage) x = sqrt(x) * ahead(x + 0) + 0;
    return x;
  });
  EXPECT_LE(count_in_sources(function, "sqrt("), 40);
  EXPECT_THAT(function({u})[0].to_vector<double>(), testing::Each(1));
}

TEST_F(Cuts, PutIndependentKernelsBetweenStartAndFinish) {
  const Function function = compile([&](const Lazy& x) { return ahead(x) / sum(x); });
  const TaskGraph graph;
  const Array result = function({u}, graph.stream(u.device()));
  std::vector<std::string> names;
  for (const auto& task : graph.tasks())
    if (task.name != "copy") names.push_back(task.name);
  EXPECT_THAT(names, ElementsAre("pack", "start halo", "traced", "finish halo", "unpack", "traced"));
  graph.run();
  EXPECT_THAT(result.to_vector<double>(), testing::Each(1.0 / 400));
}

}  // namespace
}  // namespace ricci::test
