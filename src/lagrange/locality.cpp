#include "fem/point.hpp"
#include "lagrange/entities.hpp"

namespace ricci::fem {
namespace {

/// The cells in Morton's order of their centres.
std::vector<std::int32_t> along_curve(const LagrangeMesh::Cells& cells) {
  constexpr int bits = 21;
  const auto centre = [&](std::int64_t cell) {
    Point sum{};
    for (const int node : cells.corner_nodes) sum = sum + cells.place(cell, node);
    return sum;
  };
  Point low = centre(0), high = low;
  for (std::int64_t cell = 1; cell < cells.size(); ++cell) {
    const Point point = centre(cell);
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }
  const double extent = std::ranges::max(high - low), scale = extent > 0 ? ((1 << bits) - 1) / extent : 0;

  std::vector<std::pair<std::uint64_t, std::int32_t>> keyed(cells.size());
#pragma omp parallel for if (cells.size() > worth_threads)
  for (std::int64_t cell = 0; cell < cells.size(); ++cell) {
    const Point place = scale * (centre(cell) - low);
    std::uint64_t key = 0;
    for (int axis = 0; axis < 3; ++axis)
      for (int bit = 0; bit < bits; ++bit)
        key |= (static_cast<std::uint64_t>(place[axis]) >> bit & 1) << (3 * bit + axis);
    keyed[cell] = {key, static_cast<std::int32_t>(cell)};
  }
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::int32_t> order;
  order.reserve(keyed.size());
  for (const auto& [key, cell] : keyed) order.push_back(cell);
  return order;
}

}  // namespace

LagrangeMesh LagrangeMesh::sorted_for_locality() const {
  if (size() == 0) return *this;
  std::vector<std::int32_t> new_point(coordinates().shape()[0], -1), new_cell(size()), nodes;
  std::vector<double> points;
  MeshLabels moved = labels();
  for (std::int32_t next = 0; const std::int32_t cell : along_curve(*cells_)) {
    for (int i = 0; i < cells_->node_count; ++i) {
      std::int32_t& point = new_point[cells_->node(cell, i)];
      if (point < 0) {
        point = static_cast<std::int32_t>(std::ssize(points) / dimension());
        std::copy_n(cells_->place(cell, i).begin(), dimension(), std::back_inserter(points));
      }
      nodes.push_back(point);
    }
    if (!moved.of_cells.empty()) moved.of_cells[next] = labels().of_cells[cell];
    new_cell[cell] = next++;
  }
  for (CellFacet& facet : moved.facets) facet.cell = new_cell[facet.cell];
  const View places(points, {std::ssize(points) / dimension(), dimension()});
  return LagrangeMesh(element(), places, View(nodes, cells().shape())).with_labels(std::move(moved));
}

}  // namespace ricci::fem
