// CUDA C++ to machine code, through NVRTC loaded at run time. None of this needs a GPU.
#pragma once

#include <string>

#include "target/target.hpp"

namespace ricci::runtime {

struct Cubin {
  std::string image;
  std::string log;  ///< has each function's registers and spills, from ptxas
};

bool has_nvrtc();
Cubin compile_cubin(const std::string& source, const Target& target);
/// Loads NVRTC only if the cache lacks the image.
std::string cached_cubin(const std::string& source, const Target& target);

/// The log of the same. A compilation for it also leaves the image in the cache.
std::string cached_log(const std::string& source, const Target& target);

/// What ptxas gave each thread of a function.
struct Resources {
  int registers = 0;
  int spill_bytes = 0;
  int stack_bytes = 0;
};
/// All 0 if the log does not name the function.
Resources resources_of(const std::string& function, std::string_view log);

}  // namespace ricci::runtime
