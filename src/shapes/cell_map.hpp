// The map from a reference cell to a cell of a mesh.
#pragma once

#include "fem/element_map.hpp"
#include "ricci/fem/mixed_mesh.hpp"

namespace ricci::fem {

/// At one point of one cell. Axes beyond the dimension map to themselves.
struct CellMap {
  CellMap(const MixedMesh& mesh, std::span<const std::int32_t> nodes,
          std::span<const NodeFunction> functions) {
    // Differences keep the digits that a far origin would take.
    const Point& origin = mesh.points[nodes[0]];
    for (std::size_t node = 1; node < functions.size(); ++node) {
      const Point offset = mesh.points[nodes[node]] - origin;
      position = position + functions[node].value * offset;
      for (int axis = 0; axis < 3; ++axis)
        tangents[axis] = tangents[axis] + functions[node].gradient[axis] * offset;
    }
    position = position + origin;
    for (int axis = mesh.dimension; axis < 3; ++axis) tangents[axis][axis] = 1;
  }

  double jacobian() const { return fem::jacobian(tangents); }

  Point position{};
  Tangents tangents{};
};

/// For each cell, whether its nodes are an affine image of the reference cell's, but for their rounding.
std::vector<bool> affine_cells(const MixedMesh& mesh, const CellGroup& group);

/// The first cell that is inverted or flat, as far as a few points tell; -1 if there is none.
std::int64_t first_inverted(const MixedMesh& mesh, const CellGroup& group);

}  // namespace ricci::fem
