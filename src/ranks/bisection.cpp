#include "ricci/bisection.hpp"

#include <cmath>

#include "ricci/records.hpp"
#include "support/fail.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace {

using Key = std::uint64_t;
constexpr int number_bits = 40;

struct Thing {
  std::array<double, 3> centre;
  i64 number;
};

/// Places along the longest side. They are coarse, so that rounding does not fray a layer that the cut
/// divides.
std::vector<Key> keys_of(const Communicator& communicator, Stretch ranks, const std::vector<Thing>& things) {
  std::array<double, 6> ends{};  // the least, and the negated greatest
  ends.fill(HUGE_VAL);
  for (const Thing& thing : things)
    for (int d = 0; d < 3; ++d)
      ends[d] = std::min(ends[d], thing.centre[d] / 2),
      ends[3 + d] = std::min(ends[3 + d], -thing.centre[d] / 2);
  communicator.all_reduce(View(ends), Reduction::Min, ranks);
  const auto side = [&](int d) { return -ends[3 + d] - ends[d]; };
  const int axis = std::ranges::max(std::array{0, 1, 2}, {}, side);
  std::vector<Key> keys;
  keys.reserve(things.size());
  for (const Thing& thing : things) {
    const double place = side(axis) > 0 ? (thing.centre[axis] / 2 - ends[axis]) / side(axis) : 0;
    keys.push_back(static_cast<Key>(place * ((1 << (64 - number_bits)) - 1)) << number_bits | thing.number);
  }
  return keys;
}

/// The key with so many below it, a byte at a time.
Key key_above(const Communicator& communicator, Stretch ranks, std::vector<Key> keys, i64 below) {
  Key found = 0;
  for (int shift = 56; shift >= 0; shift -= 8) {
    std::array<i64, 256> counts{};
    for (const Key key : keys) ++counts[key >> shift & 255];
    communicator.all_reduce(View(counts), Reduction::Sum, ranks);
    Key digit = 0;
    for (; digit < 255 && below >= counts[digit]; ++digit) below -= counts[digit];
    found |= digit << shift;
    std::erase_if(keys, [&](Key key) { return (key >> shift & 255) != digit; });
  }
  return found;
}

}  // namespace

std::vector<i64> bisection(const Communicator& communicator, std::vector<std::array<double, 3>> centres) {
  std::vector<Thing> things;
  communicator.together([&] {
    i64 total = 0;
    for (int rank = 0; const i64 count : all_gather(communicator, std::vector{std::ssize(centres)})) {
      if (rank++ == communicator.rank())
        for (const auto& centre : std::exchange(centres, {}))
          things.push_back({centre, total + std::ssize(things)});
      total += count;
    }
    for (const auto& [centre, number] : things)
      if (!std::isfinite(centre[0] / 4 + centre[1] / 4 + centre[2] / 4))
        fail("centre {} is not finite", number);

    Stretch ranks{0, communicator.size()};
    const auto before = [&](i64 rank) {
      return share_of(total, static_cast<int>(rank), communicator.size()).first;
    };
    // A rank that is alone early goes through the motions, since every call is collective.
    for (int level = 1; level < communicator.size(); level *= 2) {
      const i64 middle = ranks.first + ranks.size() / 2;
      const std::vector<Key> keys = keys_of(communicator, ranks, things);
      const Key cut = key_above(communicator, ranks, keys, before(middle) - before(ranks.first));
      const Stretch low{ranks.first, middle}, high{middle, ranks.end};
      ByRank<Thing> sent;
      for (std::size_t k = 0; k < keys.size(); ++k) {
        const Stretch half = keys[k] < cut ? low : high;
        sent[static_cast<int>(half.first + (things[k].number * Key{0x9e3779b97f4a7c15} >> 32) % half.size())]
            .push_back(things[k]);
      }
      things.clear();
      for (const auto& [rank, some] : deliver(communicator, std::move(sent)))
        things.insert(things.end(), some.begin(), some.end());
      ranks = communicator.rank() < middle ? low : high;
    }
  });
  std::vector<i64> numbers(things.size());
  std::ranges::transform(things, numbers.begin(), &Thing::number);
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace ricci
