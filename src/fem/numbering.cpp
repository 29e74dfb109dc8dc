#include "fem/numbering.hpp"

#include <algorithm>
#include <numeric>

#include "fem/point.hpp"
#include "fem/topology.hpp"

namespace ricci::fem {
namespace {

/// Halves the elements again and again, across the longest side of their centres' box. Unlike a curve through
/// a fixed grid, that suits graded meshes too.
void bisect(std::span<std::int32_t> elements, const std::vector<Point>& centres) {
  constexpr std::size_t few = 8;
  if (elements.size() <= few) return std::sort(elements.begin(), elements.end());
  Point low = centres[elements[0]], high = low;
  for (const std::int32_t e : elements)
    for (int d = 0; d < 3; ++d)
      low[d] = std::min(low[d], centres[e][d]), high[d] = std::max(high[d], centres[e][d]);
  const Point sides = high - low;
  const auto axis = std::max_element(sides.begin(), sides.end()) - sides.begin();
  const std::size_t half = elements.size() / 2;
  std::nth_element(elements.begin(), elements.begin() + static_cast<std::ptrdiff_t>(half), elements.end(),
                   [&](std::int32_t a, std::int32_t b) {
                     return std::tie(centres[a][axis], a) < std::tie(centres[b][axis], b);
                   });
  bisect(elements.first(half), centres);
  bisect(elements.subspan(half), centres);
}

std::vector<std::int32_t> in_local_order(const Mesh& mesh) {
  std::vector<Point> centres;
  for (const Hexahedron& element : mesh.elements) centres.push_back(element.corners[0] + element.corners[7]);
  std::vector<std::int32_t> elements(centres.size());
  std::iota(elements.begin(), elements.end(), 0);
  bisect(elements, centres);
  return elements;
}

}  // namespace

Numbering::Numbering(const Mesh& mesh, int order) : n(order + 1), layers(mesh.dimension == 2 ? 1 : n) {
  const Topology topology(mesh, order);
  element_at = in_local_order(mesh);
  position_of.resize(element_at.size());
  for (std::int32_t position = 0; position < mesh.size(); ++position)
    position_of[element_at[position]] = position;

  nodes = Array(Device::host(), Type::I32, {mesh.size(), layers, n, n});
  const auto for_each_node = [&](auto on_surface, auto inside) {
    for (const std::int32_t element : element_at) {
      std::int32_t* node = nodes.data<std::int32_t>() + element * nodes.strides()[0];
      for (int k = 0; k < layers; ++k)
        for (int j = 0; j < n; ++j)
          for (int i = 0; i < n; ++i, ++node)
            if (is_inner(k, j, i))
              inside(*node);
            else
              on_surface(*node, element, Place{i, j, k});
    }
  };
  struct Named {
    std::int32_t copies = 0, number = 0;
  };
  std::vector<Named> named(topology.names());
  std::vector<std::int32_t> names;
  for_each_node(
      [&](std::int32_t& node, std::int32_t element, const Place& place) {
        node = topology.name_of(element, place);
        if (named[node].copies++ == 0) names.push_back(node);
      },
      [](std::int32_t& /*node*/) {});

  // Over a longer stretch, the surfaces would leave the cache between their corners, edges and faces.
  constexpr std::int64_t stretch = 32 * block_nodes;
  size = surface_nodes = std::ssize(names);
  for (std::int64_t first = 0; first < surface_nodes; first += stretch)
    std::stable_sort(names.begin() + first, names.begin() + std::min(first + stretch, surface_nodes),
                     [&](std::int32_t a, std::int32_t b) { return named[a].copies > named[b].copies; });
  starts = {0};
  for (std::int32_t number = 0; number < surface_nodes; ++number) {
    if (number % block_nodes == 0) starts.push_back(starts.back() + named[names[number]].copies);
    named[names[number]] = {0, number};
  }

  copies = Array(Device::host(), Type::I32, {starts.back(), block_rows, block_lines, line_nodes});
  auto* const places = copies.data<std::int32_t>();
  std::fill_n(places, copies.size(), mesh.size() * surface_each());
  std::int32_t place = 0;
  for_each_node(
      [&](std::int32_t& node, std::int32_t /*element*/, const Place& /*place*/) {
        Named& name = named[node];
        node = name.number;
        places[(starts[node / block_nodes] + name.copies++) * block_nodes + node % block_nodes] = place++;
      },
      [&](std::int32_t& node) { node = static_cast<std::int32_t>(size++); });
}

}  // namespace ricci::fem
