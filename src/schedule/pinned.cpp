#include "schedule/pinned.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "schedule/legality.hpp"
#include "support/fail.hpp"

namespace ricci::schedule {

Schedule PinnedLaunch::applied_to(const Schedule& chosen, const Target& target) const {
  Schedule schedule = chosen;
  for (const auto& set : settings) set(schedule);
  const std::vector<std::string> names = stage_names(schedule);
  std::vector<int> lines(names.size(), block_line);
  for (const PinnedStage& pinned : stages) {
    const auto number = std::ranges::find(names, pinned.name) - names.begin();
    if (number == std::ssize(names))
      refuse(fmt::format("there is no stage '{}'; with this recipe there are {}", pinned.name,
                         fmt::join(names, ", ")),
             pinned.line);
    schedule.stages[number] = pinned.stage;
    schedule.stages[number].tensor = chosen.stages[number].tensor;
    lines[number] = pinned.line;
  }

  if (const std::string reason = why_illegal(schedule, target); !reason.empty()) refuse(reason, block_line);
  // The compiler's own choice is never too large.
  double room = std::max(most_operations, size_of_code(chosen));
  for (std::size_t number = 0; number < names.size(); ++number) {
    const Stage& stage = schedule.stages[number];
    std::string reason = why_illegal(stage, schedule, target);
    if (reason.empty() && (room -= size_of_code(stage, schedule)) < 0)
      reason = fmt::format(
          "the code is too large: this stage brings the launch over {} operations; make register digits "
          "serial, add loop-rounds or leave out unroll",
          most_operations);
    if (!reason.empty()) refuse(fmt::format("stage {}: {}", names[number], reason), lines[number]);
  }
  return schedule;
}

void PinnedLaunch::refuse(std::string_view reason, int at) const {
  fail("{}:{}: error: {}", file, at > 0 ? at : line, reason);
}

std::vector<std::string> stage_names(const Schedule& schedule) {
  std::vector<std::string> names;
  std::map<std::string, int> counts;
  for (const Stage& stage : schedule.stages) {
    const Tensor copied = stage.tensor->base ? Tensor{} : stage.tensor->body->tensor;
    const Tensor namesake = copied && copied->parameter >= 0 ? copied : stage.tensor;
    const std::string name = namesake->name.empty() ? "t" : namesake->name;
    const int count = ++counts[name];
    names.push_back(count == 1 ? name : fmt::format("{}.{}", name, count));
  }
  return names;
}

}  // namespace ricci::schedule
