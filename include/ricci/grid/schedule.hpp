// Tasks on patches, with the memory, copies and messages that follow from what they declare.
#pragma once

#include <filesystem>

#include "ricci/grid/task.hpp"

namespace ricci::grid {

/// Tasks that run together, in this order.
struct Phase {
  std::string name;
  std::vector<Task> tasks;
};

/// Copies of the handle share the values, so one stream may use them at a time.
class Schedule {
 public:
  /// Collective. All levels have one communicator. What only the first phase writes counts as constant, and
  /// its ghosts are fetched by that phase for all the others.
  Schedule(Device device, std::vector<Phase> phases);

  /// Collective. A graph's stream records the phase.
  void run(std::string_view phase, const Stream& stream) const;

  /// A read-only view of cells within one of this rank's patches.
  View values(const Variable& variable, const Box& cells) const;

 private:
  class Plan;
  std::shared_ptr<Plan> plan_;
};

/// Collective. Writes variables of one level as a .pvti file, if the patches cover the domain, or a .vtm. Its
/// pieces lie in a folder beside it.
void write_vtk(const std::filesystem::path& file, const Schedule& schedule,
               const std::vector<Variable>& variables);

}  // namespace ricci::grid
