#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "fem/point.hpp"
#include "fem/tetrahedron_faces.hpp"
#include "ricci/fem/dg.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

using std::int64_t;
using NamedArrays = std::map<std::string, Array>;

template <class T>
T* add(NamedArrays& arrays, const std::string& name, const Shape& shape) {
  return (arrays[name] = Array(Device::host(), type_of<T>, shape)).template data<T>();
}

/// Of the nodes that other ranks have on this one's faces, by their places in a field and in a field on
/// faces.
struct Ghosts {
  std::vector<Halo::Ghost> nodes, places;
};

Ghosts add_connectivity(NamedArrays& arrays, const std::vector<Neighbour>& neighbours, int rank,
                        const TetrahedronBasis& basis) {
  const int64_t E = std::ssize(neighbours) / 4, n = basis.size(), m = basis.face_size();
  auto* own = add<std::int32_t>(arrays, "face_node", {4, m});
  auto* node = add<std::int32_t>(arrays, "outer_node", {E, 4, m});
  auto* place = add<std::int32_t>(arrays, "outer_place", {E, 4, m});
  auto* is_wall = add<bool>(arrays, "is_wall", {E, 4});
  std::array<std::map<std::array<int, 4>, int64_t>, 4> place_on_face;
  for (int64_t k = 0; k < 4 * m; ++k) {
    own[k] = basis.face_nodes[k / m][k % m];
    place_on_face[k / m][basis.lattice[own[k]]] = k;
  }
  Ghosts ghosts;
  for (int64_t face = 0; face < 4 * E; ++face) {
    const Neighbour& other = neighbours[face];
    is_wall[face] = other.rank == rank && other.face == face;
    for (int64_t j = 0; j < m; ++j) {
      std::array<int, 4> theirs{};
      for (int corner = 0; corner < 4; ++corner)
        theirs[other.corners[corner]] = basis.lattice[own[face % 4 * m + j]][corner];
      const int64_t k = place_on_face[other.face % 4].at(theirs), element = other.face / 4;
      int64_t its_node = element * n + own[k], its_place = element * 4 * m + k;
      if (other.rank != rank) {
        const int64_t ghost = std::ssize(ghosts.nodes);
        ghosts.nodes.push_back({other.rank, std::exchange(its_node, E * n + ghost)});
        ghosts.places.push_back({other.rank, std::exchange(its_place, E * 4 * m + ghost)});
      }
      node[face * m + j] = static_cast<std::int32_t>(its_node);
      place[face * m + j] = static_cast<std::int32_t>(its_place);
    }
  }
  return ghosts;
}

void add_geometry(NamedArrays& arrays, const NumberedTetrahedra& mesh, const TetrahedronBasis& basis) {
  const int64_t E = std::ssize(mesh.elements), n = basis.size();
  auto* coordinates = add<double>(arrays, "coordinates", {3, E, n});
  auto* metric = add<double>(arrays, "metric", {3, 3, E});
  auto* normal = add<double>(arrays, "normal", {3, E, 4});
  auto* face_scale = add<double>(arrays, "face_scale", {E, 4});
  auto* volume = add<double>(arrays, "volume", {E});
  for (int64_t e = 0; e < E; ++e) {
    const auto& corners = mesh.elements[e].corners;
    for (int face = 0; face < 4; ++face) {
      const Point base = corners[(face + 1) % 4];
      const Point area = cross(corners[(face + 2) % 4] - base, corners[(face + 3) % 4] - base);
      const double six_volumes = dot(area, corners[face] - base);
      // The gradient of the barycentric coordinate that vanishes on the face.
      const Point slope = (1 / six_volumes) * area;
      const double steepness = std::sqrt(dot(slope, slope));
      if (!std::isfinite(steepness)) fail("element {} has no volume", mesh.number(e));
      volume[e] = std::abs(six_volumes) / 6;
      face_scale[4 * e + face] = 3 * steepness;
      for (int x = 0; x < 3; ++x) {
        normal[(x * E + e) * 4 + face] = -slope[x] / steepness;
        if (face > 0) metric[(3 * x + face - 1) * E + e] = slope[x];
      }
    }
    for (int64_t i = 0; i < n; ++i) {
      Point point{};
      for (int corner = 0; corner < 4; ++corner) point = point + basis.nodes[i][corner] * corners[corner];
      for (int x = 0; x < 3; ++x) coordinates[(x * E + e) * n + i] = point[x];
    }
  }
}

