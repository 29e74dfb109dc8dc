// The suite `ax`: the spectral-element Laplacian in each form of geometry, and Neko's other operators.
#pragma once

#include "bench/suite.hpp"
#include "ricci/fem/mesh.hpp"
#include "timing/harness.hpp"

namespace ricci::bench {

/// Chooses the cases, and compiles those of one class of element. The jobs refer to the harness. A mesh
/// leaves only the cases `mesh` and `stored`.
std::vector<Job> ax_suite(const timing::Harness& harness, const Selection& selection,
                          const std::optional<fem::Mesh>& mesh = {});

}  // namespace ricci::bench
