// What the parsers of mesh files share: a mesh that is not yet known to be sound, and the steps that finish
// it.
#pragma once

#include <functional>

#include "fem/facet_table.hpp"
#include "ricci/communicator.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

/// Vertices and facets can then be counted in 32 bits.
inline constexpr std::int64_t most_elements = (1 << 28) - 1;

/// In all three formats the corners go round the bottom face, and then round the top.
inline constexpr std::array<int, 8> tensor_corner{0, 1, 3, 2, 4, 5, 7, 6};

struct Draft {
  /// How the file calls an element.
  std::int64_t number(std::int64_t element) const { return tags.empty() ? element + 1 : tags[element]; }

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail("{}: {}", name, fmt::format(format, std::forward<Args>(args)...));
  }

  std::string name;
  Mesh mesh;
  std::vector<std::int64_t> tags;  ///< of the elements, unless they count from 1
  Communicator communicator;
  /// The elements from here on are other ranks', and lack some of their neighbours.
  std::int64_t own = most_elements;
};

/// Numbers a file's ids, which are not negative, from 0 without gaps and in the same order.
class DenseNumbers {
 public:
  explicit DenseNumbers(std::vector<std::int64_t> ids);
  /// -1 for an id that was not given.
  std::int64_t operator()(std::int64_t id) const;

 private:
  std::vector<std::int32_t> table_;   ///< by id, where the gaps are small
  std::vector<std::int64_t> sorted_;  ///< otherwise
};

/// Makes a hexahedron of the quadrilateral in its first four corners.
void give_unit_depth(Hexahedron& element);

/// Refuses an element that is inverted or flat, as far as its corners tell.
void require_upright(const Draft& draft);

/// Closes the gaps between the vertex numbers that the file gave, and refuses one that lies in two places.
void renumber_vertices(Draft& draft);
/// Numbers the vertices from the coordinates of upright elements.
void merge_vertices(Draft& draft);

/// Refuses collapsed and overlapping elements.
FacetTable match_facets(const Draft& draft);

/// Whether the file joins these two corners in a periodic zone, which is given by its place.
using Joins = std::function<bool(std::size_t zone, int corner, int partner_corner)>;
/// Whether a file is refused if no rigid motion joins the corners that it does.
enum class Hints : std::uint8_t { Advisory, Binding };

/// Finds partner_corners for the periodic zones, and lists each from both sides. Among the rigid motions that
/// take a facet to its partner it prefers those that the file agrees with, and then the least turn.
void join_periodic(Draft& draft, const FacetTable& facets, Hints hints, const Joins& joins);

/// A label that no zone has yet on any rank, for a boundary that the file only names.
int add_boundary_name(Draft& draft, std::string name);

/// Drops repeated zones and the labels of periodic facets, and gives label 0 to the rest of the boundary.
/// Refuses hanging nodes.
void complete_boundary(Draft& draft, const FacetTable& facets);

}  // namespace ricci::fem
