// Recipes and schedules as the text that users read and write.
#pragma once

#include <string>
#include <string_view>

#include "schedule/pinned.hpp"

namespace ricci::schedule {

/// Such as "style=tiles elements=16". Knobs that are 0 are left out, and with no others it is "untuned".
std::string to_string(const Recipe& recipe);
/// Reads the same, with blanks or commas between the knobs. Throws an Error for anything else.
Recipe parse_recipe(std::string_view text);

/// The first line of a file of schedules.
inline constexpr std::string_view schedule_heading = "ricci schedule 1";
inline constexpr std::size_t longest_schedule = 1 << 20;

/// A line for the block, and one for each stage.
std::string to_string(const Schedule& schedule);
/// Reads the lines above, after "launch NUMBER" and "recipe KNOBS". Throws an Error with `file` and the line.
Pinned parse_schedules(std::string_view text, const std::string& file);

}  // namespace ricci::schedule
