// The vertices that a Gmsh file's periodic entities join.
#pragma once

#include <unordered_map>

#include "fem/draft.hpp"
#include "fem/msh_file.hpp"

namespace ricci::fem {

/// Of a vertex, by the place of each link that it belongs to.
using Masters = std::map<std::size_t, std::int64_t>;

/// For the links between facets. `vertex_of_node` is -1 for a node that is no element's corner.
std::unordered_map<std::int64_t, Masters> masters_of_vertices(const MshFile& file, const Draft& draft,
                                                              std::span<const std::int32_t> vertex_of_node);

}  // namespace ricci::fem
