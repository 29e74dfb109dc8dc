#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace ricci {

/// A file that is written under a temporary name, and appears whole at publish() or not at all.
class PendingFile {
 public:
  /// What follows a file's name while it is pending, before some random characters.
  static constexpr std::string_view marker = ".pending-";
  enum class Access { Private, Ordinary };

  PendingFile(std::filesystem::path file, std::initializer_list<std::string_view> contents, Access access);
  PendingFile(PendingFile&& other) noexcept;
  ~PendingFile();

  void append(std::string_view bytes);
  void publish();

 private:
  std::filesystem::path file_;
  std::filesystem::path temporary_;
};

}  // namespace ricci
