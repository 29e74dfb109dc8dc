// The map from the reference cube to an element with curved edges, facets or interior.
#pragma once

#include <string>

#include "fem/element_map.hpp"

namespace ricci::fem {

/// Why the element cannot have this curve, as the end of a sentence about it; empty if it can.
std::string fault_of(const CurvedEdge& edge, const Hexahedron& element);
std::string fault_of(const CurvedFacet& facet, const Hexahedron& element);

inline Point middle_of(int facet) {
  Point middle{};
  middle[facet / 2] = facet % 2 == 0 ? -1 : 1;
  return middle;
}

/// Takes its edges first, then its facets, and its centre last: each corrects what the others left.
class CurvedMap {
 public:
  CurvedMap(const Hexahedron& element, int dimension)
      : element_(element), straight_(element.corners), dimension_(dimension) {}

  /// Borrows the curve.
  void add(const CurvedEdge& edge) { edges_.push_back(&edge); }
  void add(const CurvedFacet& facet);
  void add(const CentreNode& node) { pull(centre(), node.point); }

  Point centre() const { return {0, 0, dimension_ == 2 ? -1.0 : 0.0}; }

  /// In two dimensions t is -1.
  Point operator()(const Point& reference) const;

 private:
  struct Sphere {
    int facet;
    CurvedFacet::Sphere shape;
  };
  /// Quadratic along the axes where `peak` is 0, and linear along any other.
  struct Bubble {
    Point peak, height;
  };

  Point with_edges_and_spheres(const Point& reference, std::size_t spheres) const;
  void pull(const Point& peak, const Point& target) { bubbles_.push_back({peak, target - (*this)(peak)}); }

  const Hexahedron& element_;
  TrilinearMap straight_;
  int dimension_;
  std::vector<const CurvedEdge*> edges_;
  std::vector<Sphere> spheres_;
  std::vector<Bubble> bubbles_;
};

}  // namespace ricci::fem
