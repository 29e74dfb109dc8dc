// The order of a space's nodes and elements, chosen so that operators move few bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// Elements take *positions*, with neighbours close together. The nodes on their surfaces come first, as the
/// elements meet them, but in stretches that are sorted by their numbers of copies. The inner nodes follow,
/// by position.
struct Numbering {
  Numbering(const Mesh& mesh, int order);

  std::int64_t inner_each() const { return std::int64_t{layers == 1 ? 1 : n - 2} * (n - 2) * (n - 2); }
  std::int64_t surface_each() const { return std::int64_t{layers} * n * n - inner_each(); }
  bool is_inner(int k, int j, int i) const {
    return (layers == 1 || (k > 0 && k < n - 1)) && j > 0 && j < n - 1 && i > 0 && i < n - 1;
  }

  int n, layers;
  std::vector<std::int32_t> element_at, position_of;
  Array nodes;  ///< i32[E,layers,n,n], by element
  std::int64_t surface_nodes = 0, size = 0;

  /// The surface nodes go in blocks of this shape, and rows `starts[b]` to `starts[b + 1]` of `copies` hold
  /// the first, second... copy of each node of block b. A copy is a place among the surfaces of all
  /// positions, each in the order of its element's storage. The place after the last fills the gaps.
  static constexpr std::int64_t block_rows = 6, block_lines = 8, line_nodes = 16,
                                block_nodes = block_rows * block_lines * line_nodes;
  std::vector<std::int32_t> starts;
  Array copies;
};

}  // namespace ricci::fem
