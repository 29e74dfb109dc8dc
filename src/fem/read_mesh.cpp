// From a path to the parser of its format.
#include <algorithm>
#include <cctype>
#include <cstring>
#include <fstream>

#include "fem/mesh_formats.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

MeshBytes::MeshBytes(const std::filesystem::path& file) {
  std::error_code error;
  size_ = std::filesystem::file_size(file, error);
  if (error) fail("cannot read the mesh {}: {}", file.string(), error.message());
  bytes_ = std::make_unique_for_overwrite<char[]>(size_);
  if (!std::ifstream(file, std::ios::binary).read(bytes_.get(), static_cast<std::streamsize>(size_)))
    fail("cannot read the mesh {}: {}", file.string(), std::strerror(errno));
}

std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

Mesh read_nmsh(const std::filesystem::path& file) {
  return parse_nmsh(MeshBytes(file).text(), file.string());
}

Mesh read_mesh(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  const auto parse = extension == ".re2" ? parse_re2 : extension == ".msh" ? parse_msh : parse_nmsh;
  return parse(MeshBytes(file).text(), file.string());
}

}  // namespace ricci::fem
