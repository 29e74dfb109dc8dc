// Finds which vertices, edges and faces the cells of a mesh share.
#pragma once

#include <mutex>

#include "lagrange/reference.hpp"

namespace ricci::fem {

/// One cell's copy of an entity: cell * (entities of a cell) + entity.
using Slot = std::uint32_t;
inline constexpr std::int64_t max_cells = 1 << 28;
/// Loops with fewer turns stay on one thread.
inline constexpr std::int64_t worth_threads = 4096;

/// The corners of the cells that meet at each row of the coordinates, in increasing order.
struct Incidence {
  std::vector<Slot> first, corners;

  std::span<const Slot> at(std::int64_t vertex) const {
    return {corners.data() + first[vertex], corners.data() + first[vertex + 1]};
  }
};

struct Facets {
  std::vector<Slot> first_copies;
  std::vector<CellFacet> exterior;
  std::vector<InteriorFacet> interior;
};

/// A value that is made when it is first wanted, on whichever thread.
template <class T>
class OnDemand {
 public:
  const T& get(const auto& make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_ = make();
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

struct LagrangeMesh::Cells {
  /// The arrays are f64[V,d] and i32[E,n], with entries in range.
  Cells(LagrangeElement element, Array coordinates, Array nodes);

  std::int64_t size() const { return nodes.shape()[0]; }
  std::int32_t node(std::int64_t cell, int i) const {
    return static_cast<const std::int32_t*>(nodes.data())[cell * node_count + i];
  }
  std::int32_t vertex(std::int64_t cell, int corner) const { return node(cell, corner_nodes[corner]); }
  Point place(std::int64_t cell, int i) const {
    const double* const at =
        static_cast<const double*>(coordinates.data()) + std::int64_t{node(cell, i)} * dimension;
    return {at[0], at[1], dimension == 3 ? at[2] : 0};
  }
  /// The point whose weights are this row of a table of the element's values. A coordinate that all nodes
  /// with a weight share comes out exactly.
  Point map(std::int64_t cell, const Matrix& values, int row) const;

  const Incidence& incidence() const;
  const Facets& facets() const;
  /// For each slot, the lowest that has the same vertices.
  std::vector<Slot> first_copies(const Entities& entities) const;

  LagrangeElement element;
  Array coordinates, nodes;
  int dimension, node_count;
  std::vector<int> corner_nodes;
  OnDemand<bool> is_affine;

 private:
  OnDemand<Incidence> incidence_;
  OnDemand<Facets> facets_;
};

/// The lowest number below `count` that passes a test, which runs in parallel.
std::optional<std::int64_t> first_where(std::int64_t count, const auto& test) {
  std::int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > worth_threads)
  for (std::int64_t i = 0; i < count; ++i)
    if (i < first && test(i)) first = i;
  return first < count ? std::optional(first) : std::nullopt;
}

/// An i32 copy on the host of a user's integers [rows,columns], which must lie below `limit`.
Array checked_indices(const View& indices, std::string_view name, std::int64_t columns, std::int64_t limit);

}  // namespace ricci::fem
