// The parsers of mesh files. `name` stands for the file in messages.
#pragma once

#include <memory>

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// In lower case.
std::string extension_of(const std::filesystem::path& file);

/// All of a file.
class MeshBytes {
 public:
  explicit MeshBytes(const std::filesystem::path& file);
  std::string_view text() const { return {bytes_.get(), size_}; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t size_ = 0;
};

Mesh parse_nmsh(std::string_view bytes, const std::string& name);
Mesh parse_re2(std::string_view bytes, const std::string& name);
Mesh parse_msh(std::string_view bytes, const std::string& name);

}  // namespace ricci::fem
