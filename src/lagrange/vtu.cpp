#include <numeric>

#include "fem/point.hpp"
#include "fem/precision.hpp"
#include "fem/vtk_grid.hpp"
#include "lagrange/entities.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// The evenly spaced nodes of a triangle or tetrahedron in VTK's order. What lies inside a face, or inside
/// the whole, is a smaller simplex.
void append_simplex(const std::vector<Point>& corners, int degree, Matrix& nodes) {
  if (degree < 0) return;
  if (degree == 0) return append_point(nodes, corners[0]);
  for (const Point& corner : corners) append_point(nodes, corner);
  const auto step = [&](int from, int to) { return 1.0 / degree * (corners[to] - corners[from]); };
  constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}};
  for (const auto [from, to] : std::span(edges).first(corners.size() == 3 ? 3 : 6))
    for (int i = 1; i < degree; ++i) append_point(nodes, corners[from] + i * step(from, to));
  const std::vector<std::vector<int>> of_triangle{{0, 1, 2}},
      of_tetrahedron{{0, 1, 3}, {2, 3, 1}, {0, 3, 2}, {0, 2, 1}, {0, 1, 2, 3}};
  for (const std::vector<int>& part : corners.size() == 3 ? of_triangle : of_tetrahedron) {
    std::vector<Point> inner;
    for (const int from : part) {
      Point& corner = inner.emplace_back(corners[from]);
      for (const int to : part) corner = corner + step(from, to);
    }
    append_simplex(inner, degree - static_cast<int>(part.size()), nodes);
  }
}

std::pair<LagrangeCells, Matrix> even_cells(const LagrangeMesh& mesh, int degree) {
  const int dimension = mesh.dimension();
  if (is_simplex(mesh.shape())) {
    Matrix nodes{0, dimension};
    append_simplex(reference_cell(mesh.shape()).vertices, degree, nodes);
    std::vector<std::int64_t> order(nodes.rows);
    std::iota(order.begin(), order.end(), 0);
    return {{mesh.size(), dimension == 2 ? VtkCell::Triangle : VtkCell::Tetrahedron, order}, nodes};
  }
  std::vector<double> line;
  for (int i = 0; i <= degree; ++i) line.push_back(1.0 * i / degree);
  return {{mesh.size(), dimension == 2 ? VtkCell::Quadrilateral : VtkCell::Hexahedron,
           product_in_vtk_order(degree + 1, dimension == 2 ? 1 : degree + 1)},
          product_points(line, dimension)};
}

/// From the values of a function, [N] or [N,C], and its dofs on each cell.
PointArray sampled(const std::string& name, const View& values, const Array& dofs, const Matrix& table) {
  const std::int64_t components = values.rank() == 2 ? values.shape()[1] : 1;
  const std::int64_t width = components == 2 ? 3 : components;
  const auto fill = [=, array = doubles_on_host(values)](std::int64_t cell, double* entries) {
    std::fill_n(entries, table.rows * width, 0);
    const std::int32_t* const own = dofs.data<const std::int32_t>() + cell * table.columns;
    const double* const all = array.data<const double>();
    for (int point = 0; point < table.rows; ++point)
      for (int i = 0; i < table.columns; ++i)
        for (std::int64_t c = 0; c < components; ++c)
          entries[point * width + c] += table(point, i) * all[own[i] * components + c];
  };
  return {name, width, fill};
}

}  // namespace

void write_vtu(const std::filesystem::path& file, const LagrangeMesh& mesh,
               const std::vector<NamedFunction>& functions) {
  int degree = mesh.element().degree();
  for (const auto& [name, space, values] : functions) {
    if (!space.mesh().has_cells_of(mesh)) fail("the function '{}' lies on another mesh", name);
    const bool is_vector = values.rank() == 2 && values.shape()[1] > 0;
    if (!is_float(values.type()) || (values.rank() != 1 && !is_vector) || values.shape()[0] != space.size())
      fail("the function '{0}' must be f64[{1}] or f64[{1},C], or f32, not {2}{3}", name, space.size(),
           name_of(values.type()), to_string(values.shape()));
    degree = std::max(degree, space.element().degree());
  }
  const auto [cells, nodes] = even_cells(mesh, degree);
  std::vector<PointArray> arrays;
  arrays.reserve(functions.size());
  for (const auto& [name, space, values] : functions)
    arrays.push_back(sampled(name, values, space.dofs(), space.element().values(nodes)));
  write_grid(file, cells,
             sampled("coordinates", mesh.coordinates(), mesh.cells(), mesh.element().values(nodes)), arrays);
}

}  // namespace ricci::fem
