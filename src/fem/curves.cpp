#include "fem/curves.hpp"

#include <fmt/core.h>

namespace ricci::fem {
namespace {

double chord_along_z(const Point& start, const Point& end) {
  return std::hypot(end[0] - start[0], end[1] - start[1]);
}

/// How far a curved edge lies from its chord, at `along` from -1 (its start) to 1 (its end).
Point bulge(const CurvedEdge& edge, const Point& start, const Point& end, double along) {
  if (const auto* middle = std::get_if<CurvedEdge::Midpoint>(&edge.shape))
    return (1 - along * along) * (middle->point - 0.5 * (start + end));

  const double radius = std::get<CurvedEdge::Arc>(edge.shape).radius, chord = chord_along_z(start, end);
  const Point forward{(end[0] - start[0]) / chord, (end[1] - start[1]) / chord, 0};
  const Point right{forward[1], -forward[0], 0};
  const double half_angle = std::asin(chord / (2 * std::abs(radius))), angle = along * half_angle;
  return std::abs(radius) * (std::sin(angle) - along * std::sin(half_angle)) * forward +
         radius * (std::cos(angle) - std::cos(half_angle)) * right;
}

/// The bulge of an edge at a point of its element: it fades linearly towards the other three parallel edges.
Point blended_bulge(const CurvedEdge& edge, const Hexahedron& element, const Point& reference) {
  const auto [from, to] = edge_corners[edge.edge];
  const Point start = reference_corner(from), end = reference_corner(to);
  double along = 0, share = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (start[axis] == end[axis])
      share *= (1 + start[axis] * reference[axis]) / 2;
    else
      along = end[axis] * reference[axis];
  }
  return share * bulge(edge, element.corners[from], element.corners[to], along);
}

Point between(const Point& a, const Point& b, double share) { return (1 - share) * a + share * b; }

/// Turns evenly about the origin from a, at share 0, to b.
Point on_great_circle(const Point& a, const Point& b, double share) {
  const double angle = std::atan2(length(cross(a, b)), dot(a, b));
  if (angle == 0) return between(a, b, share);
  return (1 / std::sin(angle)) * (std::sin((1 - share) * angle) * a + std::sin(share * angle) * b);
}

/// Blends the four great circles, and projects that onto the sphere. The radius is interpolated from the
/// corners, so that they stay where they are though a file has rounded them.
Point on_sphere(const Hexahedron& element, int facet, const Point& centre, const Point& reference) {
  std::array<Point, 4> p{};
  std::array<double, 4> radii{};
  for (int c = 0; c < 4; ++c) {
    p[c] = element.corners[facet_corners[facet][c]] - centre;
    radii[c] = length(p[c]);
    p[c] = (1 / radii[c]) * p[c];
  }
  const double u = (1 + reference[facet < 2 ? 1 : 0]) / 2, v = (1 + reference[facet < 4 ? 2 : 1]) / 2;
  const Point blend = between(on_great_circle(p[0], p[1], u), on_great_circle(p[2], p[3], u), v) +
                      between(on_great_circle(p[0], p[2], v), on_great_circle(p[1], p[3], v), u) -
                      between(between(p[0], p[1], u), between(p[2], p[3], u), v);
  const double radius = std::lerp(std::lerp(radii[0], radii[1], u), std::lerp(radii[2], radii[3], u), v);
  return centre + (radius / length(blend)) * blend;
}

}  // namespace

std::string fault_of(const CurvedEdge& edge, const Hexahedron& element) {
  const auto* arc = std::get_if<CurvedEdge::Arc>(&edge.shape);
  if (arc == nullptr)
    return is_finite(std::get<CurvedEdge::Midpoint>(edge.shape).point) ? ""
                                                                       : "has a midpoint that is not finite";
  const auto [from, to] = edge_corners[edge.edge];
  const double chord = chord_along_z(element.corners[from], element.corners[to]);
  if (chord > 0 && chord <= 2 * std::abs(arc->radius) && std::isfinite(arc->radius)) return "";
  return fmt::format("spans {}, so it is no arc of radius {}", chord, arc->radius);
}

std::string fault_of(const CurvedFacet& facet, const Hexahedron& element) {
  const auto* sphere = std::get_if<CurvedFacet::Sphere>(&facet.shape);
  if (sphere == nullptr)
    return is_finite(std::get<CurvedFacet::Midpoint>(facet.shape).point)
               ? ""
               : "has a midpoint that is not finite";
  for (const int corner : facet_corners[facet.facet]) {
    const double distance = length(element.corners[corner] - sphere->centre);
    if (!(std::abs(distance / std::abs(sphere->radius) - 1) < 0.01))
      return fmt::format("has a corner {} from the centre, so it lies on no sphere of radius {}", distance,
                         sphere->radius);
  }
  return "";
}

void CurvedMap::add(const CurvedFacet& facet) {
  if (const auto* sphere = std::get_if<CurvedFacet::Sphere>(&facet.shape))
    return spheres_.push_back({facet.facet, *sphere});
  pull(middle_of(facet.facet), std::get<CurvedFacet::Midpoint>(facet.shape).point);
}

Point CurvedMap::with_edges_and_spheres(const Point& reference, std::size_t spheres) const {
  if (spheres == 0) {
    Point position = straight_(reference);
    for (const CurvedEdge* edge : edges_) position = position + blended_bulge(*edge, element_, reference);
    return position;
  }
  // Only what the facet still lacks is added, so an edge that is curved twice over counts once.
  const auto& [facet, shape] = spheres_[spheres - 1];
  Point foot = reference;
  foot[facet / 2] = middle_of(facet)[facet / 2];
  const Point lack =
      on_sphere(element_, facet, shape.centre, foot) - with_edges_and_spheres(foot, spheres - 1);
  return with_edges_and_spheres(reference, spheres - 1) + (1 + dot(middle_of(facet), reference)) / 2 * lack;
}

Point CurvedMap::operator()(const Point& reference) const {
  Point position = with_edges_and_spheres(reference, spheres_.size());
  for (const auto& [peak, height] : bubbles_) {
    double share = 1;
    for (int axis = 0; axis < 3; ++axis)
      share *=
          peak[axis] == 0 ? 1 - reference[axis] * reference[axis] : (1 + peak[axis] * reference[axis]) / 2;
    position = position + share * height;
  }
  return position;
}

}  // namespace ricci::fem
