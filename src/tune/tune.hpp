// The tuner. It stands outside the compiler, to which it only hands recipes.
#pragma once

#include "compile/compile.hpp"
#include "runtime/kernel_source.hpp"

namespace ricci::tune {

/// A kernel, and what the tuner needs of the layer above.
struct Subject {
  Kernel kernel;
  std::function<graph::Program(const runtime::Specialisation&)> elaborate;
  std::function<std::unique_ptr<runtime::Executable>(pipeline::Compilation)> load;
  std::function<Kernel(std::string text)> compile;
  std::function<std::vector<schedule::Recipe>(const passes::Kernel&, const Target&)> candidates =
      schedule::candidates;
};

/// See Kernel::tune.
TuneReport tune(const Subject& subject, Arguments arguments, Device device, const TuneOptions& options);

}  // namespace ricci::tune
