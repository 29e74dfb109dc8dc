#include "cli/tune_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace ricci::cli {
namespace {

using Json = nlohmann::ordered_json;
using Candidate = TuneReport::Candidate;
using Outcome = Candidate::Outcome;

constexpr std::array outcome_names{"untried", "timed", "duplicate", "too large", "spills", "wrong", "failed"};

std::string name_of(Outcome outcome) { return outcome_names.at(static_cast<std::size_t>(outcome)); }

std::string count_outcomes(const std::vector<Candidate>& candidates) {
  std::vector<std::string> counts;
  for (std::size_t outcome = 0; outcome < outcome_names.size(); ++outcome)
    if (const auto count = std::ranges::count(candidates, static_cast<Outcome>(outcome), &Candidate::outcome))
      counts.push_back(fmt::format("{} {}", count, outcome_names.at(outcome)));
  return fmt::format("{}", fmt::join(counts, ", "));
}

Json json_of(const Candidate& candidate) {
  Json json{{"recipe", candidate.recipe}, {"outcome", name_of(candidate.outcome)}};
  if (candidate.outcome == Outcome::Timed) json["seconds"] = candidate.seconds;
  if (!candidate.detail.empty()) json["detail"] = candidate.detail;
  if (candidate.registers > 0)
    json.update({{"registers", candidate.registers}, {"spill_bytes", candidate.spill_bytes}});
  return json;
}

}  // namespace

void print_summary(const TuneReport& report, Device device) {
  fmt::print("On {} ({})", device.name(), device.target());
  for (const auto& [name, value] : report.sizes) fmt::print(" {}={}", name, value);
  fmt::print("\n");
  for (const TuneReport::Launch& launch : report.launches) {
    if (launch.seconds == 0) continue;
    fmt::print("{}: {}\n  {:.1f} us, untuned {:.1f} us ({:.2f}x); candidates: {}\n", launch.name,
               launch.recipe, launch.seconds * 1e6, launch.untuned_seconds * 1e6,
               launch.untuned_seconds / launch.seconds, count_outcomes(launch.candidates));
  }
  if (report.is_stored)
    fmt::print("Stored as {}\n", report.key);
  else if (report.launches.empty())
    fmt::print("Nothing is stored: at these sizes the kernel runs no code of Ricci's own\n");
  else
    fmt::print("Nothing is stored: it ended before a candidate was timed\n");
}

void print_json(const TuneReport& report, Device device) {
  Json json{{"key", report.key},
            {"target", device.target()},
            {"device", device.name()},
            {"sizes", Json::object()},
            {"seconds", report.seconds},
            {"untuned_seconds", report.untuned_seconds},
            {"stored", report.is_stored},
            {"checked_against_reference", report.seconds > 0 && report.unchecked.empty()},
            {"launches", Json::array()}};
  for (const auto& [name, value] : report.sizes) json["sizes"][name] = value;
  for (const TuneReport::Launch& launch : report.launches) {
    Json candidates = Json::array();
    for (const Candidate& candidate : launch.candidates) candidates.push_back(json_of(candidate));
    json["launches"].push_back({{"name", launch.name},
                                {"recipe", launch.recipe},
                                {"seconds", launch.seconds},
                                {"untuned_seconds", launch.untuned_seconds},
                                {"candidates", candidates}});
  }
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace ricci::cli
