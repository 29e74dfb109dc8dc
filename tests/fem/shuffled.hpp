// The same mesh as a careless generator might have written it.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// The elements and the vertices in a random order, and each element turned at random. The mesh has no
/// curves.
inline Mesh shuffled(const Mesh& mesh, unsigned seed) {
  std::mt19937 random(seed);
  const auto permutation = [&](std::int64_t count) {
    std::vector<std::int32_t> places(count);
    std::iota(places.begin(), places.end(), 0);
    std::shuffle(places.begin(), places.end(), random);
    return places;
  };
  const auto element_at = permutation(mesh.size()), vertex_at = permutation(mesh.vertex_count());
  std::vector<std::array<int, 8>> corner_at(mesh.size(), {0, 1, 2, 3, 4, 5, 6, 7});
  Mesh result = mesh;
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    for (int quarter_turns = static_cast<int>(random() % 8); quarter_turns > 0; --quarter_turns) {
      const int a = mesh.dimension == 2 ? 0 : static_cast<int>(random() % 3), b = (a + 1) % 3;
      for (int& c : corner_at[e]) c = (c & ~(1 << a | 1 << b)) | (c >> a & 1) << b | (~c >> b & 1) << a;
    }
    for (int c = 0; c < 8; ++c) {
      result.elements[element_at[e]].corners[corner_at[e][c]] = mesh.elements[e].corners[c];
      result.elements[element_at[e]].vertices[corner_at[e][c]] = vertex_at[mesh.elements[e].vertices[c]];
    }
  }
  const auto facet_at = [&](std::int32_t element, int facet) {
    std::array<int, 4> corners = facet_corners[facet];
    for (int& c : corners) c = corner_at[element][c];
    std::sort(corners.begin(), corners.end());
    return static_cast<int>(std::find(facet_corners.begin(), facet_corners.end(), corners) -
                            facet_corners.begin());
  };
  for (ZoneFacet& zone : result.zones) {
    const ZoneFacet old = zone;
    zone.element = element_at[old.element];
    zone.facet = facet_at(old.element, old.facet);
    if (zone.kind != ZoneFacet::Kind::Periodic) continue;
    zone.partner_element = element_at[old.partner_element];
    zone.partner_facet = facet_at(old.partner_element, old.partner_facet);
    const auto& corners = facet_corners[zone.facet];
    for (int k = 0; k < 4; ++k) {
      const int own = corner_at[old.element][facet_corners[old.facet][k]];
      zone.partner_corners[std::find(corners.begin(), corners.end(), own) - corners.begin()] =
          corner_at[old.partner_element][old.partner_corners[k]];
    }
  }
  return result;
}

}  // namespace ricci::fem
