// A schedule that a user has written down. Whatever it leaves out follows from the recipe.
#pragma once

#include <functional>
#include <map>

#include "schedule/schedule.hpp"

namespace ricci::schedule {

struct PinnedStage {
  int line = 0;
  std::string name;
  Stage stage;  ///< all but its tensor
};

struct PinnedLaunch {
  std::string file;
  int line = 0;
  Recipe recipe;
  int block_line = 0;
  std::vector<std::function<void(Schedule&)>> settings;
  std::vector<PinnedStage> stages;

  /// The recipe's schedule with the rest in place. Throws an Error that gives the line and the reason, unless
  /// that is legal. Whether it fits a block's memory is left to the caller.
  Schedule applied_to(const Schedule& chosen, const Target& target) const;
  /// Blames the launch's own line, unless `at` is another.
  [[noreturn]] void refuse(std::string_view reason, int at = 0) const;
};

/// By the number of the launch.
using Pinned = std::map<std::size_t, PinnedLaunch>;

/// One for each stage: that of its statement, or of the parameter that it copies, and from the second of a
/// name on a count, as in "w.2".
std::vector<std::string> stage_names(const Schedule& schedule);

}  // namespace ricci::schedule
