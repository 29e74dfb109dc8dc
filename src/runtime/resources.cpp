#include "runtime/resources.hpp"

#include "runtime/hip_compiler.hpp"
#include "runtime/nvrtc.hpp"

namespace ricci::runtime {

std::string ResourceReport::missing_compiler(const Target& target) {
  if (target.kind == Target::Kind::Cuda) return has_nvrtc() ? "" : "libnvrtc.so";
  return has_hiprtc() || !amdgpu_clang().empty() ? "" : "libhiprtc.so or clang 17 or later";
}

ResourceReport::ResourceReport(const std::string& source, const Target& target)
    : log_((target.kind == Target::Kind::Cuda ? cached_log : cached_remarks)(source, target)),
      read_(target.kind == Target::Kind::Cuda ? resources_of : resources_in_remarks) {}

}  // namespace ricci::runtime
