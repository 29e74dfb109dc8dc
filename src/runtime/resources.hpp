// What a GPU vendor's compiler gives the functions of a source. None of this needs a GPU.
#pragma once

#include <string>

#include "target/target.hpp"

namespace ricci::runtime {

/// All but the last are for each thread.
struct Resources {
  int registers = 0;  ///< on AMD's GPUs, the vector registers and the accumulators together
  int spill_bytes = 0;
  int stack_bytes = 0;
  /// AMD's LDS, besides the Launch::local_bytes that a block is given when it starts.
  int fixed_local_bytes = 0;
};

class ResourceReport {
 public:
  static bool exists_for(const Target& target) {
    return target.kind == Target::Kind::Cuda || target.kind == Target::Kind::Hip;
  }
  /// What this machine lacks to make the report, such as "libnvrtc.so". Empty if it lacks nothing.
  static std::string missing_compiler(const Target& target);

  /// Compiles the source, unless the cache has its report.
  ResourceReport(const std::string& source, const Target& target);

  /// All 0 if there is no such function.
  Resources of(const std::string& function) const { return read_(function, log_); }

 private:
  std::string log_;
  Resources (*read_)(const std::string& function, std::string_view log);
};

}  // namespace ricci::runtime
