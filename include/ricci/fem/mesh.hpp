// Meshes of hexahedra or quadrilaterals. Elements, vertices, edges and facets count from 0.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ricci/array.hpp"
#include "ricci/fem/basis.hpp"

namespace ricci::fem {

using Point = std::array<double, 3>;

/// Corner i + 2 j + 4 k lies at the low (0) or high (1) end of the reference axes r, s and t.
struct Hexahedron {
  std::array<Point, 8> corners;
  /// Numbered from 0 without gaps. Equal where elements share a corner, but not across a periodic boundary.
  std::array<std::int64_t, 8> vertices;
};

/// The corners that each edge runs from and to: round the bottom, round the top, and then upwards.
inline constexpr std::array<std::array<int, 2>, 12> edge_corners{
    {{0, 1}, {1, 3}, {3, 2}, {2, 0}, {4, 5}, {5, 7}, {7, 6}, {6, 4}, {0, 4}, {1, 5}, {3, 7}, {2, 6}}};

/// The corners of facets 0 to 5, which are r-, r+, s-, s+, t- and t+, each in increasing order.
inline constexpr std::array<std::array<int, 4>, 6> facet_corners{
    {{0, 2, 4, 6}, {1, 3, 5, 7}, {0, 1, 4, 5}, {2, 3, 6, 7}, {0, 1, 2, 3}, {4, 5, 6, 7}}};

struct CurvedEdge {
  /// Circular when seen along z. A positive radius bulges to the right of the edge's direction.
  struct Arc {
    double radius;
  };
  /// The parabola through the edge's ends and this point.
  struct Midpoint {
    Point point;
  };
  std::int32_t element = 0;
  int edge = 0;
  std::variant<Arc, Midpoint> shape;
};

/// A facet that is not just the blend of its edges. In three dimensions only.
struct CurvedFacet {
  /// The facet lies on the sphere, and its edges on great circles.
  struct Sphere {
    Point centre;
    double radius;
  };
  /// A biquadratic bulge takes the middle of the facet to this point.
  struct Midpoint {
    Point point;
  };
  std::int32_t element = 0;
  int facet = 0;
  std::variant<Sphere, Midpoint> shape;
};

/// A quadratic bulge, which moves no facet, takes the middle of the element to this point.
struct CentreNode {
  std::int32_t element = 0;
  Point point{};
};

/// A facet that belongs to a zone. A periodic one is listed once from each side, and in no other zone. Any
/// other is listed once for each of its labels. Where a file leaves some of the boundary out, that has label
/// 0.
struct ZoneFacet {
  /// Numbered as in Neko.
  enum class Kind : std::uint8_t { Wall = 1, Inlet, Outlet, Symmetry, Periodic, NormalOutlet, Labelled };
  Kind kind = Kind::Wall;
  std::int32_t element = 0;
  int facet = 0;
  int label = 0;                      ///< unless Periodic
  std::int32_t partner_element = -1;  ///< if Periodic
  int partner_facet = -1;
  /// For each of facet_corners[facet], the corner of the partner element, 0 to 7, that it is joined to.
  std::array<int, 4> partner_corners{};
};

struct Part;

struct Mesh {
  std::vector<Hexahedron> elements;
  std::vector<CurvedEdge> curved_edges;
  std::vector<ZoneFacet> zones;
  std::vector<CurvedFacet> curved_facets;
  std::vector<CentreNode> centre_nodes;
  /// Of the labels that have a name. Several may share one.
  std::map<int, std::string> boundary_names;
  /// A quadrilateral is held as a hexahedron from z = 0 to 1, whose corners 4 to 7 lie above 0 to 3 and have
  /// the same vertex numbers. Only its edges and facets 0 to 3 exist.
  int dimension = 3;
  /// Null unless this is one rank's share of a mesh: see part.hpp.
  std::shared_ptr<const Part> part;

  std::int64_t size() const { return std::ssize(elements); }
  /// One more than the largest vertex number.
  std::int64_t vertex_count() const;
};

/// How many facets bear each label, on all ranks.
std::map<int, std::int64_t> boundary_sizes(const Mesh& mesh);
/// The labels that a user means by a boundary's name or number. The Error for another word lists them all.
std::vector<int> boundary_labels(const Mesh& mesh, std::string_view word);

/// The unit cube, cut into equal elements along x, y and z. The sides that are not periodic have the labels
/// 1 to 6, and the names xmin, xmax, ymin, ymax, zmin and zmax.
Mesh box(std::array<int, 3> cells, std::array<bool, 3> periodic = {});
/// The same with every interior vertex moved, which makes the elements around it trilinear.
Mesh distorted_box(std::array<int, 3> cells, std::array<bool, 3> periodic = {});
/// The same two for the unit square.
Mesh rectangle(std::array<int, 2> cells, std::array<bool, 2> periodic = {});
Mesh distorted_rectangle(std::array<int, 2> cells, std::array<bool, 2> periodic = {});
/// The box of the CEED benchmarks, whose six layers along x squeeze y and z one way and the other, the more
/// as epsilon falls from 1 towards 0. Its elements are those of the benchmarks if the cells are multiples of
/// 6, 2 and 2.
Mesh kershaw(std::array<int, 3> cells, double epsilon = 0.3);
/// A 16 x 8 x 2 channel round a cylinder of radius 1: mostly affine, with trilinear and curved elements. Its
/// boundaries are inlet, outlet, walls and cylinder.
Mesh demo_mesh();

/// Reads Nek5000's .re2, Gmsh's .msh, or else Neko's .nmsh, by the extension. The Error for a damaged file
/// names the byte, the line or the element.
Mesh read_mesh(const std::filesystem::path& file);
/// Reads a Neko mesh, whatever its name.
Mesh read_nmsh(const std::filesystem::path& file);

/// Unconnected copies, one after another. They lie in the same place, since moving them would change their
/// rounding, and with it their classes.
Mesh replicate(const Mesh& mesh, std::int64_t copies);

/// Places the Gauss-Lobatto nodes of one element at a time, on any number of threads at once. A curved edge
/// or facet is blended linearly into its element. The mesh is borrowed.
class NodePlacer {
 public:
  /// Throws if a curve is impossible.
  NodePlacer(const Mesh& mesh, int order);
  NodePlacer(Mesh&& mesh, int order) = delete;

  const Basis& basis() const { return basis_; }
  /// n^3, or n^2 in two dimensions, with n = order + 1.
  int nodes_per_element() const;
  /// Whether the mesh lists no curve for the element, so that its corners say everything.
  bool is_straight(std::int64_t element) const { return first_curve_[element] == first_curve_[element + 1]; }
  /// Fills nodes_per_element() points, r fastest. In two dimensions z is 0.
  void place(std::int64_t element, std::span<Point> nodes) const;

 private:
  const Mesh* mesh_;
  Basis basis_;
  /// Each element's stretch of `curves_`, which count through the curved edges, facets and centres in turn.
  std::vector<std::int64_t> first_curve_, curves_;
};

/// Where all the nodes lie: f64[3,E,n,n,n] on the host, or f64[3,E,1,n,n] in two dimensions.
Array node_coordinates(const Mesh& mesh, int order);
/// The same for some elements, in the order given.
Array node_coordinates(const Mesh& mesh, int order, std::span<const std::int32_t> elements);

/// The element's largest coordinate over its shortest edge, and at least 1. Differentiating node coordinates
/// magnifies their rounding by about this much, so two forms of one geometry agree no better.
double rounding_gain(const Hexahedron& element);

}  // namespace ricci::fem
