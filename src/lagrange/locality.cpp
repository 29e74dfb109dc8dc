#include <bit>

#include "fem/point.hpp"
#include "lagrange/entities.hpp"

namespace ricci::fem {
namespace {

struct Centre {
  std::array<float, 3> place;
  std::int32_t cell;
};

/// Halves along the longest side, after a power of 2. So each aligned run of any such length is compact.
void bisect(std::span<Centre> centres) {
  if (centres.size() < 3) return;
  std::array<float, 3> low = centres[0].place, high = low;
  for (const Centre& centre : centres)
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], centre.place[axis]);
      high[axis] = std::max(high[axis], centre.place[axis]);
    }
  const int axis = std::ranges::max(std::array{0, 1, 2}, {}, [&](int a) { return high[a] - low[a]; });
  const std::size_t half = std::bit_floor(centres.size() * 2 / 3);
  std::nth_element(centres.begin(), centres.begin() + static_cast<std::ptrdiff_t>(half), centres.end(),
                   [&](const Centre& a, const Centre& b) {
                     return std::pair(a.place[axis], a.cell) < std::pair(b.place[axis], b.cell);
                   });
#pragma omp task if (std::ssize(centres) > worth_threads)
  bisect(centres.first(half));
  bisect(centres.subspan(half));
}

std::vector<std::int32_t> by_bisection(const LagrangeMesh::Cells& cells) {
  std::vector<Centre> centres(cells.size());
  const Point origin = cells.place(0, 0);
#pragma omp parallel if (cells.size() > worth_threads)
  {
#pragma omp for
    for (std::int32_t cell = 0; cell < static_cast<std::int32_t>(cells.size()); ++cell) {
      Point sum{};
      for (const int node : cells.corner_nodes) sum = sum + (cells.place(cell, node) - origin);
      centres[cell] = {{static_cast<float>(sum[0]), static_cast<float>(sum[1]), static_cast<float>(sum[2])},
                       cell};
    }
#pragma omp single
    bisect(centres);
  }
  std::vector<std::int32_t> order;
  order.reserve(centres.size());
  for (const Centre& centre : centres) order.push_back(centre.cell);
  return order;
}

}  // namespace

LagrangeMesh LagrangeMesh::sorted_for_locality() const {
  if (size() == 0) return *this;
  std::vector<std::int32_t> new_point(coordinates().shape()[0], -1), new_cell(size()), nodes;
  std::vector<double> points;
  MeshLabels moved = labels();
  for (std::int32_t next = 0; const std::int32_t cell : by_bisection(*cells_)) {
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
