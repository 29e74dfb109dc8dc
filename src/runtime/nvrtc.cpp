#include "runtime/nvrtc.hpp"

#include <charconv>

#include "runtime/toolkit.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

SharedLibrary open_library() {
  if (auto library = cuda_toolkit.open("libnvrtc", "libnvrtc-builtins")) return std::move(*library);
  fail("a CUDA kernel that is not in the cache needs libnvrtc.so: install it, or set CUDA_HOME");
}

const Rtc& nvrtc() {
  static const Rtc functions = [] {
    Rtc found{"NVRTC", "kernel.cu"};
    found.find_in(open_library(), "nvrtc", "CUBIN");
    return found;
  }();
  return functions;
}

std::vector<std::string> options_for(const Target& target) {
  return {"--gpu-architecture=" + target.architecture, "--fmad=false", "--std=c++17", "--ptxas-options=-v"};
}

constexpr CachedCompiler cached_nvrtc{options_for, compile_cubin, "cubin"};

int number_before(std::string_view text, std::string_view words) {
  const std::size_t end = text.find(words);
  int number = 0;
  if (end != text.npos)
    std::from_chars(text.data() + text.rfind(' ', end - 1) + 1, text.data() + end, number);
  return number;
}

}  // namespace

bool has_nvrtc() try {
  nvrtc();
  return true;
} catch (const Error&) {
  return false;
}

Binary compile_cubin(const std::string& source, const Target& target) {
  return nvrtc().build(source, options_for(target), target);
}

std::string cached_cubin(const std::string& source, const Target& target) {
  return cached_nvrtc.image(source, target);
}

std::string cached_log(const std::string& source, const Target& target) {
  return cached_nvrtc.log(source, target);
}

Resources resources_of(const std::string& function, std::string_view log) {
  log.remove_prefix(std::min(log.find("Function properties for " + function + "\n"), log.size()));
  return {number_before(log, " registers"), number_before(log, " bytes spill stores"),
          number_before(log, " bytes stack frame")};
}

}  // namespace ricci::runtime
