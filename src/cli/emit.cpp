#include "cli/invocation.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

Stage stage_named(const std::string& name) {
  if (name == "source") return Stage::Source;
  if (name == "schedule") return Stage::Schedule;
  if (name == "graph") return Stage::Graph;
  fail("unknown stage '{}': use source, schedule or graph", name);
}

void emit(Invocation& invocation, Stage stage) {
  const Kernel kernel = invocation.kernel();
  fmt::print("{}", kernel.emit(invocation.read_arguments(kernel, Device::host()),
                               invocation.named_or_best_target(), stage));
}

}  // namespace

Command emit_command() {
  const auto invocation = std::make_shared<Invocation>();
  const auto stage = std::make_shared<std::string>("source");
  std::vector<Option> options = invocation->options();
  options.push_back({"--stage", "source (the default), schedule or graph", stage.get()});
  return {"emit", "Print the code generated for a kernel; needs no GPU", options,
          [=] { emit(*invocation, stage_named(*stage)); }};
}

}  // namespace ricci::cli
