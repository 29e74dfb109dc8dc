#include "runtime/compiler_process.hpp"

#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {

Binary run_compiler(std::vector<std::string> command, const std::string& source, std::string_view variable) {
  constexpr std::size_t longest_log = 4000;
  const TemporaryFolder folder;
  const auto input = folder.path() / "kernel.cpp", output = folder.path() / "kernel.so",
             log = folder.path() / "log";
  PendingFile(input, {source}, PendingFile::Access::Private).publish();
  command.insert(command.end(), {input, "-o", output});

  int status = 0;
  try {
    status = run_program(command, log, log);
  } catch (const Error& error) {
    fail("{}; a kernel that is not in the cache needs a C++ compiler, which {} can name", error.what(),
         variable);
  }
  if (status != 0 || !exists(output))
    fail("{} did not build the kernel (exit status {}):\n{}", command[0], status,
         read_file(log).substr(0, longest_log));
  return {read_file(output), read_file(log)};
}

bool succeeds(const std::vector<std::string>& command) try {
  return run_program(command, "/dev/null", "/dev/null") == 0;
} catch (const Error&) {
  return false;
}

}  // namespace ricci::runtime
