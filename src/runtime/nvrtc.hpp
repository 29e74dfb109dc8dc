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

}  // namespace ricci::runtime
