#include "schedule/recipe.hpp"

namespace ricci::schedule {

std::span<const Knob> knobs() {
  static const std::vector<Knob> all{
      {"style", &Recipe::style, 3, {"lines", "tiles", "elements"}},
      {"elements", &Recipe::elements, 1024},
      {"registers", &Recipe::registers, 255},
      {"buffers", &Recipe::buffers, 4},
  };
  return all;
}

}  // namespace ricci::schedule
