#include "cli/invocation.hpp"
#include "runtime/binding.hpp"
#include "runtime/npy.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

namespace fs = std::filesystem;

/// Every file is complete before the first appears.
void write_outputs(const std::vector<Argument>& outputs, const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());

  const auto file_of = [&](const Argument& output) { return folder / fmt::format("{}.npy", output.name); };
  std::vector<PendingFile> files;
  for (const Argument& output : outputs) {
    if (fs::is_directory(file_of(output), error))
      fail("cannot write {}: it is a folder", file_of(output).string());
    files.push_back(runtime::stage_npy(file_of(output), std::get<View>(output.value)));
  }
  for (PendingFile& file : files) file.publish();
  for (const Argument& output : outputs) fmt::print("{}\n", file_of(output).string());
}

void run(Invocation& invocation, const fs::path& folder, bool checks_nan) {
  const Kernel kernel = invocation.kernel();
  const Device device = open_target(invocation.target());
  const std::vector<Argument> arguments = invocation.read_arguments(kernel, device);
  const Results results =
      checks_nan ? check_nan(kernel, arguments, device.stream()) : kernel(arguments, device.stream());
  device.wait();

  const runtime::Signature& signature = kernel.binding().signature();
  std::vector<Argument> outputs;
  for (const Argument& argument : arguments)
    if (std::holds_alternative<View>(argument.value) &&
        signature.parameters[parameter_named(signature, argument.name)].is_written())
      outputs.push_back(argument);
  for (const auto& [name, array] : results) outputs.emplace_back(name, array);
  write_outputs(outputs, folder);
}

}  // namespace

Command run_command() {
  const auto invocation = std::make_shared<Invocation>();
  const auto folder = std::make_shared<std::string>();
  const auto checks_nan = std::make_shared<bool>();
  std::vector<Option> options = invocation->options();
  options.push_back({"--out", "The folder for NAME.npy of each output", folder.get(), true});
  options.push_back(
      {"--check-nan", "If an output holds a NaN, fail and show where it began", checks_nan.get()});
  return {"run", "Run a kernel on .npy files", options, [=] { run(*invocation, *folder, *checks_nan); }};
}

}  // namespace ricci::cli
