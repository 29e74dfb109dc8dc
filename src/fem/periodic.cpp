// Works out which corners a periodic boundary joins.
#include <unordered_map>

#include "fem/draft.hpp"
#include "fem/point.hpp"

namespace ricci::fem {
namespace {

using Corners = std::array<int, 4>;

int place_of(int corner, const Corners& corners) {
  return static_cast<int>(std::find(corners.begin(), corners.end(), corner) - corners.begin());
}

/// Joined facets go round in opposite ways, which leaves the choice of where the partner starts.
Corners joining(const ZoneFacet& zone, int start) {
  Corners partners{};
  for (int step = 0; step < 4; ++step)
    partners[place_of(facet_cycles[zone.facet][step], facet_corners[zone.facet])] =
        facet_cycles[zone.partner_facet][(start + 4 - step) % 4];
  return partners;
}

/// The corners of a facet, and where a joining takes them.
struct Motion {
  Motion(const Mesh& mesh, const ZoneFacet& zone, const Corners& partners) : count(2 * mesh.dimension - 2) {
    for (int c = 0; c < count; ++c) {
      from[c] = mesh.elements[zone.element].corners[facet_corners[zone.facet][c]];
      to[c] = mesh.elements[zone.partner_element].corners[partners[c]];
    }
    for (int a = 1; a < count; ++a)
      for (int b = 0; b < a; ++b) {
        const Point before = from[a] - from[b], after = to[a] - to[b];
        is_rigid &= std::abs(length(before) - length(after)) <= closeness * length(before);
        turn += length(after - before) / length(before);
        // Of two half turns, the one that also slides along its axis is the further.
        turn += 1e-3 * std::abs(dot(before + after, to[a] - from[a])) /
                (length(before) * length(to[a] - from[a]) + dot(before, before));
      }
  }

  int count;
  std::array<Point, 4> from{}, to{};
  bool is_rigid = true;
  double turn = 0;
};

ZoneFacet mirrored(const ZoneFacet& zone) {
  ZoneFacet other{zone.kind, zone.partner_element, zone.partner_facet, 0, zone.element, zone.facet};
  for (int c = 0; c < 4; ++c)
    other.partner_corners[place_of(zone.partner_corners[c], facet_corners[other.facet])] =
        facet_corners[zone.facet][c];
  return other;
}

Corners best_joining(const Draft& draft, std::size_t number, Hints hints, const Joins& joins) {
  const ZoneFacet& zone = draft.mesh.zones[number];
  std::optional<std::tuple<bool, double, Corners>> best;
  for (int start = 0; start < 4; ++start) {
    if (draft.mesh.dimension == 2 && start != 1) continue;  // Only that one joins bottom to bottom.
    const Corners partners = joining(zone, start);
    const Motion motion(draft.mesh, zone, partners);
    bool agrees = true;
    for (int c = 0; c < 4; ++c) agrees &= joins(number, facet_corners[zone.facet][c], partners[c]);
    if (!agrees && hints == Hints::Binding) continue;
    const std::tuple candidate{!agrees, motion.turn, partners};
    if (motion.is_rigid && (!best || candidate < *best)) best = candidate;
  }
  if (!best)
    draft.refuse("elements {} and {} are periodic, but no translation or rotation joins their facets",
                 draft.number(zone.element), draft.number(zone.partner_element));
  return std::get<Corners>(*best);
}

}  // namespace

void join_periodic(Draft& draft, const FacetTable& facets, Hints hints, const Joins& joins) {
  std::vector<ZoneFacet> zones;
  std::unordered_map<std::int64_t, Facet> partners;
  for (std::size_t number = 0; number < draft.mesh.zones.size(); ++number) {
    ZoneFacet zone = draft.mesh.zones[number];
    if (zone.kind != ZoneFacet::Kind::Periodic) {
      zones.push_back(zone);
      continue;
    }
    // Returns whether the joint is new.
    const auto join = [&](Facet here, Facet there) {
      if (!facets.is_exterior(here))
        draft.refuse("a periodic facet of element {} lies inside the mesh", draft.number(here.element));
      const auto [known, is_new] = partners.try_emplace(here.index(), there);
      if (known->second.index() != there.index())
        draft.refuse("a periodic facet of element {} has two partners, in elements {} and {}",
                     draft.number(here.element), draft.number(known->second.element),
                     draft.number(there.element));
      return is_new;
    };
    const Facet here{zone.element, zone.facet}, there{zone.partner_element, zone.partner_facet};
    if (here.index() == there.index())
      draft.refuse("a periodic facet of element {} is its own partner", draft.number(here.element));
    if (!join(here, there)) continue;
    join(there, here);
    zone.partner_corners = best_joining(draft, number, hints, joins);
    zones.push_back(zone);
    zones.push_back(mirrored(zone));
  }
  draft.mesh.zones = std::move(zones);
}

}  // namespace ricci::fem
