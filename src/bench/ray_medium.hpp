// A random medium on the host, with its coarser levels, for Ricci and for the plain tracer alike.
#pragma once

#include "bench/plain_rays.hpp"
#include "radiation/tracer.hpp"

namespace ricci::bench {

class RayMedium {
 public:
  explicit RayMedium(const radiation::Settings& settings);

  /// Borrows this object.
  radiation::Medium medium() const;
  /// What the rays from a patch see. It points into this object.
  RayScene scene(const grid::Box& patch) const;

 private:
  radiation::Settings settings_;
  std::vector<grid::Triple> cells_;
  std::vector<std::vector<double>> levels_;  ///< each is [2,z,y,x]
};

}  // namespace ricci::bench
