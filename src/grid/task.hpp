// What follows from the declarations of one task.
#pragma once

#include "grid/tiling.hpp"
#include "ricci/grid/task.hpp"

namespace ricci::grid {

void require_valid(const Task& task, const Communicator& communicator, Device device);

std::vector<Variable> written_by(const Task& task);
/// What must have been computed before it.
std::vector<Variable> read_by(const Task& task);

/// The cells that a need takes for a box of the task's level, without their ghosts.
Box core_of(const Need& need, const Level& level, const Box& box);
/// The same for all this rank's blocks. Every rank holds a whole level, so that it serves any task.
std::vector<Box> cores_of(const Need& need, const Level& level);
/// Whether any of the cells for this patch are another rank's.
bool is_remote(const Need& need, const Level& level, const Box& patch);

}  // namespace ricci::grid
