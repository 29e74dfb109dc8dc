#include "fem/topology.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "support/fail.hpp"

namespace ricci::fem {
namespace {

constexpr int middle = 2;

/// The corners of one of the 27 parts of the reference cube.
struct Span {
  explicit Span(int part) {
    for (int axis = 0; axis < 3; ++axis, part /= 3)
      if (part % 3 == middle)
        steps[axes++] = 1 << axis;
      else
        corner |= part % 3 << axis;
  }

  int corner = 0;  ///< the lowest
  int axes = 0;
  std::array<int, 3> steps{};  ///< from corner to corner, along each of those axes
};

/// An edge or a face of an element, in the list of its least vertex.
struct Sighting {
  std::array<std::int32_t, 2> neighbours;  ///< of that vertex, in order; an edge has -1 for the first
  std::int32_t element;
  std::uint8_t part;

  auto operator<=>(const Sighting&) const = default;
};

void refuse_repeated_vertices(const Mesh& mesh) {
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    auto vertices = mesh.elements[e].vertices;
    const auto end = vertices.begin() + (1 << mesh.dimension);
    std::sort(vertices.begin(), end);
    if (vertices[0] < 0 || std::adjacent_find(vertices.begin(), end) != end)
      fail("element {} (counting from 0) repeats a vertex, or has a negative one", e);
  }
}

}  // namespace

Topology::Topology(const Mesh& mesh, int order) : mesh_(mesh), order_(order) {
  const std::int64_t points = mesh.size() * (order + 1) * (order + 1) * (mesh.dimension == 3 ? order + 1 : 1);
  if (std::max(points, mesh.vertex_count() + points / 2) > std::numeric_limits<std::int32_t>::max())
    fail("{} elements of order {} have too many points: there may be 2^31 - 1", mesh.size(), order);
  refuse_repeated_vertices(mesh);
  name_parts();
  join_periodic_facets();
}

void Topology::name_parts() {
  parts_.resize(mesh_.elements.size());
  const auto for_each_sighting = [&](auto visit) {
    for (std::int32_t e = 0; e < mesh_.size(); ++e)
      for (std::uint8_t number = 0, end = mesh_.dimension == 3 ? 26 : 8; number < end; ++number) {
        const auto vertex = [&](int corner) {
          return static_cast<std::int32_t>(mesh_.elements[e].vertices[corner]);
        };
        const Span span(number);
        int origin = span.corner;
        for (const int step : {span.steps[0], span.steps[1], span.steps[0] + span.steps[1]})
          if (vertex(span.corner + step) < vertex(origin)) origin = span.corner + step;
        const std::int32_t a = vertex(origin ^ span.steps[0]),
                           b = span.axes == 2 ? vertex(origin ^ span.steps[1]) : -1;
        parts_[e][number] = {vertex(origin), static_cast<std::uint8_t>(origin), b >= 0 && b < a};
        if (span.axes > 0) visit(vertex(origin), Sighting{{std::min(a, b), std::max(a, b)}, e, number});
      }
  };
  std::vector<std::int64_t> ends(mesh_.vertex_count() + 1);
  for_each_sighting([&](std::int32_t vertex, const Sighting&) { ++ends[vertex + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Sighting> sightings(ends.back());
  for_each_sighting(
      [&](std::int32_t vertex, const Sighting& sighting) { sightings[ends[vertex]++] = sighting; });

  auto next = static_cast<std::int32_t>(mesh_.vertex_count());
  for (auto same = sightings.begin(); const std::int64_t offset : ends) {
    const auto end = sightings.begin() + offset;
    std::sort(same, end);
    while (same != end) {
      const auto other =
          std::find_if(same, end, [&](const Sighting& s) { return s.neighbours != same->neighbours; });
      const bool is_face = same->neighbours[0] >= 0;
      if (other - same > 2 && (is_face || mesh_.dimension == 2))
        fail("elements {}, {} and {} (counting from 0) all have one facet", same[0].element, same[1].element,
             same[2].element);
      for (; same != other; ++same) parts_[same->element][same->part].first = next;
      next += (order_ - 1) * (is_face ? order_ - 1 : 1);
    }
  }
  joined_.resize(next);
}

void Topology::join_periodic_facets() {
  std::iota(joined_.begin(), joined_.end(), 0);
  const auto root = [&](std::int32_t name) {
    while (joined_[name] != name) name = joined_[name] = joined_[joined_[name]];
    return name;
  };
  for (const ZoneFacet& zone : mesh_.zones) {
    if (zone.kind != ZoneFacet::Kind::Periodic) continue;
    for_each_facet_node(mesh_.dimension, order_, zone.facet, [&](const Place& place, int u, int v) {
      Place theirs{};
      for (int axis = 0; axis < mesh_.dimension; ++axis) {
        const auto end = [&](int corner) { return zone.partner_corners[corner] >> axis & 1; };
        theirs[axis] = end(0) * order_ + (end(1) - end(0)) * u + (end(2) - end(0)) * v;
      }
      const std::int32_t a = root(unjoined(zone.element, place)),
                         b = root(unjoined(zone.partner_element, theirs));
      joined_[std::max(a, b)] = std::min(a, b);
    });
  }
  for (std::int32_t& name : joined_) name = joined_[name];
}

std::int32_t Topology::unjoined(std::int64_t element, const Place& place) const {
  const auto where = [&](int axis) { return place[axis] == 0 ? 0 : place[axis] == order_ ? 1 : middle; };
  const Part& part = parts_[element][where(0) + 3 * where(1) + 9 * where(2)];
  std::array<int, 2> offsets{};
  for (int axis = 0, count = 0; axis < 3; ++axis)
    if (where(axis) == middle)
      offsets[count++] = ((part.origin >> axis & 1) != 0 ? order_ - place[axis] : place[axis]) - 1;
  return part.first + offsets[part.is_swapped ? 1 : 0] + offsets[part.is_swapped ? 0 : 1] * (order_ - 1);
}

}  // namespace ricci::fem
