// fem::Helmholtz on a mesh with several classes of element.
#pragma once

#include "bench/record.hpp"
#include "ricci/fem/geometry.hpp"
#include "ricci/fem/mesh.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// Times the Laplacian with a uniform h1, on enough copies of the mesh that u and w alone are out of cache.
/// The first and last copies are checked against the stored-factor form.
Record measure_mesh(const timing::Harness& harness, const fem::Mesh& mesh, int order);

/// The error of the whole Helmholtz operator on the harness's device, against `reference`.
double helmholtz_error(const timing::Harness& harness, const fem::Geometry& geometry);

}  // namespace ricci::bench
