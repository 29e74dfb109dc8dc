// Shares tetrahedra out among the ranks.
#include <numeric>

#include "fem/point.hpp"
#include "ricci/bisection.hpp"
#include "ricci/fem/tetrahedra.hpp"
#include "ricci/records.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

using std::int64_t;

PartOfTetrahedra part_from_pieces(std::span<const Tetrahedron> piece, const Communicator& communicator) {
  PartOfTetrahedra part;
  communicator.together([&] {
    std::vector<Point> centres;
    centres.reserve(piece.size());
    for (const auto& [corners, vertices] : piece)
      centres.push_back(0.25 * (corners[0] + corners[1] + corners[2] + corners[3]));
    part.numbers = bisection(communicator, std::move(centres));

    std::vector<int64_t> ends = all_gather(communicator, std::vector{std::ssize(piece)});
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    ByRank<int64_t> asked;
    for (const int64_t number : part.numbers)
      asked[static_cast<int>(std::ranges::upper_bound(ends, number) - ends.begin())].push_back(number);
    const int64_t first = ends[communicator.rank()] - std::ssize(piece);
    ByRank<Tetrahedron> answers;
    for (const auto& [rank, numbers] : deliver(communicator, std::move(asked)))
      for (const int64_t number : numbers) answers[rank].push_back(piece[number - first]);
    for (const auto& [rank, elements] : deliver(communicator, std::move(answers)))
      part.elements.insert(part.elements.end(), elements.begin(), elements.end());
  });
  return part;
}

PartOfTetrahedra part_of(std::span<const Tetrahedron> whole, const Communicator& communicator) {
  const int64_t count = std::ssize(whole);
  communicator.together([&] {
    if (const int64_t most = communicator.reduced(count, Reduction::Max); most != count)
      fail("the whole mesh has {} elements here, but {} on another rank", count, most);
  });
  const Stretch share = share_of(count, communicator.rank(), communicator.size());
  return part_from_pieces(whole.subspan(share.first, share.size()), communicator);
}

}  // namespace ricci::fem
