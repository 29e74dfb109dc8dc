#include "fem/numbering.hpp"

#include <algorithm>

#include "fem/element_data.hpp"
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

/// Sets the patches that touch the seam apart, so that the others can be computed while messages fly.
std::vector<Numbering::Group> groups_of(const std::vector<Patches>& all, const Seam& seam,
                                        const Topology& topology, int order, int dimension) {
  std::vector<bool> is_shared(topology.names());
  for (const std::int32_t name : seam.nodes) is_shared[name] = true;
  // Whoever has an edge or a face has its corners too.
  const auto touches = [&](std::int32_t element) {
    for (int c = 0; seam.size() > 0 && c < 1 << dimension; ++c)
      if (is_shared[topology.name_of(element, {c % 2 * order, c / 2 % 2 * order, c / 4 * order})])
        return true;
    return false;
  };
  std::vector<Numbering::Group> groups;
  for (const bool is_at_seam : {true, false})
    for (const Patches& patches : all) {
      Numbering::Group group{{patches.kind, patches.shape}};
      group.is_at_seam = is_at_seam;
      for (auto first = patches.elements.begin(); first != patches.elements.end(); first += patches.members())
        if (std::any_of(first, first + patches.members(), touches) == is_at_seam)
          group.elements.insert(group.elements.end(), first, first + patches.members());
      if (group.size() > 0) groups.push_back(std::move(group));
    }
  return groups;
}

}  // namespace

Numbering::Numbering(const Mesh& mesh, int order, PatchShape shape) {
  std::optional<Topology> topology(std::in_place, mesh, order);
  if (mesh.part) seam = Seam(mesh, order, *topology);
  groups = groups_of(find_patches(mesh, kinds_of_elements(mesh, order), shape), seam, *topology, order,
                     mesh.dimension);
  for (Group& group : groups) {
    const std::vector<LatticePoint> lattice = lattice_of(group.shape, order, mesh.dimension);
    group.inner_each = std::ranges::count_if(lattice, &LatticePoint::is_inner);
    group.surface_each = std::ssize(lattice) - group.inner_each;
    group.first_surface = std::exchange(surface_places, surface_places + group.size() * group.surface_each);
  }
  std::vector<std::int32_t> names(surface_places);
  for (const Group& group : groups) {
    std::vector<LatticePoint> surface = lattice_of(group.shape, order, mesh.dimension);
    std::erase_if(surface, [](const LatticePoint& point) { return point.is_inner; });
#pragma omp parallel for
    for (std::int64_t patch = 0; patch < group.size(); ++patch)
      for (auto name = names.begin() + group.first_surface + patch * group.surface_each;
           const LatticePoint& point : surface)
        *name++ = topology->name_of(group.elements[patch * group.members() + point.member], point.place);
  }
  const std::int32_t name_count = topology->names();
  topology.reset();
  std::vector<std::int32_t> foreign;
  for (std::int64_t place = 0; place < seam.size(); ++place)
    if (!seam.owns(place)) foreign.push_back(seam.nodes[place]);
  first_owned = std::ssize(foreign);
  copies = CopyTable(names, name_count, foreign);

  size = surface_nodes = std::ssize(std::exchange(copies.name_in_slot, {}));
  const std::vector<std::int32_t> node_named = std::exchange(copies.slot_of_name, {});
  for (std::int32_t& node : seam.nodes) node = node_named[node];
  nodes = Array(Device::host(), Type::I32,
                {mesh.size(), mesh.dimension == 2 ? 1 : order + 1, order + 1, order + 1});
  const std::int64_t each = nodes.strides()[0];
  auto* const entries = nodes.data<std::int32_t>();
  for (Group& group : groups) {
    group.first_inner = std::exchange(size, size + group.size() * group.inner_each);
    const std::vector<LatticePoint> lattice = lattice_of(group.shape, order, mesh.dimension);
    const std::vector<int> in_lattice = places_in_lattice(group.shape, order, mesh.dimension);
    std::vector<std::int32_t> numbers(lattice.size());
#pragma omp parallel for firstprivate(numbers)
    for (std::int64_t patch = 0; patch < group.size(); ++patch) {
      auto inner = static_cast<std::int32_t>(group.first_inner + patch * group.inner_each);
      auto name = names.begin() + group.first_surface + patch * group.surface_each;
      for (auto number = numbers.begin(); const LatticePoint& point : lattice)
        *number++ = point.is_inner ? inner++ : node_named[*name++];
      auto element = group.elements.begin() + patch * group.members();
      for (auto place = in_lattice.begin(); place != in_lattice.end(); place += each)
        std::transform(place, place + each, entries + *element++ * each, [&](int at) { return numbers[at]; });
    }
  }
  whole_size = seam.communicator.reduced(size - first_owned);
}

Array Numbering::nodes_of(const Group& group) const {
  const Shape& shape = nodes.shape();
  Array own(Device::host(), Type::I32, {group.size(), group.members(), shape[1], shape[2], shape[3]});
  const std::int64_t each = nodes.strides()[0];
  const auto* const from = nodes.data<const std::int32_t>();
  auto* const to = own.data<std::int32_t>();
#pragma omp parallel for
  for (std::int64_t member = 0; member < std::ssize(group.elements); ++member)
    std::copy_n(from + group.elements[member] * each, each, to + member * each);
  return own;
}

}  // namespace ricci::fem
