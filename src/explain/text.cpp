#include <fmt/ranges.h>

#include "explain/facts.hpp"

namespace ricci {
namespace {

std::string lines_of(const std::vector<analysis::Fact>& facts) {
  std::string text;
  for (const auto& [label, value, remark] : facts)
    text += fmt::format("  {:<14} {}{}\n", label, value, remark.empty() ? "" : " (" + remark + ")");
  return text;
}

analysis::Fact list_of(std::string label, const std::vector<Explanation::Transfer>& transfers) {
  std::vector<std::string> parts;
  parts.reserve(transfers.size());
  for (const auto& transfer : transfers)
    parts.push_back(transfer.array + ": " + analysis::quantity(transfer.bytes, "B"));
  return {std::move(label), parts.empty() ? "nothing" : fmt::to_string(fmt::join(parts, ", "))};
}

}  // namespace

std::string Explanation::text() const {
  std::string text = fmt::format("Kernel {} on {}\n", kernel, analysis::place_of(*this));
  text += lines_of(analysis::circumstances(*this)) + lines_of(analysis::kernel_facts(*this));
  for (std::size_t number = 0; const Launch& launch : launches) {
    text += fmt::format("\nLaunch {} of {}: {}\n", ++number, launches.size(), launch.name);
    text += lines_of({list_of("Reads", launch.reads), list_of("Writes", launch.writes)});
    text += lines_of(analysis::launch_facts(*this, launch));
    if (!launch.schedule.empty()) text += "\n" + launch.schedule;
  }
  if (!notes.empty()) text += fmt::format("\nNote: {}\n", fmt::join(notes, "\nNote: "));
  return text;
}

}  // namespace ricci
