#pragma once

#include <gtest/gtest.h>

#include "ricci/device.hpp"

namespace ricci::fem {

/// A test that runs on every target that this machine has.
class OnEveryTarget : public testing::TestWithParam<std::string> {
 public:
  static auto targets() {
    std::vector<std::string> names{"reference", "sim", "cpu"};
    if (!Device::list().front().is_host()) names.emplace_back("cuda");
    return testing::ValuesIn(names);
  }
  static std::string name_of(const testing::TestParamInfo<std::string>& info) { return info.param; }

 protected:
  const Device device{GetParam()};
};

}  // namespace ricci::fem
