// The parsers of mesh files. `name` stands for the file in messages.
#pragma once

#include <memory>

#include "ricci/fem/part.hpp"

namespace ricci::fem {

/// In lower case.
std::string extension_of(const std::filesystem::path& file);

/// All of a file, of which only the pages that are looked at are read.
class MeshBytes {
 public:
  explicit MeshBytes(const std::filesystem::path& file);
  std::string_view text() const { return {bytes_.get(), size_}; }

 private:
  std::shared_ptr<const char> bytes_;
  std::size_t size_ = 0;
};

Mesh parse_nmsh(std::string_view bytes, const std::string& name, const Communicator& communicator = {});
Mesh parse_re2(std::string_view bytes, const std::string& name, const Communicator& communicator = {});
Mesh parse_msh(std::string_view bytes, const std::string& name);

}  // namespace ricci::fem
