// The spectral-element operators as cases, with the least work that each can take.
#pragma once

#include "bench/element_case.hpp"
#include "ricci/fem/geometry.hpp"

namespace ricci::bench {

/// The cost of the Laplacian on one element of n^3 points, in each kind of geometry and with a uniform h1.
Cost laplace_cost(fem::ElementKind kind, int n);
/// The same as Neko has it: six factors and h1 at every point.
Cost stored_cost(int n);

/// `stored`, `affine`, `trilinear` and `coordinates`, in that order, from the module helmholtz.
std::vector<ElementCase> laplace_cases(const Module& helmholtz, int n);
/// Every kernel of the module neko.
std::vector<ElementCase> neko_cases(const Module& neko, int n);

}  // namespace ricci::bench
