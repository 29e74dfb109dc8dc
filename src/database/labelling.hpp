// Canonical labelling by nauty, whose header claims many short names and so is kept to one file.
#pragma once

#include <cstdint>
#include <vector>

namespace ricci::database {

/// The canonical place of each vertex of an undirected graph. If the search takes too long, the vertices that
/// colours and degrees cannot tell apart share a place.
std::vector<int> canonical_ranks(const std::vector<std::uint64_t>& colours,
                                 const std::vector<std::vector<int>>& neighbours);

}  // namespace ricci::database
