#include "explain/stopwatch.hpp"

#include "api/executables.hpp"
#include "api/options.hpp"
#include "support/fail.hpp"
#include "tune/trial.hpp"

namespace ricci::analysis {
namespace {

/// The median for each of the plan's launches.
tune::Seconds time_launches(tune::Trial& trial, const tune::Problem& problem, runtime::PreparedCall& call,
                            std::size_t launches) {
  constexpr int rounds = 5;
  const std::vector<int> repeats(launches, problem.device().is_host() ? 1 : 4);
  std::vector<std::vector<double>> samples(launches);
  for (int round = 0; round < rounds; ++round)
    for (std::size_t launch = 0; const double seconds : trial.time(problem, call, repeats))
      samples[launch++].push_back(seconds);
  tune::Seconds medians(launches);
  std::ranges::transform(samples, medians.begin(), timing::median);
  return medians;
}

}  // namespace

void time_kernel(const Kernel& kernel, const runtime::Request& request,
                 const pipeline::Compilation& compilation, std::span<const i64> sizes,
                 const timing::Harness& harness, Explanation& explanation) {
  const Device device = harness.device();
  const tune::Sizes all_sizes(sizes.begin(), sizes.end());
  if (tune::bytes_of_arrays(request, all_sizes) > static_cast<double>(device.memory_bytes()) / 2)
    fail("its arrays would fill over half of the device's memory");
  const tune::Problem problem(request, api::subject_of(kernel).elaborate(request.specialisation()), all_sizes,
                              device);
  tune::Trial trial(*request.signature, api::compiled_executable(compilation));
  const auto call = problem.prepare(trial);
  problem.run(*call);
  explanation.seconds = harness.seconds([&] { call->run(problem.arguments()); });

  const tune::Seconds seconds = explanation.launches.size() == 1
                                    ? tune::Seconds{*explanation.seconds}
                                    : time_launches(trial, problem, *call, compilation.plan.launches.size());
  for (std::size_t number = 0; Explanation::Launch & launch : explanation.launches) {
    if (launch.is_library_call) continue;
    if (!launch.runs_once) launch.seconds = seconds[number];
    ++number;
  }
}

}  // namespace ricci::analysis
