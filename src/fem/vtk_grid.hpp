// VTK's XML format for unstructured grids, with its arrays appended as raw bytes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ricci/communicator.hpp"
#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

enum class VtkCell : std::uint8_t { Triangle = 69, Quadrilateral, Tetrahedron, Hexahedron };

/// Each has evenly spaced nodes of its own.
struct LagrangeCells {
  std::int64_t count = 0;
  VtkCell type = VtkCell::Hexahedron;
  /// Our number of each of a cell's nodes, in VTK's order: corners, edges, faces and then the interior.
  std::vector<std::int64_t> order;
};

/// That order for [depth,n,n] nodes.
std::vector<std::int64_t> product_in_vtk_order(int n, int depth);
/// The evenly spaced nodes of a triangle or a tetrahedron, in that order.
std::vector<Point> simplex_in_vtk_order(const std::vector<Point>& corners, int degree);

struct PointArray {
  std::string name;
  std::int64_t components = 1;
  /// Gives one cell's [nodes,components]. Several threads call it at once.
  std::function<void(std::int64_t cell, double* entries)> fill;
};

/// The file appears whole or not at all.
void write_grid(const std::filesystem::path& file, const LagrangeCells& cells, const PointArray& coordinates,
                const std::vector<PointArray>& fields);
/// Collective. With several ranks, or a name that ends in .pvtu, it writes an index of that ending, and each
/// rank's cells to a folder beside it. Returns the name to open.
std::filesystem::path write_grid(const Communicator& communicator, const std::filesystem::path& file,
                                 const LagrangeCells& cells, const PointArray& coordinates,
                                 const std::vector<PointArray>& fields);

}  // namespace ricci::fem
