// Nodes and monomials in the barycentric coordinates of a simplex of up to three dimensions.
#pragma once

#include <array>

namespace ricci::fem {

using Powers = std::array<int, 4>;

/// Isaac's node near index / degree, on the simplex that the corners in `among` span.
std::array<double, 4> recursive_node(const Powers& index, std::array<bool, 4> among);

long double monomial(const Powers& powers, const std::array<long double, 4>& at);
/// By one coordinate, with the others held.
long double slope(Powers powers, const std::array<long double, 4>& at, int corner);

/// With a first coordinate that makes the sum exactly 1.
inline std::array<long double, 4> barycentric(long double x, long double y, long double z) {
  return {1 - x - y - z, x, y, z};
}

}  // namespace ricci::fem
