// From a path to the parser of its format.
#include <algorithm>
#include <cctype>
#include <cstring>
#include <fstream>
#include <memory>

#include "fem/mesh_formats.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

Mesh read_with(decltype(parse_nmsh)& parse, const std::filesystem::path& file) {
  std::error_code error;
  const auto size = std::filesystem::file_size(file, error);
  if (error) fail("cannot read the mesh {}: {}", file.string(), error.message());
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (!std::ifstream(file, std::ios::binary).read(bytes.get(), static_cast<std::streamsize>(size)))
    fail("cannot read the mesh {}: {}", file.string(), std::strerror(errno));
  return parse({bytes.get(), size}, file.string());
}

}  // namespace

Mesh read_nmsh(const std::filesystem::path& file) { return read_with(parse_nmsh, file); }

Mesh read_mesh(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension == ".re2") return read_with(parse_re2, file);
  if (extension == ".msh") return read_with(parse_msh, file);
  return read_nmsh(file);
}

}  // namespace ricci::fem
