// The suite `ax`: the spectral-element Laplacian in each form of geometry, and Neko's other operators.
#pragma once

#include "bench/harness.hpp"
#include "bench/record.hpp"
#include "ricci/fem/mesh.hpp"

namespace ricci::bench {

struct AxOptions {
  bool quick = false;
  std::vector<int> orders;            ///< none for each case's own
  std::vector<std::string> patterns;  ///< unless empty, a case's name must contain one
  std::optional<fem::Mesh> mesh;      ///< leaves only the cases `mesh` and `stored`
};

/// Measures one case.
using Job = std::function<Record()>;

/// Chooses the cases, and compiles those of one class of element. The jobs refer to the harness.
std::vector<Job> ax_suite(const Harness& harness, const AxOptions& options);

}  // namespace ricci::bench
