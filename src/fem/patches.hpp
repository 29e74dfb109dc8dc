// The order in which operators take elements, and the bricks of them that go together.
#pragma once

#include "ricci/fem/geometry.hpp"
#include "ricci/fem/space.hpp"

namespace ricci::fem {

/// Bricks of one shape and one kind of geometry, with neighbours close together. Within a brick, the
/// elements' axes agree.
struct Patches {
  ElementKind kind;
  PatchShape shape;
  std::vector<std::int32_t> elements;  ///< patch by patch, and within one with r fastest

  int members() const { return shape[0] * shape[1] * shape[2]; }
  std::int64_t size() const { return std::ssize(elements) / members(); }
};

/// Every element once: in a brick of this shape if its kind is common and the mesh has room for one, or else
/// alone.
std::vector<Patches> find_patches(const Mesh& mesh, std::span<const ElementKind> kinds, PatchShape shape);

}  // namespace ricci::fem
