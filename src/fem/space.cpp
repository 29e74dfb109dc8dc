#include "ricci/fem/space.hpp"

#include <algorithm>

#include "fem/numbering.hpp"
#include "fem/topology.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Space::Space(Mesh mesh, int order, PatchShape patch) : mesh_(std::make_shared<const Mesh>(std::move(mesh))) {
  if (order < 1 || order > max_order) fail("the order must be 1 to {}, not {}", max_order, order);
  if (mesh_->size() == 0) fail("the mesh has no elements");
  constexpr int longest_side = 4;
  const auto is_side = [](int count) { return count >= 1 && count <= longest_side; };
  if (!std::ranges::all_of(patch, is_side) || (mesh_->dimension == 2 && patch[2] > 1))
    fail("a patch has 1 to {} elements along each axis of the mesh", longest_side);
  numbering_ = std::make_shared<const Numbering>(*mesh_, order, patch);
}

int Space::order() const { return static_cast<int>(field_shape()[3]) - 1; }
std::int64_t Space::size() const { return numbering_->size; }
Shape Space::field_shape() const { return numbering_->nodes.shape(); }
Array Space::nodes() const { return {Device::host(), numbering_->nodes}; }

Array Space::coordinates() const {
  const NodePlacer placer(*mesh_, order());
  const Array result(Device::host(), Type::F64, {3, size()});
  auto* const xyz = result.data<double>();
  const Array& numbers = numbering_->nodes;
  const auto* node = numbers.data<const std::int32_t>();
  std::vector<Point> points(placer.nodes_per_element());
  for (std::int64_t e = 0; e < mesh_->size(); ++e) {
    placer.place(e, points);
    for (const Point& point : points) {
      for (int d = 0; d < 3; ++d) xyz[d * size() + *node] = point[d];
      ++node;
    }
  }
  return result;
}

std::vector<std::int32_t> Space::boundary_nodes(std::span<const int> labels) const {
  const Array& numbers = numbering_->nodes;
  const Shape& strides = numbers.strides();
  std::vector<std::int32_t> found;
  for (const ZoneFacet& zone : mesh_->zones)
    if (zone.kind != ZoneFacet::Kind::Periodic && std::ranges::count(labels, zone.label) > 0)
      for_each_facet_node(
          mesh_->dimension, order(), zone.facet, [&](const Place& place, int /*u*/, int /*v*/) {
            found.push_back(
                numbers.data<const std::int32_t>()[zone.element * strides[0] + place[2] * strides[1] +
                                                   place[1] * strides[2] + place[0]]);
          });
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace ricci::fem
