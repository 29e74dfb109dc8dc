#include "support/pending_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>

#include "support/fail.hpp"

namespace ricci {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& file, int error) {
  fail("cannot write {}: {}", file.string(), std::generic_category().message(error));
}

/// Returns 0, or else the error's number.
int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes.remove_prefix(written);
    else if (errno != EINTR)
      return errno;
  }
  return 0;
}

int write_and_close(int descriptor, std::initializer_list<std::string_view> contents) {
  int error = 0;
  for (const std::string_view part : contents)
    if (error == 0) error = write_all(descriptor, part);
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

}  // namespace

PendingFile::PendingFile(fs::path file, std::initializer_list<std::string_view> contents, Access access)
    : file_(std::move(file)) {
  // Process numbers repeat between the nodes that share a file system, so the name is random.
  std::random_device random;
  temporary_ = fmt::format("{}{}{:08x}{:08x}", file_.string(), marker, random(), random());
  const mode_t mode = access == Access::Private ? 0600 : 0666;
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) refuse(file_, errno);
  if (const int error = write_and_close(descriptor, contents); error != 0) {
    unlink(temporary_.c_str());
    refuse(file_, error);
  }
}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : file_(std::move(other.file_)), temporary_(std::exchange(other.temporary_, {})) {}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::append(std::string_view bytes) {
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (const int error = descriptor < 0 ? errno : write_and_close(descriptor, {bytes}); error != 0)
    refuse(file_, error);
}

void PendingFile::publish() {
  if (std::rename(temporary_.c_str(), file_.c_str()) != 0) refuse(file_, errno);
  temporary_.clear();
}

}  // namespace ricci
