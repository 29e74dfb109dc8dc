#pragma once

#include <atomic>

#include "ricci/npy.hpp"
#include "runtime/system.hpp"
#include "support.hpp"

namespace ricci::test {

namespace fs = std::filesystem;
using Doubles = std::vector<double>;
using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs the command that lies beside the test program, in a new folder with a cold cache.
class CommandTest : public testing::Test {
 protected:
  CommandTest() {
    fs::current_path(folder_.path());
    write_file("scale.ric", "kernel scale<n>(const c: f64[n], in x: f64[n], out y: f64[n]) { y = c * x }\n");
  }
  ~CommandTest() override { fs::current_path(original_); }

  Outcome ricci(Words words, const Words& launcher = {}) {
    words.insert(words.begin(), program_);
    words.insert(words.begin(), launcher.begin(), launcher.end());
    const std::string log = "log" + std::to_string(runs_++);
    const int status = runtime::run_program(words, log + ".out", log + ".err");
    return {status, runtime::read_file(log + ".out"), runtime::read_file(log + ".err")};
  }

  static Doubles load(const fs::path& file) { return read_npy(file).to_vector<double>(); }

 private:
  fs::path program_ = fs::read_symlink("/proc/self/exe").parent_path() / "ricci";
  fs::path original_ = fs::current_path();
  runtime::TemporaryFolder folder_;
  ScopedVariable cache_{"RICCI_CACHE_DIR", "cache"};
  ScopedVariable target_{"RICCI_TARGET", "cpu"};
  std::atomic<int> runs_ = 0;
};

}  // namespace ricci::test
