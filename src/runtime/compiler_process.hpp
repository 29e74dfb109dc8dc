// A compiler that is a program of its own.
#pragma once

#include <string>
#include <vector>

namespace ricci::runtime {

struct Binary {
  std::string image;
  std::string log;  ///< of a GPU's compiler, it has each function's registers and spills
};

/// Adds the input and the output to `command`. The environment's `variable` can name another compiler.
Binary run_compiler(std::vector<std::string> command, const std::string& source, std::string_view variable);

/// Whether the program is there, and ends with status 0. What it prints is dropped.
bool succeeds(const std::vector<std::string>& command);

}  // namespace ricci::runtime
