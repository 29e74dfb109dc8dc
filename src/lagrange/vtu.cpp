#include <numeric>

#include "fem/precision.hpp"
#include "fem/vtk_grid.hpp"
#include "lagrange/entities.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

std::pair<LagrangeCells, Matrix> even_cells(const LagrangeMesh& mesh, int degree) {
  const int dimension = mesh.dimension();
  if (is_simplex(mesh.shape())) {
    Matrix nodes{0, dimension};
    for (const Point& node : simplex_in_vtk_order(reference_cell(mesh.shape()).vertices, degree))
      append_point(nodes, node);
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
