// The devices that tests run on, so that one binary serves machines with and without a GPU.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "ricci/device.hpp"

namespace ricci {

inline void PrintTo(const Device& device, std::ostream* stream) { *stream << device.target(); }

namespace test {

/// `reference`, `cpu`, `sim`, `cuda` when there is a GPU, and the first OpenCL device, such as PoCL.
inline std::vector<Device> all_devices() {
  std::vector<Device> devices{Device("reference"), Device("cpu"), Device("sim")};
  const std::vector<Device> present = Device::list();
  if (!present.front().is_host()) devices.push_back(present.front());
  if (const auto first = std::ranges::find(present, "opencl", &Device::target); first != present.end())
    devices.push_back(*first);
  return devices;
}

/// Those that run generated code, to compare with `reference`.
inline std::vector<Device> compiled_devices() {
  std::vector<Device> devices = all_devices();
  devices.erase(devices.begin());
  return devices;
}

/// A fixture for TEST_P. Choose one device with, say, --gtest_filter='*/cuda'.
class DeviceTest : public testing::TestWithParam<Device> {
 protected:
  const Device device = GetParam();
};

inline std::string kind_of_device(const testing::TestParamInfo<Device>& info) {
  const std::string target = info.param.target();
  return target.substr(0, target.find(':'));
}

}  // namespace test
}  // namespace ricci

#define RICCI_TEST_ON(Suite, devices) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(devices), ricci::test::kind_of_device)
