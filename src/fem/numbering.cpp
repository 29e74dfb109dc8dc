#include "fem/numbering.hpp"

#include <algorithm>

#include "fem/topology.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// A point of a patch's lattice, as one of its members has it.
struct LatticePoint {
  int member = 0;
  Place place{};
  bool is_inner = true;
};

std::vector<LatticePoint> lattice_of(PatchShape shape, int order, int dimension) {
  std::vector<LatticePoint> points(1);
  for (int axis = dimension; axis-- > 0;)
    for (const LatticePoint& row : std::exchange(points, {}))
      for (int at = 0; at <= shape[axis] * order; ++at) {
        const int member = std::min(at / order, shape[axis] - 1);
        LatticePoint& point = points.emplace_back(row);
        point.member = row.member * shape[axis] + member;
        point.place[axis] = at - member * order;
        point.is_inner &= at > 0 && at < shape[axis] * order;
      }
  return points;
}

/// Of each point of each member.
std::vector<int> places_in_lattice(PatchShape shape, int order, int dimension) {
  const int columns = shape[0] * order + 1, rows = shape[1] * order + 1;
  std::vector<int> places;
  for (int member = 0; member < shape[0] * shape[1] * shape[2]; ++member) {
    const int row = member / shape[0],
              corner = order * ((row / shape[1] * rows + row % shape[1]) * columns + member % shape[0]);
    for (int k = 0; k <= (dimension == 2 ? 0 : order); ++k)
      for (int j = 0; j <= order; ++j)
        for (int i = 0; i <= order; ++i) places.push_back(corner + (k * rows + j) * columns + i);
  }
  return places;
}

}  // namespace

Numbering::Numbering(const Mesh& mesh, int order, PatchShape shape) {
  const Topology topology(mesh, order);
  std::vector<std::int32_t> names;
  for (Patches& patches : find_patches(mesh, Geometry(mesh, order), shape)) {
    Group& group = groups.emplace_back(Group{std::move(patches)});
    group.first_surface = std::ssize(names);
    const std::vector<LatticePoint> lattice = lattice_of(group.shape, order, mesh.dimension);
    group.inner_each = std::ranges::count_if(lattice, &LatticePoint::is_inner);
    group.surface_each = std::ssize(lattice) - group.inner_each;
    for (std::size_t first = 0; first < group.elements.size(); first += group.members())
      for (const LatticePoint& point : lattice)
        if (!point.is_inner)
          names.push_back(topology.name_of(group.elements[first + point.member], point.place));
  }
  copies = CopyTable(names, topology.names());
  surface_places = std::ssize(names);

  std::vector<std::int32_t> node_named(topology.names());
  for (const std::int32_t name : std::exchange(copies.name_in_slot, {}))
    node_named[name] = static_cast<std::int32_t>(size++);
  surface_nodes = size;
  nodes = Array(Device::host(), Type::I32,
                {mesh.size(), mesh.dimension == 2 ? 1 : order + 1, order + 1, order + 1});
  const std::int64_t each = nodes.strides()[0];
  auto name = names.begin();
  for (Group& group : groups) {
    group.first_inner = size;
    const std::vector<LatticePoint> lattice = lattice_of(group.shape, order, mesh.dimension);
    const std::vector<int> in_lattice = places_in_lattice(group.shape, order, mesh.dimension);
    std::vector<std::int32_t> numbers(lattice.size());
    for (auto element = group.elements.begin(); element != group.elements.end();) {
      for (auto number = numbers.begin(); const LatticePoint& point : lattice)
        *number++ = point.is_inner ? static_cast<std::int32_t>(size++) : node_named[*name++];
      for (auto place = in_lattice.begin(); place != in_lattice.end(); place += each)
        std::transform(place, place + each, nodes.data<std::int32_t>() + *element++ * each,
                       [&](int at) { return numbers[at]; });
    }
  }
}

Array Numbering::nodes_of(const Group& group) const {
  const Shape& shape = nodes.shape();
  Array own(Device::host(), Type::I32, {group.size(), group.members(), shape[1], shape[2], shape[3]});
  const std::int64_t each = nodes.strides()[0];
  for (auto* next = own.data<std::int32_t>(); const std::int32_t element : group.elements)
    next = std::copy_n(nodes.data<const std::int32_t>() + element * each, each, next);
  return own;
}

}  // namespace ricci::fem
