// Meshes of hexahedra. Elements, vertices, edges and facets count from 0.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <variant>
#include <vector>

#include "ricci/array.hpp"

namespace ricci::fem {

using Point = std::array<double, 3>;

/// Corner i + 2 j + 4 k lies at the low (0) or high (1) end of the reference axes r, s and t.
struct Hexahedron {
  std::array<Point, 8> corners;
  std::array<std::int64_t, 8> vertices;  ///< equal where elements share a corner
};

/// The corners that each edge runs from and to: round the bottom, round the top, and then upwards.
inline constexpr std::array<std::array<int, 2>, 12> edge_corners{
    {{0, 1}, {1, 3}, {3, 2}, {2, 0}, {4, 5}, {5, 7}, {7, 6}, {6, 4}, {0, 4}, {1, 5}, {3, 7}, {2, 6}}};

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

/// A facet that belongs to a zone. Facets 0 to 5 are r-, r+, s-, s+, t- and t+.
struct ZoneFacet {
  /// Numbered as in Neko.
  enum class Kind : std::uint8_t { Wall = 1, Inlet, Outlet, Symmetry, Periodic, NormalOutlet, Labelled };
  Kind kind = Kind::Wall;
  std::int32_t element = 0;
  int facet = 0;
  int label = 0;                      ///< if Labelled
  std::int32_t partner_element = -1;  ///< if Periodic
  int partner_facet = -1;
};

struct Mesh {
  std::vector<Hexahedron> elements;
  std::vector<CurvedEdge> curved_edges;
  std::vector<ZoneFacet> zones;

  std::int64_t size() const { return std::ssize(elements); }
};

/// The unit cube, cut into equal elements along x, y and z.
Mesh box(std::array<int, 3> cells);
/// The same with every interior vertex moved, which makes the elements around it trilinear.
Mesh distorted_box(std::array<int, 3> cells);
/// A 16 x 8 x 2 channel round a cylinder of radius 1: mostly affine, with trilinear and curved elements.
Mesh demo_mesh();

/// Reads a three-dimensional Neko mesh. The Error for a damaged file names the byte or the element.
Mesh read_nmsh(const std::filesystem::path& file);

/// Unconnected copies, one after another. They lie in the same place, since moving them would change their
/// rounding, and with it their classes.
Mesh replicate(const Mesh& mesh, std::int64_t copies);

/// Where the Gauss-Lobatto nodes lie: f64[3,E,n,n,n] on the host, with n = order + 1. A curved edge is
/// blended linearly into its element.
Array node_coordinates(const Mesh& mesh, int order);

/// The element's largest coordinate over its shortest edge, and at least 1. Differentiating node coordinates
/// magnifies their rounding by about this much, so two forms of one geometry agree no better.
double rounding_gain(const Hexahedron& element);

}  // namespace ricci::fem
