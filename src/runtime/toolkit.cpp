#include "runtime/toolkit.hpp"

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

/// An empty path stands for the loader's own search.
std::vector<fs::path> library_folders(const Toolkit& toolkit) {
  std::vector<fs::path> folders;
  const auto add_toolkit = [&](const fs::path& root) {
    if (!root.empty()) folders.insert(folders.end(), {root / "lib64", root / "lib"});
  };
  add_toolkit(environment(toolkit.variable));
  folders.emplace_back();
  add_toolkit(toolkit.usual_folder);
  return folders;
}

void preload(const fs::path& folder, const std::string& prefix) {
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(folder, error))
    if (file.filename().string().starts_with(prefix)) return SharedLibrary(file).pin();
}

}  // namespace

constinit const Toolkit cuda_toolkit{"CUDA", "CUDA_HOME", "/usr/local/cuda", {".so.13", ".so.12", ".so"}};
// ROCm 6 changed structures and the numbers of attributes, so a library of unknown version will not do.
constinit const Toolkit rocm{"ROCm 6 or 7", "ROCM_PATH", "/opt/rocm", {".so.7", ".so.6"}};

std::optional<SharedLibrary> Toolkit::open(const std::string& name, const std::string& companion) const try {
  return require(name, companion);
} catch (const Error&) {
  return std::nullopt;
}

SharedLibrary Toolkit::require(const std::string& name, const std::string& companion) const {
  std::string fault;
  for (const fs::path& folder : library_folders(*this)) {
    for (const char* suffix : suffixes) {
      try {
        if (!companion.empty()) preload(folder, companion + suffix);
        SharedLibrary library(folder / (name + suffix));
        library.pin();
        return library;
      } catch (const Error& error) {
        std::error_code absent;
        if (fault.empty() && exists(folder / (name + suffix), absent)) fault = error.what();
      }
    }
  }
  if (!fault.empty()) fail("{}.so did not load: {}", name, fault);
  fail("{}.so of {} was not found: install it, or set {}", name, product, variable);
}

}  // namespace ricci::runtime
