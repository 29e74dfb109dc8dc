// The nodes that a rank shares with others. Each keeps a copy, and the lowest of them owns it.
#pragma once

#include "fem/topology.hpp"
#include "ricci/communicator.hpp"

namespace ricci::fem {

struct Seam {
  Seam() = default;
  /// Collective. Also joins the names of nodes that periodic joints make one.
  Seam(const Mesh& mesh, int order, Topology& topology);

  std::int64_t size() const { return std::ssize(nodes); }
  /// In increasing order, this one among them.
  std::span<const int> ranks_at(std::int64_t place) const {
    return std::span(ranks).subspan(starts[place], starts[place + 1] - starts[place]);
  }
  bool owns(std::int64_t place) const { return ranks_at(place)[0] == communicator.rank(); }

  /// Collective, and for setting up. Gives the copies in a host's vector what they combine to.
  void combine(std::span<double> vector, Reduction reduction) const;
  /// Collective. Those of its nodes that are in the list of another rank, but not in this one, which is
  /// sorted.
  std::vector<std::int32_t> missing_from(std::span<const std::int32_t> list) const;

  Communicator communicator;
  /// The same on all ranks, and increasing.
  std::vector<std::int64_t> labels;
  /// A topology's names at first, until a numbering replaces them.
  std::vector<std::int32_t> nodes;
  std::vector<std::size_t> starts{0};
  std::vector<int> ranks;
};

}  // namespace ricci::fem
