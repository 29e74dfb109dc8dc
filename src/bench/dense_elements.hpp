// An assembled operator by the textbook: every basis function at every point, and no compiler.
#pragma once

#include <map>
#include <span>

#include "ricci/fem/space.hpp"

namespace ricci::bench {

/// The entries of A u at the nodes of one element, for the mass or else the Laplacian on a mesh of straight
/// hexahedra.
std::map<std::int32_t, double> dense_action(const fem::Space& space, const View& nodes,
                                            const fem::Basis& rule, bool is_mass, std::span<const double> u,
                                            std::int64_t element);

}  // namespace ricci::bench
