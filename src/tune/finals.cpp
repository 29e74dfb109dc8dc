#include "tune/finals.hpp"

#include <algorithm>

namespace ricci::tune {
namespace {

constexpr double least_gain = 0.01;
constexpr double least_share_of_rounds = 0.8;

bool beats(const Samples& challenger, const Samples& holder) {
  double wins = 0;
  for (std::size_t round = 0; round < holder.size(); ++round)
    wins += challenger[round] < holder[round] ? 1 : 0;
  return wins >= least_share_of_rounds * static_cast<double>(holder.size()) &&
         median(challenger) < (1 - least_gain) * median(holder);
}

}  // namespace

double median(Samples samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

std::size_t winner_among(const std::vector<Samples>& finalists) {
  std::size_t winner = 0;
  for (std::size_t other = 1; other < finalists.size(); ++other)
    if (beats(finalists[other], finalists[0]) && median(finalists[other]) < median(finalists[winner]))
      winner = other;
  return winner;
}

}  // namespace ricci::tune
