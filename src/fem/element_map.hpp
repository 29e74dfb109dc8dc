// Maps from the reference cube [-1, 1]^3 to an element.
#pragma once

#include "fem/point.hpp"
#include "ricci/fem/basis.hpp"

namespace ricci::fem {

/// The derivatives of position along r, s and t.
using Tangents = std::array<Point, 3>;

inline double jacobian(const Tangents& tangents) { return dot(tangents[0], cross(tangents[1], tangents[2])); }

inline Point reference_corner(int corner) {
  const auto end = [&](int axis) { return (corner >> axis & 1) != 0 ? 1.0 : -1.0; };
  return {end(0), end(1), end(2)};
}

/// The number of the node at a corner, for a basis that includes both ends.
inline int corner_node(const Basis& basis, int corner) {
  const int n = basis.size();
  return (n - 1) * (corner % 2 + n * (corner / 2 % 2) + n * n * (corner / 4));
}

/// Calls visit(node, {r, s, t}, weight) for the nodes of an element, in storage order.
template <class Visitor>
void for_each_node(const Basis& basis, Visitor visit) {
  const auto &x = basis.points, &w = basis.weights;
  for (int k = 0, node = 0; k < basis.size(); ++k)
    for (int j = 0; j < basis.size(); ++j)
      for (int i = 0; i < basis.size(); ++i) visit(node++, Point{x[i], x[j], x[k]}, w[i] * w[j] * w[k]);
}

/// The map through eight corners.
struct TrilinearMap {
  explicit TrilinearMap(const std::array<Point, 8>& corners) : m(corners) {
    // Means and half differences along each axis in turn. Neighbours are subtracted first, and so exactly.
    for (const int bit : {1, 2, 4})
      for (int low = 0; low < 8; ++low) {
        if ((low & bit) != 0) continue;
        const Point a = m[low], b = m[low + bit];
        m[low] = 0.5 * (b + a);
        m[low + bit] = 0.5 * (b - a);
      }
  }

  Point operator()(const Point& reference) const {
    const auto [r, s, t] = reference;
    return m[0] + (s * m[2] + t * (m[4] + s * m[6]) + r * along(m[1], m[3], m[5], s, t));
  }

  Tangents tangents(const Point& reference) const {
    const auto [r, s, t] = reference;
    return {along(m[1], m[3], m[5], s, t), along(m[2], m[3], m[6], r, t), along(m[4], m[5], m[6], r, s)};
  }

  std::array<Point, 8> m;  ///< the coefficients of 1, r, s, rs, t, rt, st and rst

 private:
  Point along(const Point& constant, const Point& of_a, const Point& of_b, double a, double b) const {
    return (constant + a * of_a) + b * (of_b + a * m[7]);
  }
};

}  // namespace ricci::fem
