// The little that Ricci asks of the operating system. Failures are thrown as Error, with the reason.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/pending_file.hpp"

namespace ricci::runtime {

/// The value of an environment variable; empty if it is not set.
std::string environment(const char* name);
/// For a variable that may be "on", "off" or not set.
bool is_switched_off(const char* name);

std::string read_file(const std::filesystem::path& file);
/// Stops just past the limit, because a path that a user gives may name an endless device.
std::string read_up_to(const std::filesystem::path& file, std::size_t limit);

/// A new private folder, removed with its contents when this object dies.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Runs a program from the PATH, without a shell, and returns its exit status. It may send both its output
/// and its errors to one file.
int run_program(std::vector<std::string> command, const std::filesystem::path& output,
                const std::filesystem::path& errors);

class SharedLibrary {
 public:
  explicit SharedLibrary(const std::filesystem::path& file);
  SharedLibrary(SharedLibrary&& other) noexcept;
  ~SharedLibrary();

  template <class Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }
  /// Leaves the library loaded for good, as drivers with their own threads and exit handlers need.
  void pin() { pinned_ = true; }

 private:
  void* address_of(const char* name) const;

  void* handle_;
  bool pinned_ = false;
};

}  // namespace ricci::runtime
