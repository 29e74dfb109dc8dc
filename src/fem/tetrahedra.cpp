#include "ricci/fem/tetrahedra.hpp"

#include <algorithm>
#include <cmath>

#include "fem/barycentric.hpp"
#include "fem/dense.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Of the product of two monomials, over a simplex with so many dimensions.
long double mean_of_product(const Powers& a, const Powers& b, int dimensions) {
  long double value = std::tgamma(dimensions + 1.0L), degree = 0;
  for (int corner = 0; corner < 4; ++corner) {
    value *= std::tgamma(a[corner] + b[corner] + 1.0L);
    degree += a[corner] + b[corner];
  }
  return value / std::tgamma(degree + dimensions + 1);
}

Dense nodes_to_modes(const TetrahedronBasis& basis) {
  const auto value = [&](auto i, auto j) {
    return monomial(basis.lattice[j], barycentric(basis.nodes[i][1], basis.nodes[i][2], basis.nodes[i][3]));
  };
  return Dense(basis.size(), basis.size(), value).inverse();
}

/// The elements of one stretch of its cells.
std::vector<Tetrahedron> piece_of(const BoxOfTetrahedra& box, int piece, int pieces) {
  const auto& [cells, is_periodic, lengths] = box;
  constexpr double most_cells = 1 << 28;
  for (int axis = 0; axis < 3; ++axis)
    if (cells[axis] < (is_periodic[axis] ? 3 : 1) || !(lengths[axis] > 0))
      fail("a box needs a positive length and a cell along each axis, or three where it is periodic");
  if (1.0 * cells[0] * cells[1] * cells[2] > most_cells * pieces)
    fail("a box may have at most 2^28 cells for each rank");
  const Stretch share = share_of(std::int64_t{cells[0]} * cells[1] * cells[2], piece, pieces);
  std::vector<Tetrahedron> all;
  for (std::int64_t cell = share.first; cell < share.end; ++cell) {
    // Each order of the axes is a path along the cell's edges, and the tetrahedron that it spans.
    std::array<int, 3> path{0, 1, 2};
    do {
      std::array<std::int64_t, 3> at{cell % cells[0], cell / cells[0] % cells[1], cell / cells[0] / cells[1]};
      Tetrahedron& element = all.emplace_back();
      for (int corner = 0; corner < 4; ++corner) {
        if (corner > 0) ++at[path[corner - 1]];
        for (int axis = 3; axis-- > 0;) {
          const int count = cells[axis] + (is_periodic[axis] ? 0 : 1);
          element.corners[corner][axis] = lengths[axis] * static_cast<double>(at[axis]) / cells[axis];
          element.vertices[corner] = element.vertices[corner] * count + at[axis] % count;
        }
      }
    } while (std::next_permutation(path.begin(), path.end()));
  }
  return all;
}

}  // namespace

TetrahedronBasis::TetrahedronBasis(int degree) {
  if (degree < 1 || degree > max_tetrahedron_degree)
    fail("the degree on tetrahedra must be 1 to {}, not {}", max_tetrahedron_degree, degree);
  for (int t = 0; t <= degree; ++t)
    for (int s = 0; s + t <= degree; ++s)
      for (int r = 0; r + s + t <= degree; ++r) {
        const Powers& index = lattice.emplace_back(Powers{degree - r - s - t, r, s, t});
        for (int face = 0; face < 4; ++face)
          if (index[face] == 0) face_nodes[face].push_back(size());
        nodes.push_back(recursive_node(index, {true, true, true, true}));
      }

  const std::size_t n = size(), m = face_size();
  const auto at = [&](std::size_t i) { return barycentric(nodes[i][1], nodes[i][2], nodes[i][3]); };
  const Dense to_modes = nodes_to_modes(*this);
  const auto nodal = [&](const auto& of_modes) {
    return to_modes.transposed() * Dense(n, n, of_modes) * to_modes;
  };
  const Dense volume = nodal([&](auto i, auto j) { return mean_of_product(lattice[i], lattice[j], 3); });
  const Dense inverse_mass = volume.inverse();
  volume.append_to(mass);
  for (int axis = 1; axis <= 3; ++axis) {
    const auto along = [&](auto i, auto j) {
      return slope(lattice[j], at(i), axis) - slope(lattice[j], at(i), 0);
    };
    const Dense strong = Dense(n, n, along) * to_modes;
    strong.append_to(derivative);
    (inverse_mass * strong.transposed() * volume).append_to(weak_derivative);
  }
  std::vector<Dense> faces;
  faces.reserve(4);
  for (int face = 0; face < 4; ++face)
    faces.push_back(nodal([&](auto i, auto j) {
      return lattice[i][face] + lattice[j][face] > 0 ? 0 : mean_of_product(lattice[i], lattice[j], 2);
    }));
  const Dense surface(n, 4 * m,
                      [&](auto i, auto k) { return faces[k / m].rows[i][face_nodes[k / m][k % m]]; });
  (inverse_mass * surface).append_to(lift);
}

Matrix TetrahedronBasis::interpolation_to(const std::vector<Point>& points) const {
  const Dense modes(points.size(), size(), [&](auto i, auto j) {
    return monomial(lattice[j], barycentric(points[i][0], points[i][1], points[i][2]));
  });
  Matrix matrix{0, size()};
  if (!points.empty()) (modes * nodes_to_modes(*this)).append_to(matrix);
  return matrix;
}

std::vector<Tetrahedron> BoxOfTetrahedra::elements() const { return piece_of(*this, 0, 1); }

PartOfTetrahedra BoxOfTetrahedra::part(const Communicator& communicator) const {
  PartOfTetrahedra own;
  communicator.together([&] {
    own = part_from_pieces(piece_of(*this, communicator.rank(), communicator.size()), communicator);
  });
  return own;
}

}  // namespace ricci::fem
