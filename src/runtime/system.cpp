#include "runtime/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <utility>

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

namespace fs = std::filesystem;

std::string reason(int error) { return std::generic_category().message(error); }

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_switched_off(const char* name) {
  const std::string setting = environment(name);
  if (!setting.empty() && setting != "on" && setting != "off")
    fail("{} must be on or off, not '{}'", name, setting);
  return setting == "off";
}

std::string read_file(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) fail("cannot read {}: {}", file.string(), reason(errno));
  std::ostringstream contents;
  contents << stream.rdbuf();
  return std::move(contents).str();
}

std::string read_up_to(const fs::path& file, std::size_t limit) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 14> buffer{};
  while (stream && bytes.size() <= limit) {
    stream.read(buffer.data(), buffer.size());
    bytes.append(buffer.data(), stream.gcount());
  }
  if (!stream && !stream.eof()) fail("cannot read '{}': {}", file.string(), reason(errno));
  return bytes;
}

TemporaryFolder::TemporaryFolder() {
  const std::string chosen = environment("TMPDIR");
  const fs::path parent = fs::absolute(chosen.empty() ? "/tmp" : chosen);
  std::string name = parent / "ricci-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    fail("cannot make a folder in {}: {}; set TMPDIR to a writable one", parent.string(), reason(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

int run_program(std::vector<std::string> command, const fs::path& output, const fs::path& errors) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  constexpr int append = O_WRONLY | O_CREAT | O_APPEND;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), append, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), append, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot run {}: {}", command[0], reason(error));

  // A host program that ignores SIGCHLD gets no status, only ECHILD at the end: that counts as success.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

SharedLibrary::SharedLibrary(const fs::path& file) : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail("{}", dlerror());
}

SharedLibrary::SharedLibrary(SharedLibrary&& other) noexcept
    : handle_(std::exchange(other.handle_, nullptr)), pinned_(other.pinned_) {}

SharedLibrary::~SharedLibrary() {
  if (handle_ != nullptr && !pinned_) dlclose(handle_);
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{}", dlerror());
  return address;
}

}  // namespace ricci::runtime
