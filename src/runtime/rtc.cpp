#include "runtime/rtc.hpp"

#include <memory>

#include "runtime/cache.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {

void Rtc::find_in(const SharedLibrary& library, const std::string& prefix, const std::string& binary) {
  const auto find = [&](const std::string& rest, auto& function) {
    library.find((prefix + rest).c_str(), function);
  };
  find("GetErrorString", error_text);
  find("CreateProgram", create);
  find("DestroyProgram", destroy);
  find("CompileProgram", compile);
  find("GetProgramLogSize", log_size);
  find("GetProgramLog", log);
  find("Get" + binary + "Size", image_size);
  find("Get" + binary, image);
}

Binary Rtc::build(const std::string& source, const std::vector<std::string>& options,
                  const Target& target) const {
  const auto check = [&](Result result) {
    if (result != 0) fail("{} failed: {}", name, error_text(result));
  };
  Program program = nullptr;
  check(create(&program, source.c_str(), file, 0, nullptr, nullptr));
  const std::unique_ptr<Program, decltype(destroy)> owner(&program, destroy);
  const auto fetch = [&](auto get_size, auto get_bytes) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get_bytes(program, bytes.data()));
    return bytes;
  };

  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const Result result = compile(program, static_cast<int>(words.size()), words.data());
  std::string messages = fetch(log_size, log);
  std::erase(messages, '\0');
  if (result != 0)
    fail("{} did not build the kernel for {} ({}):\n{}", name, target.name(), error_text(result), messages);
  return {fetch(image_size, image), messages};
}

std::string CachedCompiler::image(const std::string& source, const Target& target) const {
  return Cache::from_environment().find_or_make(
      Cache::name_for(source, options_for(target), target.architecture, extension),
      [&] { return compile(source, target).image; });
}

std::string CachedCompiler::log(const std::string& source, const Target& target) const {
  const Cache cache = Cache::from_environment();
  const auto name = [&](const char* ending) {
    return Cache::name_for(source, options_for(target), target.architecture, ending);
  };
  return cache.find_or_make(name("log"), [&] {
    const Binary binary = compile(source, target);
    cache.find_or_make(name(extension), [&] { return binary.image; });
    return binary.log;
  });
}

}  // namespace ricci::runtime
