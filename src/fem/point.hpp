// Arithmetic on points.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// Points are the same if they are closer than this part of an element's shortest edge.
inline constexpr double closeness = 0.01;

inline Point operator+(const Point& a, const Point& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Point operator-(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Point operator*(double scale, const Point& a) { return {scale * a[0], scale * a[1], scale * a[2]}; }

inline double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline double length(const Point& a) { return std::sqrt(dot(a, a)); }

inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline bool is_finite(const Point& a) {
  return std::isfinite(a[0]) && std::isfinite(a[1]) && std::isfinite(a[2]);
}

struct Box {
  Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL}, high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void add(const Point& point) {
    for (int d = 0; d < 3; ++d) low[d] = std::min(low[d], point[d]), high[d] = std::max(high[d], point[d]);
  }
  bool meets(const Box& other) const {
    for (int d = 0; d < 3; ++d)
      if (low[d] > other.high[d] || other.low[d] > high[d]) return false;
    return true;
  }
};

inline double shortest_edge(const Hexahedron& element, int dimension) {
  double least = std::numeric_limits<double>::infinity();
  for (int edge = 0; edge < (dimension == 2 ? 4 : 12); ++edge) {
    const Point along = element.corners[edge_corners[edge][1]] - element.corners[edge_corners[edge][0]];
    least = std::min(least, dot(along, along));
  }
  return std::sqrt(least);
}

inline double largest_coordinate(std::span<const Point> points) {
  double largest = 0;
  for (const Point& point : points)
    for (const double coordinate : point) largest = std::max(largest, std::abs(coordinate));
  return largest;
}

}  // namespace ricci::fem
