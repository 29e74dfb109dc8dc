#include "runtime/nvrtc.hpp"

#include <charconv>
#include <memory>

#include "runtime/cache.hpp"
#include "runtime/cuda_toolkit.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

struct Nvrtc {
  using Result = int;  ///< 0 for success
  using Program = void*;

  const char* (*error_text)(Result);
  Result (*create)(Program*, const char* source, const char* name, int header_count,
                   const char* const* headers, const char* const* header_names);
  Result (*destroy)(Program*);
  Result (*compile)(Program, int option_count, const char* const* options);
  Result (*log_size)(Program, std::size_t*);
  Result (*log)(Program, char*);
  Result (*image_size)(Program, std::size_t*);
  Result (*image)(Program, char*);

  void check(Result result) const {
    if (result != 0) fail("NVRTC failed: {}", error_text(result));
  }
};

SharedLibrary open_library() {
  if (auto library = open_toolkit_library("libnvrtc", "libnvrtc-builtins")) return std::move(*library);
  fail("a CUDA kernel that is not in the cache needs libnvrtc.so: install it, or set CUDA_HOME");
}

const Nvrtc& nvrtc() {
  static const Nvrtc functions = [] {
    const SharedLibrary library = open_library();
    Nvrtc found{};
    library.find("nvrtcGetErrorString", found.error_text);
    library.find("nvrtcCreateProgram", found.create);
    library.find("nvrtcDestroyProgram", found.destroy);
    library.find("nvrtcCompileProgram", found.compile);
    library.find("nvrtcGetProgramLogSize", found.log_size);
    library.find("nvrtcGetProgramLog", found.log);
    library.find("nvrtcGetCUBINSize", found.image_size);
    library.find("nvrtcGetCUBIN", found.image);
    return found;
  }();
  return functions;
}

std::vector<std::string> options_for(const Target& target) {
  return {"--gpu-architecture=" + target.architecture, "--fmad=false", "--std=c++17", "--ptxas-options=-v"};
}

std::string cache_name(const std::string& source, const Target& target, std::string_view extension) {
  return Cache::name_for(source, options_for(target), target.architecture, extension);
}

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

Cubin compile_cubin(const std::string& source, const Target& target) {
  const Nvrtc& api = nvrtc();
  Nvrtc::Program program = nullptr;
  api.check(api.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<Nvrtc::Program, decltype(api.destroy)> owner(&program, api.destroy);
  const auto fetch = [&](auto get_size, auto get_bytes) {
    std::size_t size = 0;
    api.check(get_size(program, &size));
    std::string bytes(size, '\0');
    api.check(get_bytes(program, bytes.data()));
    return bytes;
  };

  const std::vector<std::string> options = options_for(target);
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const Nvrtc::Result result = api.compile(program, static_cast<int>(words.size()), words.data());
  std::string log = fetch(api.log_size, api.log);
  std::erase(log, '\0');
  if (result != 0)
    fail("NVRTC did not build the kernel for {} ({}):\n{}", target.name(), api.error_text(result), log);
  return {fetch(api.image_size, api.image), log};
}

std::string cached_cubin(const std::string& source, const Target& target) {
  return Cache::from_environment().find_or_make(cache_name(source, target, "cubin"),
                                                [&] { return compile_cubin(source, target).image; });
}

std::string cached_log(const std::string& source, const Target& target) {
  const Cache cache = Cache::from_environment();
  return cache.find_or_make(cache_name(source, target, "log"), [&] {
    const Cubin cubin = compile_cubin(source, target);
    cache.find_or_make(cache_name(source, target, "cubin"), [&] { return cubin.image; });
    return cubin.log;
  });
}

Resources resources_of(const std::string& function, std::string_view log) {
  log.remove_prefix(std::min(log.find("Function properties for " + function + "\n"), log.size()));
  return {number_before(log, " registers"), number_before(log, " bytes spill stores"),
          number_before(log, " bytes stack frame")};
}

}  // namespace ricci::runtime
