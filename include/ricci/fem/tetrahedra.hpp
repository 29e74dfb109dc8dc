// Meshes of straight tetrahedra, and the nodal basis on one.
#pragma once

#include "ricci/communicator.hpp"
#include "ricci/fem/basis.hpp"
#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// Face f lies opposite corner f. The corners may come in any order.
struct Tetrahedron {
  std::array<Point, 4> corners;
  /// Equal where elements share a corner, as they do across a periodic boundary. A face that no other element
  /// shares is a wall.
  std::array<std::int64_t, 4> vertices;
};

/// One rank's elements.
struct PartOfTetrahedra {
  std::vector<Tetrahedron> elements;
  /// Of each in the whole mesh, by which messages name it. Without them they give its place in the part.
  std::vector<std::int64_t> numbers;
};

/// Collective. Gives each rank an equal and compact part of the mesh, whose elements are those of all ranks'
/// pieces in turn.
PartOfTetrahedra part_from_pieces(std::span<const Tetrahedron> piece, const Communicator& communicator);
/// The same where every rank has the whole.
PartOfTetrahedra part_of(std::span<const Tetrahedron> whole, const Communicator& communicator);

struct BoxOfTetrahedra {
  std::array<int, 3> cells;
  std::array<bool, 3> is_periodic{};  ///< which takes at least three cells
  Point lengths{1, 1, 1};

  /// Six for each cell, x fastest.
  std::vector<Tetrahedron> elements() const;
  /// Collective. No rank makes the whole.
  PartOfTetrahedra part(const Communicator& communicator) const;
};

inline constexpr int max_tetrahedron_degree = 8;

/// The polynomials that interpolate at Isaac's recursive nodes, which are Gauss-Lobatto points on each edge.
/// The reference element has corner 0 at the origin and the others on the axes, and its measures are scaled
/// to a volume of 1 and faces of area 1.
struct TetrahedronBasis {
  explicit TetrahedronBasis(int degree);

  /// Node i is about lattice[i] / degree in barycentric coordinates, and exactly nodes[i].
  std::vector<std::array<int, 4>> lattice;
  std::vector<std::array<double, 4>> nodes;
  std::array<std::vector<std::int32_t>, 4> face_nodes;

  Matrix mass;
  /// These have three blocks of rows, one for each axis: D, and inverse(mass) * transpose(D) * mass.
  Matrix derivative;
  Matrix weak_derivative;
  /// inverse(mass) times the faces' mass matrices, side by side.
  Matrix lift;

  /// From the values at the nodes to those at points of the reference element.
  Matrix interpolation_to(const std::vector<Point>& points) const;

  int size() const { return static_cast<int>(nodes.size()); }
  int face_size() const { return static_cast<int>(face_nodes[0].size()); }
};

}  // namespace ricci::fem
