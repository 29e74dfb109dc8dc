#include "fem/numbering.hpp"

#include <algorithm>

#include "fem/topology.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// Larger patches save little at higher orders, and take more of a block than they are worth.
PatchShape usual_shape(int order, int dimension) {
  if (dimension == 2) return order <= 2 ? PatchShape{4, 4, 1} : PatchShape{1, 1, 1};
  return order == 1 ? PatchShape{4, 4, 2} : order == 2 ? PatchShape{2, 2, 2} : PatchShape{1, 1, 1};
}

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

}  // namespace

Numbering::Numbering(const Mesh& mesh, int order, std::optional<PatchShape> shape)
    : field_shape{mesh.size(), mesh.dimension == 2 ? 1 : order + 1, order + 1, order + 1} {
  // With fewer, a second launch costs more than patches save.
  constexpr std::int64_t fewest_in_patches = 4096;
  const Topology topology(mesh, order);
  std::vector<std::int32_t> names;
  for (Patches& patches :
       find_patches(mesh, Geometry(mesh, order), shape.value_or(usual_shape(order, mesh.dimension)),
                    shape ? 0 : fewest_in_patches)) {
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
  auto name = names.begin();
  for (Group& group : groups) {
    const auto along = [&](int axis) { return axis < mesh.dimension ? group.shape[axis] * order + 1 : 1; };
    group.nodes = Array(Device::host(), Type::I32, {group.size(), along(2), along(1), along(0)});
    group.first_inner = size;
    const std::vector<LatticePoint> lattice = lattice_of(group.shape, order, mesh.dimension);
    auto* node = group.nodes.data<std::int32_t>();
    for (std::int64_t patch = 0; patch < group.size(); ++patch)
      for (const LatticePoint& point : lattice)
        *node++ = point.is_inner ? static_cast<std::int32_t>(size++) : node_named[*name++];
  }
}

Array Numbering::nodes_by_element() const {
  Array nodes(Device::host(), Type::I32, field_shape);
  const std::int64_t n = field_shape[3];
  for (const Group& group : groups) {
    const Shape& strides = group.nodes.strides();
    for (std::int64_t at = 0; const std::int32_t element : group.elements) {
      const std::int64_t member = at % group.members(), row = member / group.shape[0];
      const auto* corner =
          group.nodes.data<const std::int32_t>() + at++ / group.members() * strides[0] +
          (row / group.shape[1] * strides[1] + row % group.shape[1] * strides[2] + member % group.shape[0]) *
              (n - 1);
      auto* next = nodes.data<std::int32_t>() + element * nodes.strides()[0];
      for (std::int64_t k = 0; k < field_shape[1]; ++k)
        for (std::int64_t j = 0; j < n; ++j)
          next = std::copy_n(corner + k * strides[1] + j * strides[2], n, next);
    }
  }
  return nodes;
}

}  // namespace ricci::fem
