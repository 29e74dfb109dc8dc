// Every rank runs every test. A check that fails must not return early, or the others would go on without it.
#pragma once

#include "allocations.hpp"
#include "devices.hpp"
#include "ricci/communicator.hpp"
#include "support.hpp"

namespace ricci::test {

inline const Communicator& world() {
  static const Communicator all = Communicator::world();
  return all;
}

inline bool is_last() { return world().rank() == world().size() - 1; }

/// The CPU, and this rank's GPU if there is one.
inline std::vector<Device> rank_devices() {
  std::vector<Device> devices{world().device("cpu")};
  if (const Device best = world().device(); best != devices[0]) devices.push_back(best);
  return devices;
}

/// Calls the action four times. A rank that is kept waiting asks after the others, which does allocate, and
/// so do the interpreters.
inline void expect_no_allocation(Device device, const std::function<void()>& action) {
  int fewest = allocations_of(action);
  for (int round = 1; round < 4; ++round) fewest = std::min(fewest, allocations_of(action));
  if (device.is_host() && !device.target().starts_with("cpu")) return;
  EXPECT_EQ(fewest, 0);
}

}  // namespace ricci::test
