// What a Geometry gives, straight from a mesh. These hold one element at a time, where a Geometry holds them
// all.
#pragma once

#include "ricci/fem/geometry.hpp"

namespace ricci::fem {

/// The cheapest kind of each. Throws if an element is inverted at a node.
std::vector<ElementKind> kinds_of_elements(const Mesh& mesh, int order);

/// As Geometry::data(), for elements that the kind reproduces. Throws if one is inverted at a point of the
/// rule.
Array element_data(const Mesh& mesh, int order, const Basis& rule, ElementKind kind,
                   std::span<const std::int32_t> elements);

/// The rule along t: in two dimensions one point, of weight 1 and derivative 0.
Basis depth_of(const Basis& rule, bool is_plane);

}  // namespace ricci::fem
