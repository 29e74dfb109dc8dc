#include "grid/task.hpp"

#include <set>

#include "support/fail.hpp"

namespace ricci::grid {
namespace {

void require_valid(const Need& need, const Task& task) {
  const Level& level = need.variable.level();
  const Level::Options &from = level.options(), &to = task.level.options();
  const std::string what = fmt::format("task '{}' needs '{}'", task.name, need.variable.name());
  if (level.communicator() != task.level.communicator() || from.lower != to.lower || from.upper != to.upper)
    fail("{}, whose level has another communicator or other corners", what);
  for (int d = 0; d < 3; ++d) {
    if (need.ghosts[d] < 0 || need.ghosts[d] > most_ghosts)
      fail("{} with {} ghosts, but there may be 0 to {}", what, need.ghosts[d], most_ghosts);
    if (from.cells[d] % to.cells[d] != 0 && to.cells[d] % from.cells[d] != 0)
      fail("{}, but the ratio of their levels' {} and {} cells is not whole", what, to.cells[d],
           from.cells[d]);
  }
  if (need.allows_gaps) return;
  for (const Box& core : cores_of(need, task.level))
    if (const Box region = core.grown(need.ghosts); !level.tiling().covers(region))
      fail("{} in {}, where there are cells that no patch covers", what, to_string(region));
}

}  // namespace

const Patch::Part& Patch::part_of(const Variable& variable) const {
  const auto found = std::ranges::find(parts_, variable, &Part::variable);
  if (found == parts_.end()) fail("a task uses '{}', which it has not declared", variable.name());
  return *found;
}

void require_valid(const Task& task, const Communicator& communicator, Device device) {
  if (!task.function) fail("task '{}' has no function", task.name);
  if (task.level.communicator() != communicator)
    fail("task '{}' has another communicator than the first", task.name);
  std::set<Variable> declared;
  const auto declare = [&](const Variable& variable) {
    if (!declared.insert(variable).second)
      fail("task '{}' declares '{}' twice; it cannot write what it needs, as other patches read that",
           task.name, variable.name());
  };
  for (const Need& need : task.needs) {
    declare(need.variable);
    require_valid(need, task);
  }
  for (const Variable& variable : written_by(task)) {
    declare(variable);
    if (variable.level() != task.level)
      fail("task '{}' writes '{}', which is on another level", task.name, variable.name());
  }
  for (const Total& total : task.reduces)
    if (total.values.device() != device)
      fail("task '{}' reduces into an array on {}, but the schedule is on {}", task.name,
           total.values.device().target(), device.target());
}

std::vector<Variable> written_by(const Task& task) {
  std::vector<Variable> variables = task.computes;
  variables.insert(variables.end(), task.modifies.begin(), task.modifies.end());
  return variables;
}

std::vector<Variable> read_by(const Task& task) {
  std::vector<Variable> variables = task.modifies;
  for (const Need& need : task.needs) variables.push_back(need.variable);
  return variables;
}

Box core_of(const Need& need, const Level& level, const Box& box) {
  const Box domain = need.variable.level().domain();
  return need.whole ? domain : rescaled(box, level.options().cells, domain.end);
}

std::vector<Box> cores_of(const Need& need, const Level& level) {
  std::vector<Box> cores = need.whole ? std::vector{level.domain()} : level.tiling().blocks;
  for (Box& core : cores) core = core_of(need, level, core);
  return cores;
}

bool is_remote(const Need& need, const Level& level, const Box& patch) {
  if (need.whole) return level.communicator().size() > 1;
  const Tiling& tiling = need.variable.level().tiling();
  return std::ranges::any_of(tiling.overlaps(core_of(need, level, patch).grown(need.ghosts)),
                             [&](const Tiling::Overlap& overlap) { return !tiling.owns(overlap.patch); });
}

}  // namespace ricci::grid
