#include "database/labelling.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

// It comes last, so that its macros reach no other header.
#include <nausparse.h>

namespace ricci::database {
namespace {

/// The vertices times the nodes of the search tree: a few milliseconds.
constexpr std::int64_t most_work = 1'000'000;

/// nauty's callback takes no context, and its request to stop is one for the whole process.
struct Search {
  std::mutex mutex;
  std::int64_t work = 0;
  std::vector<int> cells;  ///< where each vertex's cell begins, at the root of the tree
} search;

void visit_node(graph* /*graph*/, int* order, int* continues, int level, int /*cells*/, int /*target*/,
                int /*code*/, int /*words*/, int count) {
  for (int place = 0, cell = 0; level == 1 && place < count; ++place) {
    search.cells[order[place]] = cell;
    if (continues[place] <= level) cell = place + 1;
  }
  search.work += count;
  if (search.work > most_work) nauty_kill_request = 1;
}

/// Owns the arrays of a sparsegraph.
struct Lists {
  explicit Lists(const std::vector<std::vector<int>>& neighbours) {
    for (const std::vector<int>& list : neighbours) {
      starts.push_back(ends.size());
      degrees.push_back(static_cast<int>(list.size()));
      ends.insert(ends.end(), list.begin(), list.end());
    }
  }

  sparsegraph view() {
    return {.nde = ends.size(),
            .v = starts.data(),
            .nv = static_cast<int>(starts.size()),
            .d = degrees.data(),
            .e = ends.data(),
            .vlen = starts.size(),
            .dlen = degrees.size(),
            .elen = ends.size()};
  }

  std::vector<std::size_t> starts;
  std::vector<int> degrees;
  std::vector<int> ends;
};

}  // namespace

std::vector<int> canonical_ranks(const std::vector<std::uint64_t>& colours,
                                 const std::vector<std::vector<int>>& neighbours) {
  const int count = static_cast<int>(colours.size());
  if (count == 0) return {};
  std::vector<int> order(count), continues(count), orbits(count), ranks(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int vertex) { return colours[vertex]; });
  for (int place = 0; place + 1 < count; ++place)
    continues[place] = colours[order[place]] == colours[order[place + 1]] ? 1 : 0;

  DEFAULTOPTIONS_SPARSEGRAPH(options);
  options.getcanon = TRUE;
  options.defaultptn = FALSE;
  options.usernodeproc = visit_node;
  Lists given(neighbours), relabelled = given;
  sparsegraph input = given.view(), output = relabelled.view();
  statsblk statistics{};

  const std::lock_guard lock(search.mutex);
  search.work = 0;
  search.cells.assign(count, 0);
  sparsenauty(&input, order.data(), continues.data(), orbits.data(), &options, &statistics, &output);
  nauty_kill_request = 0;
  // Its work arrays belong to the thread, and would outlive it.
  for (const auto release : {nauty_freedyn, nautil_freedyn, nausparse_freedyn}) release();
  if (statistics.errstatus != 0) return search.cells;
  for (int place = 0; place < count; ++place) ranks[order[place]] = place;
  return ranks;
}

}  // namespace ricci::database
