#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/command.hpp"
#include "ricci/communicator.hpp"
#include "ricci/error.hpp"
#include "ricci/version.hpp"

namespace ricci::cli {
namespace {

enum ExitStatus { success = 0, bad_input = 1, bad_usage = 2, internal_error = 70 };

std::vector<Command> all_commands() {
  return {run_command(),       einsum_command(), check_command(),  emit_command(),    build_command(),
          explain_command(),   tune_command(),   tuning_command(), mesh_command(),    solve_command(),
          radiation_command(), bench_command(),  demo_command(),   devices_command(), cache_command()};
}

void add_option(CLI::App& parser, const Option& option) {
  const auto add = [&]<class T>(T* value) {
    if constexpr (std::is_same_v<T, bool>)
      return parser.add_flag(option.name, *value, option.help);
    else if constexpr (std::is_same_v<T, std::optional<std::string>>)
      // CLI11 would take an empty word for no value at all.
      return parser.add_option_function<std::string>(
          option.name, [value](const std::string& word) { *value = word; }, option.help);
    else
      return parser.add_option(option.name, *value, option.help);
  };
  CLI::Option* added = std::visit(add, option.value)->required(option.required);
  // A repeatable option takes one word each time, and leaves the next to the positional ones.
  if (option.name.starts_with('-')) added->allow_extra_args(false);
}

void add_commands(CLI::App& parent, const std::vector<Command>& commands) {
  parent.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App& parser = *parent.add_subcommand(command.name, command.help);
    for (const Option& option : command.options) add_option(parser, option);
    add_commands(parser, command.subcommands);
  }
}

/// The innermost command that was named, or null.
const Command* chosen_command(const CLI::App& parent, const std::vector<Command>& commands) {
  for (const Command& command : commands) {
    if (!parent.got_subcommand(command.name)) continue;
    const Command* inner = chosen_command(*parent.get_subcommand(command.name), command.subcommands);
    return inner != nullptr ? inner : &command;
  }
  return nullptr;
}

ExitStatus run(int count, char** words, Communicator& ranks) {
  CLI::App parser("A compiler for the small-tensor kernels of high-order simulation codes", "ricci");
  parser.set_version_flag("--version", fmt::format("ricci {}", version()));
  const std::vector<Command> commands = all_commands();
  add_commands(parser, commands);
  for (const Command& command : commands)
    if (command.is_collective && count > 1 && command.name == words[1]) ranks = Communicator::world();
  try {
    parser.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return (ranks.rank() == 0 ? parser.exit(error) : error.get_exit_code()) == 0 ? success : bad_usage;
  }
  const Command* command = chosen_command(parser, commands);
  if (command == nullptr) {
    fmt::print(stderr, "{}", parser.help());
    return bad_usage;
  }
  ranks.together(command->run);
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  return success;
}

}  // namespace
}  // namespace ricci::cli

int main(int count, char** words) {
  using namespace ricci::cli;
  // A write past `ulimit -f` then fails and is cleaned up, where the signal would leave part of a file.
  std::signal(SIGXFSZ, SIG_IGN);
  ricci::Communicator ranks;
  try {
    return run(count, words, ranks);
  } catch (const std::bad_alloc&) {
    std::fputs("ricci: out of memory\n", stderr);
    return bad_input;
  } catch (const std::exception& error) {
    // Editors expect a diagnostic to begin with its file's name.
    const bool is_diagnostic = std::string_view(error.what()).find(": error: ") != std::string_view::npos;
    if (ranks.rank() == 0) std::fprintf(stderr, "%s%s\n", is_diagnostic ? "" : "ricci: ", error.what());
    return dynamic_cast<const std::logic_error*>(&error) != nullptr ? internal_error : bad_input;
  }
}
