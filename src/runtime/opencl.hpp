// An OpenCL device as a Backend.
#pragma once

#include "runtime/backend.hpp"
#include "runtime/opencl_driver.hpp"

namespace ricci::runtime {

/// `index` counts in the order of OpenClDriver::all_devices().
std::unique_ptr<Backend> open_opencl(const OpenClDriver& driver, int index);

}  // namespace ricci::runtime
