// A subcommand of `ricci`, described as data so that only main.cpp pays to compile the parser.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ricci/device.hpp"

namespace ricci::cli {

struct Option {
  std::string name;  ///< "--kernel", or "FILE" for a positional one
  std::string help;
  /// Where the value goes, which `run` keeps alive. A bool is a flag; a vector may be repeated.
  std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*, bool*, int*, double*,
               std::vector<int>*>
      value;
  bool required = false;
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Option> options;
  /// Prints results to standard output, and throws an Error on bad input.
  std::function<void()> run;
  /// If one of these is named, it runs instead.
  std::vector<Command> subcommands;
  /// Whether the ranks that mpirun starts run it together. Only the first then reports an error.
  bool is_collective = false;
};

inline Option target_option(std::string* target) {
  return {"--target", "cpu, cuda, hip, sim or reference, with an optional architecture as in cuda:sm_90",
          target};
}

/// The best device, unless --target named one.
inline Device open_target(const std::string& target) {
  return target.empty() ? Device::best() : Device(target);
}

Command run_command();
Command einsum_command();
Command check_command();
Command emit_command();
Command build_command();
Command explain_command();
Command tune_command();
Command tuning_command();
Command mesh_command();
Command solve_command();
Command radiation_command();
Command bench_command();
Command demo_command();
Command devices_command();
Command cache_command();

}  // namespace ricci::cli
