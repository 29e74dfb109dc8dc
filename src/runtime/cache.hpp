// Compiled kernels on disk. An entry is a plain file that appears atomically and ends in its checksum, so
// any number of processes may share a folder without locks.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/scalar.hpp"

namespace ricci::runtime {

/// Finds code elsewhere, or else makes it.
class Supplier {
 public:
  virtual std::string supply(const std::string& name, const std::function<std::string()>& make) = 0;

 protected:
  ~Supplier() = default;
};

/// The one that this thread asks for what the cache lacks; usually null.
Supplier*& supplier();
std::string supplied(const std::string& name, const std::function<std::string()>& make);

class Cache {
 public:
  struct Entry {
    std::filesystem::path file;
    i64 bytes = 0;
    std::filesystem::file_time_type used;
  };

  Cache(std::filesystem::path folder, i64 limit_bytes);
  /// Follows RICCI_CACHE_DIR and RICCI_CACHE_MIB. With no home folder either, the cache holds nothing.
  static Cache from_environment();

  /// The file name for what this version of Ricci makes of a source with these compiler options.
  static std::string name_for(std::string_view source, std::span<const std::string> options,
                              std::string_view architecture, std::string_view extension);

  const std::filesystem::path& folder() const { return folder_; }
  i64 limit_bytes() const { return limit_bytes_; }

  /// Nothing if the entry is missing, damaged, or another user's.
  std::optional<std::string> find(const std::string& name) const;
  /// Throws an Error that says why, if the folder cannot take it.
  void store(const std::string& name, std::string_view contents) const;
  /// Finds the entry, or else makes it and stores it if the folder allows.
  std::string find_or_make(const std::string& name, const std::function<std::string()>& make) const;
  /// Throws what store() would about the folder.
  void require_writable() const;

  /// The most recently used first.
  std::vector<Entry> entries() const;
  /// Removes Ricci's own files and no others, and returns their number.
  int clear() const;

 private:
  void create_folder() const;
  void trim() const;

  std::filesystem::path folder_;
  i64 limit_bytes_;
};

}  // namespace ricci::runtime
