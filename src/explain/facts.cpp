#include "explain/facts.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cmath>

namespace ricci::analysis {
namespace {

std::string three_digits(double value) {
  return value < 999.5 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

std::vector<Fact> work_facts(const Cost& cost, std::optional<double> seconds,
                             const std::optional<Limits>& limits) {
  std::vector<Fact> facts{{"Bytes", quantity(cost.bytes, "B")},
                          {"Flops", quantity(cost.flops, "flop")},
                          {"Intensity", three_digits(cost.intensity()) + " flop/B"}};
  if (limits)
    facts.push_back({"Bound", quantity(cost.seconds(*limits), "s"),
                     cost.is_bound_by_memory(*limits) ? "set by memory" : "set by arithmetic"});
  if (limits && seconds > 0)
    facts.push_back(
        {"Time", quantity(*seconds, "s"),
         fmt::format("{:.0f}% of the bound's speed; {}, {}", 100 * cost.seconds(*limits) / *seconds,
                     quantity(cost.bytes / *seconds, "B/s"), quantity(cost.flops / *seconds, "flop/s"))});
  return facts;
}

void add_resources(std::vector<Fact>& facts, const Explanation::Resources& resources) {
  facts.push_back({"Registers", std::to_string(resources.registers), "for each thread"});
  facts.push_back(
      {"Spills", resources.spill_bytes == 0 ? "none" : quantity(resources.spill_bytes, "B"),
       resources.stack_bytes == 0 ? "" : quantity(resources.stack_bytes, "B") + " of stack for each thread"});
  facts.push_back(
      {"Occupancy", fmt::format("{:.0f}%", 100 * resources.occupancy),
       fmt::format(
           "{} on a multiprocessor, limited by {}",
           resources.resident_blocks == 1 ? "1 block" : fmt::format("{} blocks", resources.resident_blocks),
           resources.limiter)});
}

}  // namespace

std::string quantity(double value, std::string_view unit) {
  constexpr std::array prefixes{"n", "µ", "m", "", "k", "M", "G", "T", "P", "E"};
  constexpr int none = 3;
  if (value <= 0) return fmt::format("0 {}", unit);
  // What would round to 1000 takes the next prefix.
  const int step = std::clamp(static_cast<int>(std::floor(std::log10(value / 0.9995) / 3)), -none, 6);
  return fmt::format("{} {}{}", three_digits(value / std::pow(1000, step)), prefixes.at(none + step), unit);
}

std::string place_of(const Explanation& explanation) {
  return explanation.device.empty() ? explanation.target
                                    : fmt::format("{} ({})", explanation.device, explanation.target);
}

std::vector<Fact> circumstances(const Explanation& explanation) {
  std::vector<Fact> facts;
  std::vector<std::string> sizes, assumed;
  for (const auto& [name, value, is_assumed] : explanation.sizes) {
    sizes.push_back(fmt::format("{} = {}", name, value));
    if (is_assumed) assumed.push_back(name);
  }
  if (!sizes.empty())
    facts.push_back({"Sizes", fmt::to_string(fmt::join(sizes, ", ")),
                     assumed.empty() ? "" : fmt::format("{} assumed", fmt::join(assumed, ", "))});
  if (const auto& limits = explanation.limits)
    facts.push_back(
        {"Limits",
         quantity(limits->bytes_per_second, "B/s") + " and " + quantity(limits->flops_per_second, "flop/s"),
         explanation.device.empty() ? "nominal: published for the " + explanation.nominal_device
                                    : "measured"});
  facts.push_back({"Schedule", explanation.schedule_origin, explanation.schedule_detail});
  return facts;
}

std::vector<Fact> kernel_facts(const Explanation& explanation) {
  std::vector<Fact> facts = work_facts(explanation.cost, explanation.seconds, explanation.limits);
  if (explanation.temporary_bytes > 0)
    facts.front().remark = quantity(explanation.temporary_bytes, "B") + " in temporaries";
  return facts;
}

std::vector<Fact> launch_facts(const Explanation& explanation, const Explanation::Launch& launch) {
  const bool is_whole = explanation.launches.size() == 1 && !launch.runs_once;
  std::vector<Fact> facts =
      is_whole ? std::vector<Fact>{} : work_facts(launch.cost, launch.seconds, explanation.limits);
  if (launch.runs_once) facts.insert(facts.begin(), {"Runs", "once", "not in every call"});
  if (launch.is_library_call) return facts;
  const bool is_gpu = launch.threads > 0;
  facts.push_back(
      {"Blocks", std::to_string(launch.blocks),
       is_gpu ? fmt::format("of {} threads{}", launch.threads,
                            launch.persists ? "; the resident ones persist and do the work of all" : "")
              : ""});
  facts.push_back({is_gpu ? "Shared memory" : "Scratch", quantity(launch.local_bytes, "B"),
                   is_gpu ? "for each block" : "for each thread"});
  if (launch.resources) add_resources(facts, *launch.resources);
  if (!launch.recipe.empty()) facts.push_back({"Recipe", launch.recipe});
  return facts;
}

}  // namespace ricci::analysis
