#pragma once

#include <algorithm>

#include "ricci/fem/mixed_mesh.hpp"

namespace ricci::fem {

/// Adds a point to a mesh for each edge, face or cell, however many cells ask for it.
class MiddleNodes {
 public:
  explicit MiddleNodes(MixedMesh& mesh) : mesh_(mesh) {}

  std::int32_t find_or_add(std::vector<std::int32_t> vertices, const Point& point) {
    std::ranges::sort(vertices);
    const auto [entry, is_new] = nodes_.try_emplace(std::move(vertices), mesh_.points.size());
    if (is_new) mesh_.points.push_back(point);
    return entry->second;
  }

 private:
  MixedMesh& mesh_;
  std::map<std::vector<std::int32_t>, std::int32_t> nodes_;
};

}  // namespace ricci::fem
