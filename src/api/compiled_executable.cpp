#include "api/executables.hpp"
#include "runtime/overlap.hpp"
#include "sim/sim.hpp"
#include "support/fail.hpp"

namespace ricci::api {
namespace {

using namespace runtime;

class SimulatedCode final : public Code {
 public:
  explicit SimulatedCode(const pipeline::Compilation& compilation) : compilation_(compilation) {}

  void run(const Dispatch& dispatch, const Frame& frame, Queue& queue) const override {
    std::vector<sim::Allocation> allocations;
    const auto allow = [&](Region region) { allocations.push_back({region.begin, region.bytes}); };
    for (const Region& region : frame.workspace) allow(region);
    for (const View* array : frame.arrays)
      for_each_piece(*array, [&](const View& piece) { allow(region_of(piece)); });

    const Launch& launch = compilation_.plan.launches[dispatch.launch];
    const auto function = std::ranges::find(compilation_.functions, launch.function, &loops::Function::name);
    ensure(function != compilation_.functions.end(), "a launch names no function");
    // So few that even small tests make persistent blocks take several turns.
    constexpr i64 resident_blocks = 2;
    sim::run(*function, dispatch.operands.data(),
             launch.persists ? std::min(dispatch.blocks, resident_blocks) : dispatch.blocks, allocations,
             queue.backend().target().warp_lanes);
  }

 private:
  const pipeline::Compilation& compilation_;
};

class CompiledExecutable final : public Executable {
 public:
  explicit CompiledExecutable(pipeline::Compilation compilation) : compilation_(std::move(compilation)) {}

  const Plan& plan() const override { return compilation_.plan; }
  std::vector<graph::Bytes> evaluate_tables(std::span<const void* const> parameters) const override {
    return compilation_.evaluate_tables(parameters);
  }

 private:
  std::unique_ptr<Code> load(Backend& backend) const override {
    if (backend.target().kind == Target::Kind::Sim) return std::make_unique<SimulatedCode>(compilation_);
    return backend.load(plan());
  }

  pipeline::Compilation compilation_;
};

}  // namespace

std::unique_ptr<Executable> compiled_executable(pipeline::Compilation compilation) {
  return std::make_unique<CompiledExecutable>(std::move(compilation));
}

}  // namespace ricci::api