/// With the last axes as one, and any ghosts after them.
Lazy flattened(const Lazy& array, const Shape& last, const std::optional<LazyHalo>& halo,
               std::string_view what) {
  const Shape& shape = array.shape();
  if (shape.size() < last.size() || !std::equal(last.begin(), last.end(), shape.end() - last.size()))
    fail("{} must end in the axes {}, but has shape {}", what, to_string(last), to_string(shape));
  if (halo) return halo->extended(array);
  Shape flat(std::span(shape.begin(), shape.size() - last.size()));
  flat.push_back(-1);
  return array.reshape(flat);
}

}  // namespace

Discretisation::Discretisation(std::span<const Tetrahedron> elements, std::span<const int64_t> numbers,
                               int degree, const Communicator& communicator)
    : communicator_(communicator) {
  communicator.together([&] {
    const NumberedTetrahedra mesh(elements, numbers);
    const TetrahedronBasis basis(degree);
    if (const int highest = communicator.reduced(degree, Reduction::Max); highest != degree)
      fail("the degree is {} here, but {} on another rank", degree, highest);
    const int64_t E = std::ssize(elements), n = basis.size(), m = basis.face_size();
    const bool is_shared = communicator.size() > 1;
    const int64_t most =
        std::numeric_limits<std::int32_t>::max() / (std::max(n, 4 * m) + (is_shared ? 4 * m : 0));
    if (communicator.reduced(E) == 0 || E > most)
      fail("a mesh must have 1 to {} elements{} at degree {}, not {}", most, is_shared ? " on a rank" : "",
           degree, E);
    const auto keep = [&](const std::string& name, const Matrix& matrix, const Shape& shape) {
      arrays_[name] = Array(Device::host(), matrix.view().reshape(shape));
    };
    keep("mass", basis.mass, {n, n});
    keep("derivative", basis.derivative, {3, n, n});
    keep("weak_derivative", basis.weak_derivative, {3, n, n});
    keep("lift", basis.lift, {n, 4, m});
    Ghosts ghosts =
        add_connectivity(arrays_, neighbours_of_faces(communicator, mesh), communicator.rank(), basis);
    if (is_shared) {
      node_halo_.emplace(communicator, Shape{E, n}, std::move(ghosts.nodes));
      face_halo_.emplace(communicator, Shape{E, 4, m}, std::move(ghosts.places));
    }
    add_geometry(arrays_, mesh, basis);
    const std::span<const bool> is_wall(arrays_.at("is_wall").data<bool>(), 4 * E);
    // Of any rank, since what a wall needs may be collective.
    has_walls_ = communicator.reduced(std::ranges::count(is_wall, true) > 0, Reduction::Max);
    for (const auto& [name, array] : arrays_)
      if (name != "coordinates") constants_.emplace(name, constant(array));
  });
}

Lazy Discretisation::inner(const Lazy& field) const { return field[{ellipsis, constants_.at("face_node")}]; }

Lazy Discretisation::outer(const Lazy& field) const {
  return flattened(field, coordinates()[0].shape(), node_halo_,
                   "a field")[{ellipsis, constants_.at("outer_node")}];
}

Lazy Discretisation::exchange(const Lazy& on_faces) const {
  const Lazy& places = constants_.at("outer_place");
  return flattened(on_faces, places.shape(), face_halo_, "a field on faces")[{ellipsis, places}];
}

Lazy Discretisation::at_walls(const Lazy& at_wall, const Lazy& otherwise) const {
  return has_walls_ ? where(constants_.at("is_wall")[{ellipsis, new_axis}], at_wall, otherwise) : otherwise;
}

Lazy Discretisation::gradient(const Lazy& field) const {
  return einsum("xre,rij,...ej->x...ei", constants_.at("metric"), constants_.at("derivative"), field);
}

Lazy Discretisation::divergence(const Lazy& flux) const {
  return einsum("xre,rij,x...ej->...ei", constants_.at("metric"), constants_.at("derivative"), flux);
}

Lazy Discretisation::divergence(const Lazy& flux, const Lazy& normal_flux) const {
  return lift(normal_flux) -
         einsum("xre,rij,x...ej->...ei", constants_.at("metric"), constants_.at("weak_derivative"), flux);
}

Lazy Discretisation::lift(const Lazy& on_faces) const {
  return einsum("ifj,ef,...efj->...ei", constants_.at("lift"), constants_.at("face_scale"), on_faces);
}

Lazy Discretisation::lift_along_normal(const Lazy& on_faces) const {
  return einsum("ifj,ef,xef,...efj->x...ei", constants_.at("lift"), constants_.at("face_scale"),
                constants_.at("normal"), on_faces);
}

Lazy Discretisation::integral(const Lazy& a, const Lazy& b) const {
  return all_reduce(communicator_, einsum("e,ij,...ei,...ej->...", constants_.at("volume"),
                                          constants_.at("mass"), a, b.broadcast_to(a.shape())));
}

}  // namespace ricci::fem
