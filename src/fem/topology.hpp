// Which nodes of neighbouring elements are one, from the vertex numbers and the periodic joints alone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// A node of an element, by its place along r, s and t.
using Place = std::array<int, 3>;

/// Calls visit(place, u, v) for the nodes of a facet, which u and v count along its two axes.
template <class Visitor>
void for_each_facet_node(int dimension, int order, int facet, Visitor visit) {
  const int normal = facet / 2, first = normal == 0 ? 1 : 0, second = normal == 2 ? 1 : 2;
  Place place{};
  place[normal] = facet % 2 * order;
  for (place[second] = 0; place[second] <= (second < dimension ? order : 0); ++place[second])
    for (place[first] = 0; place[first] <= order; ++place[first]) visit(place, place[first], place[second]);
}

/// Names the nodes on the surfaces of elements by numbers below `names()`, with gaps. The mesh is borrowed.
class Topology {
 public:
  /// Throws if an element repeats a vertex, or a facet belongs to more than two.
  Topology(const Mesh& mesh, int order);

  std::int32_t names() const { return static_cast<std::int32_t>(joined_.size()); }
  /// The same for every element that has the node, which must lie on a facet.
  std::int32_t name_of(std::int64_t element, const Place& place) const {
    return joined_[unjoined(element, place)];
  }

 private:
  /// A vertex, an edge or a face, as one element sees it. Its own axes start at its least vertex, and the
  /// first leads to the lesser of that one's neighbours.
  struct Part {
    std::int32_t first = 0;
    std::uint8_t origin = 0;  ///< the element's corner
    bool is_swapped = false;
  };

  void name_parts();
  void join_periodic_facets();
  std::int32_t unjoined(std::int64_t element, const Place& place) const;

  const Mesh& mesh_;
  int order_;
  /// For each element, 3 x 3 x 3: at the low end, the high end or in the middle of each axis.
  std::vector<std::array<Part, 27>> parts_;
  std::vector<std::int32_t> joined_;
};

}  // namespace ricci::fem
