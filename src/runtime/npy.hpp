#pragma once

#include "ricci/npy.hpp"
#include "runtime/system.hpp"

namespace ricci::runtime {

/// Writes a .npy file but does not publish it, so that several can appear together.
PendingFile stage_npy(const std::filesystem::path& file, const View& array);

}  // namespace ricci::runtime
