#include <fmt/core.h>

#include "cli/invocation.hpp"

namespace ricci::cli {

Command check_command() {
  const auto file = std::make_shared<std::string>();
  const auto check = [=] {
    const Module module = load_module(*file);
    for (const std::string& warning : module.check()) fmt::print(stderr, "{}\n", warning);
    const std::size_t count = module.kernels().size();
    fmt::print("{}: no errors in {} kernel{}\n", *file, count, count == 1 ? "" : "s");
  };
  return {"check", "Find the errors in a .ric file", {{"FILE", "A .ric file", file.get(), true}}, check};
}

}  // namespace ricci::cli
