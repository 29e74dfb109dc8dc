// Finds the facets of a mesh by their vertices.
#pragma once

#include <optional>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

struct Facet {
  std::int32_t element = 0;
  int facet = 0;

  /// Its place among all the facets of a mesh.
  std::int64_t index() const { return 6 * std::int64_t{element} + facet; }
};

/// The corners of each facet, anticlockwise as seen from outside. The first two of facets 0 to 3 run
/// anticlockwise round the bottom, and so are the facet in two dimensions.
inline constexpr std::array<std::array<int, 4>, 6> facet_cycles{
    {{2, 0, 4, 6}, {1, 3, 7, 5}, {0, 1, 5, 4}, {3, 2, 6, 7}, {0, 2, 3, 1}, {4, 5, 7, 6}}};

class FacetTable {
 public:
  /// Vertices in order round a facet. In two dimensions only the first two count.
  using Cycle = std::array<std::int64_t, 4>;

  explicit FacetTable(const Mesh& mesh);

  bool is_exterior(Facet facet) const { return is_exterior_[facet.index()]; }
  /// In the order of the elements.
  const std::vector<Facet>& exterior() const { return exterior_; }
  /// A facet with these vertices, whichever way they go round.
  std::optional<Facet> find(const Cycle& vertices) const;
  /// Two elements that lie on the same side of a facet, if there are any.
  const std::optional<std::array<std::int32_t, 2>>& overlap() const { return overlap_; }

 private:
  struct Entry {
    std::array<std::uint32_t, 3> others;  ///< the vertex opposite the least, and the two beside it in order
    std::uint32_t index : 31;
    std::uint32_t is_reversed : 1;

    Facet facet() const { return {static_cast<std::int32_t>(index / 6), static_cast<int>(index % 6)}; }
  };

  /// The least vertex, and the entry to file under it.
  std::pair<std::int64_t, Entry> entry_of(const Cycle& vertices) const;
  void pair_up(std::span<Entry> entries);

  int dimension_;
  std::vector<std::uint32_t> first_;  ///< each vertex's stretch of the entries
  std::vector<Entry> entries_;
  std::vector<bool> is_exterior_;
  std::vector<Facet> exterior_;
  std::optional<std::array<std::int32_t, 2>> overlap_;
};

FacetTable::Cycle cycle_of(const Mesh& mesh, Facet facet);

}  // namespace ricci::fem
