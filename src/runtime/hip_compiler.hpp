// HIP C++ to machine code, through hiprtc loaded at run time. None of this needs a GPU.
#pragma once

#include "runtime/resources.hpp"
#include "runtime/rtc.hpp"

namespace ricci::runtime {

bool has_hiprtc();
Binary compile_code_object(const std::string& source, const Target& target);
/// Loads hiprtc only if the cache lacks the image.
std::string cached_code_object(const std::string& source, const Target& target);

/// The clang that stands in for hiprtc where only a report is wanted: RICCI_CLANG, or else the newest on the
/// PATH. Empty if there is none.
std::string amdgpu_clang();

/// What the AMDGPU back end says of each function, from hiprtc or else from clang.
std::string cached_remarks(const std::string& source, const Target& target);
Resources resources_in_remarks(const std::string& function, std::string_view remarks);

}  // namespace ricci::runtime
