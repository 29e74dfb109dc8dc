#include "aot/library.hpp"
#include "aot/settings.hpp"
#include "api/options.hpp"
#include "cli/invocation.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"
#include "support/lists.hpp"

namespace ricci::cli {
namespace {

namespace fs = std::filesystem;

struct Order {
  std::vector<std::string> words, kernels, one_based, targets;
  std::string name, folder = ".", dependencies;
};

std::vector<Kernel> chosen_kernels(const std::vector<std::string>& files,
                                   const std::vector<std::string>& names, std::vector<fs::path>& inputs) {
  std::vector<Kernel> kernels;
  for (const std::string& file : files) {
    const Module module = load_module(file);
    inputs = joined(std::move(inputs), api::files_of(module));
    for (const Kernel& kernel : module.kernels())
      if (names.empty() || has(names, kernel.name())) kernels.push_back(kernel);
  }
  for (const std::string& name : names)
    if (std::ranges::count(kernels, name, &Kernel::name) == 0)
      fail("the files have no kernel named '{}'", name);
  if (kernels.empty()) fail("there is no kernel to build: name a .ric file that has one");
  return kernels;
}

/// As Make, Ninja and CMake read a path in a rule.
std::string escaped(const fs::path& path) {
  std::string text;
  for (const char c : path.string()) {
    if (c == ' ' || c == '#') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

std::string make_rules(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::string rule = escaped(output) + ":", spare;
  for (const fs::path& input : joined({}, inputs)) {
    rule += " " + escaped(absolute(input));
    // So that Make goes on when an import has been removed.
    spare += escaped(absolute(input)) + ":\n";
  }
  return rule + "\n" + spare;
}

void build(const Order& order) {
  std::vector<std::string> files;
  aot::Settings settings{.one_based = order.one_based};
  for (const std::string& word : order.words)
    if (aot::Setting::is_one(word))
      settings.values.emplace_back(word);
    else
      files.push_back(word);

  aot::Library library(order.name, order.targets.empty() ? std::vector<std::string>{"cpu"} : order.targets);
  std::vector<fs::path> inputs;
  const std::vector<Kernel> kernels = chosen_kernels(files, order.kernels, inputs);
  settings.require_used(kernels);
  for (const Kernel& kernel : kernels) library.add(kernel, settings.specialise(kernel, inputs));
  const std::string code = object_code(library);

  std::error_code error;
  fs::create_directories(order.folder, error);
  if (error) fail("cannot make the folder {}: {}", order.folder, error.message());
  const auto output = [&](const char* suffix) {
    return (fs::path(order.folder) / (order.name + suffix)).lexically_normal();
  };
  std::vector<PendingFile> pending;
  const auto write = [&](const fs::path& file, std::string_view contents) {
    pending.push_back({file, {contents}, PendingFile::Access::Ordinary});
  };
  write(output("_code.o"), code);
  write(output(".h"), c_header(library));
  write(output(".f90"), fortran_module(library));
  if (!order.dependencies.empty()) write(order.dependencies, make_rules(output("_code.o"), inputs));
  for (PendingFile& file : pending) file.publish();
}

}  // namespace

Command build_command() {
  const auto order = std::make_shared<Order>();
  return {
      "build",
      "Compile kernels ahead of time, with a C header and a Fortran module; needs no GPU",
      {{"WORDS", ".ric files or standard ones, and settings such as n=4..8, D=D.npy or h1=number,array",
        &order->words, true},
       {"--name", "Of the library: it writes NAME_code.o, NAME.h and NAME.f90", &order->name, true},
       {"--out", "The folder for them; by default the working one", &order->folder},
       {"--kernel", "A kernel to build; by default all", &order->kernels},
       {"--target", "Such as cpu (the default), cpu:avx2, cuda:sm_90 or hip:gfx90a", &order->targets},
       {"--one-based", "An index array that counts from 1", &order->one_based},
       {"--depfile", "Where to write a Make rule that names every file that was read", &order->dependencies}},
      [=] { build(*order); }};
}

}  // namespace ricci::cli
