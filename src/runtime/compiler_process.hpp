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

}  // namespace ricci::runtime
