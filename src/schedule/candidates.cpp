#include "schedule/schedule.hpp"

namespace ricci::schedule {

std::vector<Recipe> candidates(const passes::Kernel& kernel, const Target& target) {
  std::vector<Recipe> recipes(1);
  if (!target.is_gpu() || kernel.batch().empty()) return recipes;
  for (const int elements : {0, 1, 2, 4})
    for (const int registers : {64, 96, 128})
      recipes.push_back({.elements = elements, .registers = registers});
  return recipes;
}

}  // namespace ricci::schedule
