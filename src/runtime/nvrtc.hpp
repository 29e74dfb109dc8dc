// CUDA C++ to machine code, through NVRTC loaded at run time. None of this needs a GPU.
#pragma once

#include "runtime/resources.hpp"
#include "runtime/rtc.hpp"

namespace ricci::runtime {

bool has_nvrtc();
Binary compile_cubin(const std::string& source, const Target& target);
/// Loads NVRTC only if the cache lacks the image.
std::string cached_cubin(const std::string& source, const Target& target);

/// The log of the same. A compilation for it also leaves the image in the cache.
std::string cached_log(const std::string& source, const Target& target);

/// All 0 if the log does not name the function.
Resources resources_of(const std::string& function, std::string_view log);

}  // namespace ricci::runtime
