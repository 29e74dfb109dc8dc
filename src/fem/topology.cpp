#include "fem/topology.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "fem/hanging_nodes.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

constexpr int middle = 2;

/// An edge or a face of an element, as seen from its least vertex.
struct Sighting {
  std::array<std::int32_t, 2> neighbours;  ///< of that vertex, in order; an edge has -1 for the first
  std::int32_t element;
  std::uint8_t part, orientation;
  std::int8_t facet;  ///< or -1

  bool operator<(const Sighting& other) const { return neighbours < other.neighbours; }
};

constexpr std::uint8_t is_swapped = 8;

/// Which of the 27 parts of the reference cube runs from a corner along these axes, each a bit.
constexpr std::uint8_t part_at(int corner, int axes) {
  const auto where = [&](int bit) { return (axes & bit) != 0 ? middle : (corner & bit) != 0 ? 1 : 0; };
  return static_cast<std::uint8_t>(where(1) + 3 * where(2) + 9 * where(4));
}

/// Adds the edges and faces of an element whose least vertex is at this corner.
void add_sightings(const Mesh& mesh, std::int32_t element, int corner, std::vector<Sighting>& sightings) {
  const auto& vertices = mesh.elements[element].vertices;
  const auto vertex = [&](int axes) { return static_cast<std::int32_t>(vertices[corner ^ axes]); };
  const auto add = [&](int axes, std::int32_t a, std::int32_t b, int normal) {
    sightings.push_back({{std::min(a, b), std::max(a, b)},
                         element,
                         part_at(corner, axes),
                         static_cast<std::uint8_t>(corner | (b >= 0 && b < a ? is_swapped : 0)),
                         static_cast<std::int8_t>(normal < 0 ? -1 : 2 * normal + (corner >> normal & 1))});
  };
  const bool is_flat = mesh.dimension == 2;
  for (int first = 0; first < mesh.dimension; ++first) {
    if (vertex(1 << first) < vertex(0)) continue;
    add(1 << first, vertex(1 << first), -1, is_flat ? 1 - first : -1);
    for (int second = first + 1; !is_flat && second < 3; ++second)
      if (const int both = 1 << first | 1 << second; std::min(vertex(1 << second), vertex(both)) > vertex(0))
        add(both, vertex(1 << first), vertex(1 << second), 3 - first - second);
  }
}

/// The corners of elements that lie at each vertex, as 2^dimension times the element plus the corner.
struct Stars {
  Stars(const Mesh& mesh, std::int32_t vertices)
      : starts(vertices + std::size_t{1}), corners(mesh.size() << mesh.dimension) {
    const auto vertex = [&](std::int32_t corner) {
      return mesh.elements[corner >> mesh.dimension].vertices[corner & ((1 << mesh.dimension) - 1)];
    };
    const auto count = static_cast<std::int32_t>(corners.size());
    for (std::int32_t corner = 0; corner < count; ++corner) ++starts[vertex(corner)];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::int32_t corner = count; corner-- > 0;) corners[--starts[vertex(corner)]] = corner;
  }

  std::vector<std::int32_t> starts, corners;
};

void refuse_repeated_vertices(const Mesh& mesh) {
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    const auto vertices = std::span(mesh.elements[e].vertices).first(1 << mesh.dimension);
    for (const std::int64_t vertex : vertices)
      if (vertex < 0 || std::ranges::count(vertices, vertex) > 1)
        fail("element {} (counting from 0) repeats a vertex, or has a negative one", whole_number(mesh, e));
  }
}

}  // namespace

Topology::Topology(const Mesh& mesh, int order) : mesh_(mesh), order_(order) {
  const std::int64_t points = mesh.size() * (order + 1) * (order + 1) * (mesh.dimension == 3 ? order + 1 : 1);
  const std::int64_t vertices = mesh.vertex_count();
  if (std::max(points, vertices + points / 2) > std::numeric_limits<std::int32_t>::max())
    fail("{} elements of order {} have too many points: there may be 2^31 - 1", mesh.size(), order);
  refuse_repeated_vertices(mesh);
  name_parts(static_cast<std::int32_t>(vertices));
  // A part cannot tell its cuts from its boundary.
  if (mesh.part) return;
  if (const std::string fault = fault_of_hanging_nodes(mesh, exterior_, std::identity()); !fault.empty())
    fail("counting from 0, {}", fault);
  join_periodic_facets();
}

void Topology::name_parts(std::int32_t vertices) {
  parts_.resize(mesh_.elements.size());
  const Stars stars(mesh_, vertices);
  std::vector<Sighting> sightings;
  names_ = vertices;
  for (std::int32_t vertex = 0; vertex < vertices; ++vertex) {
    sightings.clear();
    for (std::int32_t at = stars.starts[vertex]; at < stars.starts[vertex + 1]; ++at) {
      const std::int32_t element = stars.corners[at] >> mesh_.dimension,
                         corner = stars.corners[at] - (element << mesh_.dimension);
      parts_[element].first[part_at(corner, 0)] = vertex;
      add_sightings(mesh_, element, corner, sightings);
    }
    std::sort(sightings.begin(), sightings.end());
    for (auto same = sightings.begin(); same != sightings.end();) {
      const auto other =
          std::find_if(same, sightings.end(), [&](const Sighting& next) { return *same < next; });
      if (same->facet >= 0 && other - same == 1)
        exterior_.push_back({same->element, static_cast<std::uint8_t>(same->facet)});
      if (same->facet >= 0 && other - same > 2)
        fail("elements {}, {} and {} (counting from 0) all have one facet",
             whole_number(mesh_, same[0].element), whole_number(mesh_, same[1].element),
             whole_number(mesh_, same[2].element));
      const bool is_face = same->neighbours[0] >= 0;
      for (; same != other; ++same) {
        parts_[same->element].first[same->part] = names_;
        parts_[same->element].orientation[same->part] = same->orientation;
      }
      names_ += (order_ - 1) * (is_face ? order_ - 1 : 1);
    }
  }
}

void Topology::start_joining() {
  joined_.resize(names_);
  std::iota(joined_.begin(), joined_.end(), 0);
}

void Topology::rename(std::int32_t name, std::int32_t into) {
  if (joined_.empty()) start_joining();
  joined_[name] = into;
}

void Topology::join_periodic_facets() {
  if (std::ranges::count(mesh_.zones, ZoneFacet::Kind::Periodic, &ZoneFacet::kind) == 0) return;
  start_joining();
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
  const int part = where(0) + 3 * where(1) + 9 * where(2), orientation = parts_[element].orientation[part];
  std::array<int, 2> offsets{};
  for (int axis = 0, count = 0; axis < 3; ++axis)
    if (where(axis) == middle)
      offsets[count++] = ((orientation >> axis & 1) != 0 ? order_ - place[axis] : place[axis]) - 1;
  if ((orientation & is_swapped) != 0) std::swap(offsets[0], offsets[1]);
  return parts_[element].first[part] + offsets[0] + offsets[1] * (order_ - 1);
}

}  // namespace ricci::fem
