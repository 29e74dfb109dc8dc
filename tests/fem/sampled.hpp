#pragma once

#include "fem/common.hpp"

namespace ricci::fem {

/// At the nodes, by a plain loop.
inline Values sampled(const Space& space, const std::function<double(double, double, double)>& function) {
  const Values xyz = space.coordinates().to_vector<double>();
  Values values;
  for (std::int64_t i = 0, count = space.size(); i < count; ++i)
    values.push_back(function(xyz[i], xyz[count + i], xyz[2 * count + i]));
  return values;
}

}  // namespace ricci::fem
