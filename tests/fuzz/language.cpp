// Parses and checks any text. Only an Error may come of it.
#include <algorithm>

#include "frontend/frontend.hpp"
#include "frontend/unit.hpp"
#include "ricci/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  using namespace ricci::frontend;
  const std::string text(data, size);
  // Random text must not go opening this machine's files.
  if (std::ranges::none_of(Unit("input", text).file.imports, &Import::is_path)) Module::parse(text).check();
  return 0;
} catch (const ricci::Error&) {
  return 0;
}
