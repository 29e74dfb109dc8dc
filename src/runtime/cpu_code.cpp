#include "runtime/cpu_code.hpp"

#include <omp.h>

#include "runtime/cache.hpp"
#include "runtime/compiler_process.hpp"
#include "runtime/system.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

std::string compile(const std::string& source, std::vector<std::string> command) {
  command.insert(command.begin(), cpu_compiler());
  return run_compiler(command, source, "RICCI_CXX").image;
}

SharedLibrary open_library(const Cache& cache, const std::string& name,
                           const std::function<std::string()>& make) {
  std::optional<std::string> binary = cache.find(name);
  try {
    if (!binary) cache.store(name, binary.emplace(supplied(name, make)));
    // Profilers and debuggers find the symbols in a file that stays.
    return SharedLibrary(cache.folder() / name);
  } catch (const Error&) {
    if (!binary) throw;
  }
  // The cache is read-only, full, just trimmed, or on a file system that forbids execution.
  const TemporaryFolder folder;
  PendingFile(folder.path() / name, {*binary}, PendingFile::Access::Private).publish();
  return SharedLibrary(folder.path() / name);
}

class CpuCode final : public Code {
 public:
  CpuCode(SharedLibrary library, const Plan& plan) : library_(std::move(library)) {
    for (const Launch& launch : plan.launches)
      library_->find(launch.function.c_str(), functions_.emplace_back());
  }
  explicit CpuCode(std::span<const CpuFunction> functions) : functions_(functions.begin(), functions.end()) {}

  void run(const Dispatch& dispatch, const Frame& /*frame*/, Queue& /*queue*/) const override {
    if (dispatch.workers == 1) return run_share(dispatch, 0, 1);
#pragma omp parallel num_threads(dispatch.workers)
    run_share(dispatch, omp_get_thread_num(), omp_get_num_threads());
  }

 private:
  void run_share(const Dispatch& dispatch, i64 worker, i64 workers) const {
    const auto start = [&](i64 k) {
      return dispatch.blocks / workers * k + std::min(k, dispatch.blocks % workers);
    };
    functions_[dispatch.launch](dispatch.operands.data(), start(worker), start(worker + 1),
                                static_cast<char*>(dispatch.scratch) + worker * dispatch.scratch_stride);
  }

  std::optional<SharedLibrary> library_;
  std::vector<CpuFunction> functions_;
};

}  // namespace

std::unique_ptr<Code> linked_cpu_code(std::span<const CpuFunction> functions) {
  return std::make_unique<CpuCode>(functions);
}

std::string cpu_compiler() {
  const std::string chosen = environment("RICCI_CXX");
  return chosen.empty() ? "c++" : chosen;
}

// The nodes of a cluster share a cache, so the options name an architecture and never "native".
std::vector<std::string> cpu_compiler_options(const Target& target) {
  std::vector<std::string> options{"-std=c++17",
                                   "-O2",
                                   "-fPIC",
                                   "-shared",
                                   "-ffp-contract=off",
                                   "-fno-math-errno",
                                   "-fno-trapping-math",
                                   "-fwrapv",
                                   "-fno-strict-aliasing",
                                   "-Wno-psabi",
                                   "-fno-exceptions",
                                   "-fno-rtti"};
  if (target.architecture == "avx512") options.emplace_back("-march=x86-64-v4");
  if (target.architecture == "avx2") options.emplace_back("-march=x86-64-v3");
  return options;
}

std::unique_ptr<Code> load_cpu_code(const Plan& plan, const Target& target) {
  const std::vector<std::string> options = cpu_compiler_options(target);
  const std::string name = Cache::name_for(plan.source, options, target.architecture, "so");
  const auto make = [&] { return compile(plan.source, options); };
  return std::make_unique<CpuCode>(open_library(Cache::from_environment(), name, make), plan);
}

}  // namespace ricci::runtime
