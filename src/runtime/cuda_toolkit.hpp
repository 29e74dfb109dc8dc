#pragma once

#include <optional>

#include "runtime/system.hpp"

namespace ricci::runtime {

/// Loads a library of NVIDIA's toolkit for good, such as "libnvrtc". It opens its `companion` by name, which
/// finds nothing outside the loader's path, so that is loaded from the same folder first.
std::optional<SharedLibrary> open_toolkit_library(const std::string& name, const std::string& companion);

}  // namespace ricci::runtime
