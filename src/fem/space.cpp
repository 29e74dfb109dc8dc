#include "ricci/fem/space.hpp"

#include <algorithm>

#include "fem/collective.hpp"
#include "fem/numbering.hpp"
#include "fem/topology.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

Space::Space(Mesh mesh, int order, PatchShape patch) : mesh_(std::make_shared<const Mesh>(std::move(mesh))) {
  const Communicator ranks = communicator_of(*mesh_);
  ranks.together([&] {
    if (order < 1 || order > max_order) fail("the order must be 1 to {}, not {}", max_order, order);
    if (const int highest = ranks.reduced(order, Reduction::Max); highest != order)
      fail("the order is {} here, but {} on another rank", order, highest);
    if (ranks.reduced(mesh_->size()) == 0) fail("the mesh has no elements");
    constexpr int longest_side = 4;
    const auto is_side = [](int count) { return count >= 1 && count <= longest_side; };
    if (!std::ranges::all_of(patch, is_side) || (mesh_->dimension == 2 && patch[2] > 1))
      fail("a patch has 1 to {} elements along each axis of the mesh", longest_side);
    numbering_ = std::make_shared<const Numbering>(*mesh_, order, patch);
  });
}

const Communicator& Space::communicator() const { return numbering_->seam.communicator; }
std::int64_t Space::global_size() const { return numbering_->whole_size; }
std::int64_t Space::first_owned() const { return numbering_->first_owned; }

void Space::share(const View& vector, Reduction reduction) const {
  communicator().together([&] {
    if (vector.type() != Type::F64 || vector.rank() < 1 || vector.rank() > 2 ||
        vector.shape()[vector.rank() - 1] != size())
      fail("a vector of this space is f64[{}], after any components, not {}{}", size(),
           name_of(vector.type()), to_string(vector.shape()));
    for (std::int64_t c = 0; communicator().size() > 1 && c < (vector.rank() == 2 ? vector.shape()[0] : 1);
         ++c) {
      const View component = vector.rank() == 2 ? vector[c] : vector;
      std::vector<double> entries = component.to_vector<double>();
      numbering_->seam.combine(entries, reduction);
      View(entries).copy_to(component);
    }
  });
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
  for (int d = 0; d < 3; ++d) std::fill_n(xyz + d * size(), first_owned(), 0);
  share(result);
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
  found = distinct(std::move(found));
  // An element may touch the boundary with just an edge, where the facet is another rank's.
  const std::vector<std::int32_t> more = numbering_->seam.missing_from(found);
  found.insert(found.end(), more.begin(), more.end());
  return distinct(std::move(found));
}

}  // namespace ricci::fem
