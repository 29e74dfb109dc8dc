#pragma once

#include <string>

#include "ricci/fem/part.hpp"

namespace ricci::cli {

inline constexpr const char* mesh_help =
    "A .nmsh, .re2 or .msh file; demo; or box, distorted or kershaw, as in box:8x4, "
    "distorted:4x4x4,periodic=xz "
    "and kershaw:12x12x12,epsilon=0.1";

/// The mesh that a word of the command line names.
fem::Mesh load_mesh(const std::string& name, const Communicator& communicator = {});

}  // namespace ricci::cli
