#include "ricci/fem/vtu.hpp"

#include <numeric>

#include "fem/collective.hpp"
#include "fem/point.hpp"
#include "fem/precision.hpp"
#include "fem/vtk_grid.hpp"
#include "ricci/fem/tetrahedra.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// VTK takes a Lagrange cell's nodes to be evenly spaced.
Matrix to_even_spacing(int n) {
  std::vector<double> targets(n);
  for (int i = 0; i < n; ++i) targets[i] = (2.0 * i - (n - 1)) / (n - 1);
  return Basis::gauss_lobatto(n).interpolation_to(targets);
}

/// Applies the matrix along each axis of one element's values.
void resample(const Matrix& matrix, std::vector<double>& values) {
  const std::size_t n = matrix.rows;
  std::array<double, max_order + 1> line{};
  for (std::size_t stride = 1; stride < values.size(); stride *= n)
    for (std::size_t slab = 0; slab < values.size(); slab += n * stride)
      for (std::size_t start = slab; start < slab + stride; ++start) {
        for (std::size_t l = 0; l < n; ++l) line[l] = values[start + l * stride];
        for (std::size_t i = 1; i + 1 < n; ++i)
          values[start + i * stride] =
              std::inner_product(line.begin(), line.begin() + n, &matrix.entries[i * n], 0.0);
      }
}

/// An element's nodes, and how its values move to those of a VTK cell.
struct Cells {
  LagrangeCells lagrange;
  std::function<void(std::int64_t element, std::vector<double>& values)> resample;
};

Cells product_cells(const Shape& shape) {
  const int n = static_cast<int>(shape[4]), depth = static_cast<int>(shape[2]);
  return {
      {shape[1], depth == 1 ? VtkCell::Quadrilateral : VtkCell::Hexahedron, product_in_vtk_order(n, depth)},
      [matrix = to_even_spacing(n)](std::int64_t /*element*/, std::vector<double>& values) {
        resample(matrix, values);
      }};
}

/// 0 if none has so many nodes.
int tetrahedron_degree(std::int64_t nodes) {
  int degree = max_tetrahedron_degree;
  while (degree > 0 && (degree + 1) * (degree + 2) * (degree + 3) / 6 != nodes) --degree;
  return degree;
}

/// Ours may have their corners in any order, but VTK would give a left-handed one a negative volume.
Cells tetrahedral_cells(const Array& coordinates) {
  const std::int64_t elements = coordinates.shape()[1], n = coordinates.shape()[2];
  const int degree = tetrahedron_degree(n);
  const TetrahedronBasis basis(degree);
  const Point origin{}, x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};
  const std::array matrices{basis.interpolation_to(simplex_in_vtk_order({origin, x, y, z}, degree)),
                            basis.interpolation_to(simplex_in_vtk_order({origin, y, x, z}, degree))};
  std::array<std::int64_t, 4> corner_nodes{};
  for (int node = 0; node < n; ++node)
    for (int corner = 0; corner < 4; ++corner)
      if (basis.lattice[node][corner] == degree) corner_nodes[corner] = node;
  std::vector<bool> is_left_handed(elements);
  for (std::int64_t e = 0; e < elements; ++e) {
    const auto edge = [&](int corner) {
      Point along{};
      for (int axis = 0; axis < 3; ++axis) {
        const double* own = coordinates.data<const double>() + (axis * elements + e) * n;
        along[axis] = own[corner_nodes[corner]] - own[corner_nodes[0]];
      }
      return along;
    };
    is_left_handed[e] = dot(cross(edge(1), edge(2)), edge(3)) < 0;
  }
  std::vector<std::int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  return {{elements, VtkCell::Tetrahedron, order}, [=](std::int64_t element, std::vector<double>& values) {
            const std::vector<double> nodal = values;
            const Matrix& matrix = matrices[is_left_handed[element] ? 1 : 0];
            for (std::int64_t i = 0; i < n; ++i)
              values[i] = std::inner_product(nodal.begin(), nodal.end(), &matrix.entries[i * n], 0.0);
          }};
}

void require_shapes(const View& coordinates, const std::vector<NamedField>& fields) {
  const Shape& all = coordinates.shape();
  const bool are_products = all.size() == 5 && all[3] == all[4] && (all[2] == all[4] || all[2] == 1) &&
                            all[4] >= 2 && all[4] <= max_order + 1;
  const bool are_tetrahedra = all.size() == 3 && tetrahedron_degree(all[2]) > 0;
  if (!is_float(coordinates.type()) || !(are_products || are_tetrahedra) || all[0] != 3)
    fail(
        "coordinates to write must be f64[3,E,n,n,n] or f64[3,E,1,n,n], with n from 2 to {}, or f64[3,E,n] "
        "with the nodes of a "
        "tetrahedron, or f32, not {}{}",
        max_order + 1, name_of(coordinates.type()), to_string(all));
  const Shape scalar = coordinates[0].shape();
  for (const auto& [name, values] : fields) {
    const bool is_vector = values.rank() == coordinates.rank() && values.shape()[0] > 0;
    if (!is_float(values.type()) || (is_vector ? values[0] : values).shape() != scalar)
      fail("the field '{}' must be f64{}, or f32, or a stack of those, not {}{}", name, to_string(scalar),
           name_of(values.type()), to_string(values.shape()));
  }
}

/// It borrows the cells.
PointArray point_array(const std::string& name, const Array& values, std::int64_t components,
                       const Cells& cells) {
  const std::int64_t elements = cells.lagrange.count, nodes = std::ssize(cells.lagrange.order);
  const auto fill = [=, &cells](std::int64_t e, double* entries) {
    for (std::int64_t c = 0; c < components; ++c) {
      const double* const start = values.data<const double>() + (c * elements + e) * nodes;
      std::vector<double> element(start, start + nodes);
      cells.resample(e, element);
      for (std::int64_t node = 0; node < nodes; ++node) entries[node * components + c] = element[node];
    }
  };
  return {name, components, fill};
}

}  // namespace

void write_vtu(const std::filesystem::path& file, const View& coordinates,
               const std::vector<NamedField>& fields) {
  write_vtu(Communicator(), file, coordinates, fields);
}

std::filesystem::path write_vtu(const Communicator& communicator, const std::filesystem::path& file,
                                const View& coordinates, const std::vector<NamedField>& fields) {
  return collectively(communicator, [&] {
    require_shapes(coordinates, fields);
    const Array points = doubles_on_host(coordinates);
    const Cells cells = points.rank() == 3 ? tetrahedral_cells(points) : product_cells(points.shape());
    std::vector<PointArray> arrays;
    arrays.reserve(fields.size());
    for (const auto& [name, values] : fields)
      arrays.push_back(point_array(name, doubles_on_host(values),
                                   values.rank() == points.rank() ? values.shape()[0] : 1, cells));
    return write_grid(communicator, file, cells.lagrange, point_array("coordinates", points, 3, cells),
                      arrays);
  });
}

}  // namespace ricci::fem
