#include "runtime/cuda_toolkit.hpp"

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

/// An empty path stands for the loader's own search.
std::vector<fs::path> library_folders() {
  std::vector<fs::path> folders;
  const auto add_toolkit = [&](const fs::path& root) {
    if (!root.empty()) folders.insert(folders.end(), {root / "lib64", root / "lib"});
  };
  add_toolkit(environment("CUDA_HOME"));
  folders.emplace_back();
  add_toolkit("/usr/local/cuda");
  return folders;
}

void preload(const fs::path& folder, const std::string& prefix) {
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(folder, error))
    if (file.filename().string().starts_with(prefix)) return SharedLibrary(file).pin();
}

}  // namespace

std::optional<SharedLibrary> open_toolkit_library(const std::string& name, const std::string& companion) {
  for (const fs::path& folder : library_folders()) {
    for (const char* suffix : {".so.13", ".so.12", ".so"}) {
      try {
        preload(folder, companion + suffix);
        SharedLibrary library(folder / (name + suffix));
        library.pin();
        return library;
      } catch (const Error&) {
        continue;
      }
    }
  }
  return std::nullopt;
}

}  // namespace ricci::runtime
