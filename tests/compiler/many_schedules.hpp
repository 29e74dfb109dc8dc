#pragma once

#include "devices.hpp"
#include "example.hpp"

namespace ricci::test {

class UnderManySchedules : public DeviceTest {
 protected:
  // Schedules are cheap to try only where nothing has to be compiled.
  void expect_right(const Example& example) const {
    const std::vector<Array> expected = run(example, Device("reference"));
    const std::uint64_t schedules = device.target().starts_with("sim") ? 12 : 1;
    for (std::uint64_t scramble = 0; scramble < schedules; ++scramble)
      EXPECT_TRUE(gives(expected, example, device, scramble));
  }
};

}  // namespace ricci::test
