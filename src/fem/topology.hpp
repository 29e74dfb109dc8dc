// Which nodes of neighbouring elements are one, from the vertex numbers and the periodic joints alone.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "fem/facet_table.hpp"
#include "ricci/fem/part.hpp"

namespace ricci::fem {

/// How messages call an element: by its number in the whole mesh.
inline std::int64_t whole_number(const Mesh& mesh, std::int64_t element) {
  return mesh.part ? mesh.part->elements[element] : element;
}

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
  /// Throws if an element repeats a vertex, a facet belongs to more than two, or a node hangs.
  Topology(const Mesh& mesh, int order);

  std::int32_t names() const { return names_; }
  /// The same for every element that has the node, which must lie on a facet.
  std::int32_t name_of(std::int64_t element, const Place& place) const {
    const std::int32_t name = unjoined(element, place);
    return joined_.empty() ? name : joined_[name];
  }
  /// The facets that belong to one element.
  const std::vector<Facet>& exterior() const { return exterior_; }
  /// For a part, which has no periodic zones. `into` is not renamed itself.
  void rename(std::int32_t name, std::int32_t into);

 private:
  /// An element's vertices, edges and faces, 3 x 3 x 3: at the low end, the high end or in the middle of each
  /// axis. The axes of each start at its least vertex, and the first leads to the lesser of that one's
  /// neighbours.
  struct Parts {
    std::array<std::int32_t, 27> first;        ///< of its names
    std::array<std::uint8_t, 27> orientation;  ///< the corner at that vertex, plus 8 if the axes are swapped
  };

  void name_parts(std::int32_t vertices);
  void start_joining();
  void join_periodic_facets();
  std::int32_t unjoined(std::int64_t element, const Place& place) const;

  const Mesh& mesh_;
  int order_;
  std::int32_t names_ = 0;
  std::vector<Parts> parts_;
  std::vector<Facet> exterior_;
  std::vector<std::int32_t> joined_;  ///< empty unless the mesh is periodic
};

}  // namespace ricci::fem
