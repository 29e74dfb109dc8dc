// NumPy's .npy files.
#pragma once

#include <filesystem>

#include "ricci/array.hpp"

namespace ricci {

/// Reads any version of the format, in C or Fortran order and either byte order.
Array read_npy(const std::filesystem::path& file, Device device = Device::host());

/// The file appears whole or not at all.
void write_npy(const std::filesystem::path& file, const View& array);

}  // namespace ricci
