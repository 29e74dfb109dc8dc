// Where the GPU vendors' libraries are found.
#pragma once

#include <optional>

#include "runtime/system.hpp"

namespace ricci::runtime {

struct Toolkit {
  const char* product;
  const char* variable;  ///< names its folder
  const char* usual_folder;
  std::initializer_list<const char*> suffixes;

  /// Loads a library for good, such as "libnvrtc". One that opens a `companion` by name finds nothing outside
  /// the loader's path, so that is loaded from the same folder first.
  std::optional<SharedLibrary> open(const std::string& name, const std::string& companion = "") const;
  /// The same, but it throws an Error that says why the library could not be loaded.
  SharedLibrary require(const std::string& name, const std::string& companion = "") const;
};

extern const Toolkit cuda_toolkit, rocm;

}  // namespace ricci::runtime
