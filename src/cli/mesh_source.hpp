#pragma once

#include <string>

#include "ricci/fem/mesh.hpp"

namespace ricci::cli {

inline constexpr const char* mesh_help = "A .nmsh file, or demo, box, or a box such as box:4x4x4";

/// The mesh that a word of the command line names.
fem::Mesh load_mesh(const std::string& name);

}  // namespace ricci::cli
