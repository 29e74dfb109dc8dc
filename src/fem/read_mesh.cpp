// From a path to the parser of its format.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "fem/collective.hpp"
#include "fem/mesh_formats.hpp"
#include "support/fail.hpp"

namespace ricci::fem {

MeshBytes::MeshBytes(const std::filesystem::path& file) {
  std::error_code error;
  size_ = std::filesystem::file_size(file, error);
  if (error) fail("cannot read the mesh {}: {}", file.string(), error.message());
  if (size_ == 0) return;
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  void* const pages =
      descriptor < 0 ? MAP_FAILED : mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  close(descriptor);
  if (pages == MAP_FAILED) fail("cannot read the mesh {}: {}", file.string(), std::strerror(cause));
  bytes_.reset(static_cast<const char*>(pages), [pages, size = size_](const char*) { munmap(pages, size); });
}

std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

Mesh read_nmsh(const std::filesystem::path& file) {
  return parse_nmsh(MeshBytes(file).text(), file.string());
}

Mesh read_mesh(const std::filesystem::path& file) { return read_mesh(file, Communicator()); }

Mesh read_mesh(const std::filesystem::path& file, const Communicator& communicator) {
  return collectively(communicator, [&] {
    const std::string extension = extension_of(file);
    const MeshBytes bytes(file);
    if (extension != ".msh")
      return (extension == ".re2" ? parse_re2 : parse_nmsh)(bytes.text(), file.string(), communicator);
    Mesh whole = parse_msh(bytes.text(), file.string());
    return communicator.size() == 1 ? std::move(whole) : part_of(whole, communicator);
  });
}

}  // namespace ricci::fem
