// Recipes and schedules as the text that users read and write.
#pragma once

#include <string>
#include <string_view>

#include "schedule/recipe.hpp"

namespace ricci::schedule {

/// Such as "style=tiles elements=16". Knobs that are 0 are left out, and with no others it is "untuned".
std::string to_string(const Recipe& recipe);
/// Reads the same, with blanks or commas between the knobs. Throws an Error for anything else.
Recipe parse_recipe(std::string_view text);

}  // namespace ricci::schedule
