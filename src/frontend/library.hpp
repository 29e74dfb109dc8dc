#pragma once

#include <span>
#include <string_view>

namespace ricci::frontend {

struct LibraryFile {
  std::string_view name;  ///< without ".ric"
  std::string_view text;
};

/// The files of kernels/, as they were when Ricci was built, by name.
std::span<const LibraryFile> standard_library();

}  // namespace ricci::frontend
