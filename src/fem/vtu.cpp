#include "ricci/fem/vtu.hpp"

#include <numeric>

#include "fem/collective.hpp"
#include "fem/precision.hpp"
#include "fem/vtk_grid.hpp"
#include "ricci/fem/basis.hpp"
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

/// The shape of a scalar field.
Shape checked_shape(const View& coordinates, const std::vector<NamedField>& fields) {
  const Shape& all = coordinates.shape();
  if (!is_float(coordinates.type()) || all.size() != 5 || all[0] != 3 || all[3] != all[4] ||
      (all[2] != all[4] && all[2] != 1) || all[4] < 2 || all[4] > max_order + 1)
    fail(
        "coordinates to write must be f64[3,E,n,n,n] or f64[3,E,1,n,n], or f32, with n from 2 to {}, not "
        "{}{}",
        max_order + 1, name_of(coordinates.type()), to_string(all));
  const Shape scalar{all[1], all[2], all[3], all[4]};
  for (const auto& [name, values] : fields) {
    const bool is_vector = values.rank() == 5 && values.shape()[0] > 0;
    if (!is_float(values.type()) || (is_vector ? values[0] : values).shape() != scalar)
      fail("the field '{}' must be f64{}, or f32, or a stack of those, not {}{}", name, to_string(scalar),
           name_of(values.type()), to_string(values.shape()));
  }
  return scalar;
}

PointArray point_array(const std::string& name, const View& values, const Shape& scalar) {
  const std::int64_t elements = scalar[0], nodes = scalar[1] * scalar[2] * scalar[3];
  const std::int64_t components = values.rank() == 5 ? values.shape()[0] : 1;
  const Matrix matrix = to_even_spacing(static_cast<int>(scalar[3]));
  const auto fill = [=, array = doubles_on_host(values)](std::int64_t e, double* entries) {
    for (std::int64_t c = 0; c < components; ++c) {
      const double* const start = array.data<const double>() + (c * elements + e) * nodes;
      std::vector<double> element(start, start + nodes);
      resample(matrix, element);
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
    const Shape shape = checked_shape(coordinates, fields);
    std::vector<PointArray> arrays;
    arrays.reserve(fields.size());
    for (const auto& [name, values] : fields) arrays.push_back(point_array(name, values, shape));
    const LagrangeCells cells{shape[0], shape[1] == 1 ? VtkCell::Quadrilateral : VtkCell::Hexahedron,
                              product_in_vtk_order(static_cast<int>(shape[3]), static_cast<int>(shape[1]))};
    return write_grid(communicator, file, cells, point_array("coordinates", coordinates, shape), arrays);
  });
}

}  // namespace ricci::fem
