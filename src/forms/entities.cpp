#include "forms/entities.hpp"

#include <numeric>

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::forms {

using fem::operator+, fem::operator-, fem::operator*;

Entities::Entities(const fem::LagrangeMesh& mesh, const fem::Integral& integral, const Array& guide) {
  const std::vector<int>& labels = integral.labels;
  const int orientations = static_cast<int>(fem::ReferenceFacets(mesh.shape()).orientations.size());
  const auto add = [&](fem::CellFacet side, int orientation) {
    cells_.push_back(side.cell);
    turns_.push_back(side.facet * orientations + orientation);
  };
  if (integral.over == fem::Over::ExteriorFacets) {
    for (const fem::CellFacet side : labels.empty() ? mesh.exterior_facets() : mesh.exterior_facets(labels))
      add(side, 0);
  } else if (integral.over == fem::Over::InteriorFacets) {
    sides_ = 2;
    for (const auto& [both, orientation] :
         labels.empty() ? mesh.interior_facets() : mesh.interior_facets(labels)) {
      add(both[0], 0);
      add(both[1], orientation);
    }
  } else if (labels.empty()) {
    cells_.resize(mesh.size());
    std::iota(cells_.begin(), cells_.end(), 0);
  } else {
    cells_ = mesh.cells_with(labels);
  }
  sort_by(guide);
}

// By the stretch that holds the highest dof. Within it the mesh's order stays.
void Entities::sort_by(const Array& guide) {
  constexpr int stretch = 256;
  const std::int64_t nodes = guide.shape()[1], count = size();
  const auto* const dofs = guide.data<const std::int32_t>();
  std::vector<std::int32_t> keys(count);
#pragma omp parallel for
  for (std::int64_t e = 0; e < count; ++e) {
    const auto* const own = dofs + cells_[e * sides_] * nodes;
    keys[e] = *std::max_element(own, own + nodes) / stretch;
  }
  // An order that mostly stays near its dofs may have compact runs of cells, which sorting would break up.
  constexpr int near = 16;
  std::int64_t jumps = 0;
  for (std::int64_t e = 1; e < count; ++e) jumps += std::abs(keys[e] - keys[e - 1]) > near ? 1 : 0;
  if (2 * jumps <= count) return;
  std::vector<std::int64_t> places(*std::ranges::max_element(keys) + 2);
  for (const std::int32_t key : keys) ++places[key + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  const std::vector cells = cells_;
  const std::vector turns = turns_;
  for (std::int64_t e = 0; e < count; ++e) {
    const std::int64_t place = places[keys[e]]++;
    std::copy_n(&cells[e * sides_], sides_, &cells_[place * sides_]);
    if (!turns.empty()) std::copy_n(&turns[e * sides_], sides_, &turns_[place * sides_]);
  }
}

std::vector<int> Entities::turned_nodes(const fem::LagrangeElement& element, std::size_t turn) const {
  std::vector<int> found(element.size());
  std::iota(found.begin(), found.end(), 0);
  if (turns_.empty()) return found;

  const fem::ReferenceFacets facets(element.shape());
  const std::vector<fem::Point>& corners = fem::reference_cell(element.shape()).vertices;
  const std::size_t facet = turn / facets.orientations.size();
  const std::vector<int>& on_facet = facets.vertices[facet];
  const int dimension = element.dimension();
  // The turned cell's origin, and the ends of its axes. The last is the nearest corner off the facet.
  std::vector<fem::Point> ends;
  for (int k = 0; k < dimension; ++k)
    ends.push_back(corners[on_facet[facets.orientations[turn % facets.orientations.size()][k]]]);
  const auto distance = [](const fem::Point& a, const fem::Point& b) { return fem::length(a - b); };
  std::vector<fem::Point> others;
  for (int corner = 0; corner < std::ssize(corners); ++corner)
    if (std::ranges::count(on_facet, corner) == 0) others.push_back(corners[corner]);
  ends.push_back(
      std::ranges::min(others, {}, [&](const fem::Point& corner) { return distance(corner, ends[0]); }));

  std::vector<fem::Point> nodes(element.size());
  for (int node = 0; node < element.size(); ++node)
    for (int k = 0; k < dimension; ++k) nodes[node][k] = element.nodes()(node, k);
  for (int& node : found) {
    fem::Point place = ends[0];
    for (int axis = 0; axis < dimension; ++axis)
      place = place + nodes[node][axis] * (ends[axis + 1] - ends[0]);
    const auto nearest =
        std::ranges::min_element(nodes, {}, [&](const fem::Point& at) { return distance(at, place); });
    if (distance(*nearest, place) > 1e-13 && element.degree() > 0)
      fail("integrals over facets need elements whose nodes have all the symmetries of the cell");
    node = static_cast<int>(nearest - nodes.begin());
  }
  return found;
}

Array Entities::dofs(const fem::LagrangeElement& element, const Array& of_cells, bool is_factorised) const {
  std::vector<std::vector<int>> orders(turns_.empty() ? 1 : *std::ranges::max_element(turns_) + 1);
  for (std::size_t turn = 0; turn < orders.size(); ++turn) {
    const std::vector<int> turned = turned_nodes(element, turn);
    for (int place = 0; place < element.size(); ++place)
      orders[turn].push_back(turned[is_factorised ? element.product_order()[place] : place]);
  }
  const std::int64_t nodes = element.size();
  Array result(Device::host(), Type::I32, {size(), sides_, nodes});
  auto* const to = result.data<std::int32_t>();
  const auto* const from = of_cells.data<const std::int32_t>();
#pragma omp parallel for
  for (std::int64_t side = 0; side < std::ssize(cells_); ++side) {
    const std::vector<int>& order = orders[turns_.empty() ? 0 : turns_[side]];
    for (std::int64_t node = 0; node < nodes; ++node)
      to[side * nodes + node] = from[cells_[side] * nodes + order[node]];
  }
  return result;
}

}  // namespace ricci::forms
