// The devices that tests run on, so that one binary serves machines with and without a GPU.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "ricci/device.hpp"

namespace ricci {

inline void PrintTo(const Device& device, std::ostream* stream) { *stream << device.target(); }

namespace test {

/// `reference`, `cpu`, `sim`, and `cuda` when there is a GPU.
inline std::vector<Device> all_devices() {
  std::vector<Device> devices{Device("reference"), Device("cpu"), Device("sim")};
  if (const Device first = Device::list().front(); !first.is_host()) devices.push_back(first);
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
