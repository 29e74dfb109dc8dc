// A rule of quadrature on one element, or on one of its facets.
//
// These are plain loops. They run a few times for a problem, which a kernel for each order and facet would
// take longer to compile.
#pragma once

#include <optional>

#include "fem/element_map.hpp"

namespace ricci::fem {

/// So many Gauss points along an axis, or with 0 the nodes. Throws if they are fewer than the nodes.
Basis rule_along_axis(int order, int gauss_points);

/// From the nodes of an element to the points of a rule.
struct Interpolation {
  Interpolation(int dimension, int order, const Basis& rule);

  Matrix along;  ///< r and s
  Matrix depth;  ///< along t, which in two dimensions has one layer
};

struct MappedPoint {
  Point place;
  double weight;  ///< with the volume or area of the map
  Point normal;   ///< outward, on a facet
};

/// The product of a rule along each axis. Across a facet that is a single point, at the facet's end.
class ProductRule {
 public:
  ProductRule(int dimension, int order, int gauss_points, std::optional<int> facet);

  std::int64_t size() const { return std::ssize(weights_); }
  int points_along() const { return points_along_; }
  /// Those of the element's nodes that lie on the facet, or all.
  const std::vector<int>& own_nodes() const { return own_nodes_; }

  /// From the places of the element's nodes. The map of a straight element saves differentiating them.
  std::vector<MappedPoint> mapped(std::vector<Point> places,
                                  const std::optional<TrilinearMap>& straight) const;
  /// Interpolates values at the element's nodes.
  std::vector<double> to_points(std::vector<double> values) const;
  /// Its transpose.
  std::vector<double> to_nodes(std::vector<double> values) const;

 private:
  struct Axis {
    Matrix values, slopes, transposed;
    std::size_t point_stride, node_stride;
    bool is_at_nodes;  ///< so that `values` is the identity
  };

  std::optional<int> facet_;
  int points_along_ = 0;
  std::vector<Axis> axes_;  ///< r, s, and in three dimensions t
  std::vector<double> weights_{1};
  std::vector<Point> references_{Point{}};  ///< r, s and t at each point
  std::vector<int> own_nodes_{0};
};

}  // namespace ricci::fem
