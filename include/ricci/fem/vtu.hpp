// Output for ParaView and other programs that are built on VTK.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ricci/communicator.hpp"

namespace ricci::fem {

struct NamedField {
  std::string name;
  View values;  ///< as one coordinate, or [C,...] with C components
};

/// Writes each element as a Lagrange cell of its own order, with the same polynomials.
///
/// `coordinates` is [3,E,m,n,n] at Gauss-Lobatto nodes, with m = n, or 1 in two dimensions; or [3,E,n] at
/// those of a TetrahedronBasis. The arrays are f64 or f32, on any device. The file appears whole or not at
/// all.
void write_vtu(const std::filesystem::path& file, const View& coordinates,
               const std::vector<NamedField>& fields = {});
/// Collective. With several ranks, or for a name that ends in .pvtu, it writes NAME.pvtu, and each rank's
/// elements to the folder NAME_pieces. Returns the file to open.
std::filesystem::path write_vtu(const Communicator& communicator, const std::filesystem::path& file,
                                const View& coordinates, const std::vector<NamedField>& fields = {});

}  // namespace ricci::fem
