// A GPU vendor's run-time compiler as a table of functions. hiprtc repeats NVRTC's signatures.
#pragma once

#include <string>
#include <vector>

#include "runtime/compiler_process.hpp"
#include "runtime/system.hpp"
#include "target/target.hpp"

namespace ricci::runtime {

struct Rtc {
  using Result = int;  ///< 0 for success
  using Program = void*;

  const char* name;
  const char* file;  ///< what messages call the source

  const char* (*error_text)(Result);
  Result (*create)(Program*, const char* source, const char* name, int header_count,
                   const char* const* headers, const char* const* header_names);
  Result (*destroy)(Program*);
  Result (*compile)(Program, int option_count, const char* const* options);
  Result (*log_size)(Program, std::size_t*);
  Result (*log)(Program, char*);
  Result (*image_size)(Program, std::size_t*);
  Result (*image)(Program, char*);

  /// Fills the table. The vendor's names begin with `prefix`, and have the word `binary` for an image.
  void find_in(const SharedLibrary& library, const std::string& prefix, const std::string& binary);
  Binary build(const std::string& source, const std::vector<std::string>& options,
               const Target& target) const;
};

/// A compiler behind the cache. It is called only for what the cache lacks.
struct CachedCompiler {
  std::vector<std::string> (*options_for)(const Target&);
  Binary (*compile)(const std::string& source, const Target&);
  const char* extension;

  std::string image(const std::string& source, const Target& target) const;
  /// A compilation for it also leaves the image in the cache.
  std::string log(const std::string& source, const Target& target) const;
};

}  // namespace ricci::runtime
