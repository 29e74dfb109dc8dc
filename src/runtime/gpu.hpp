// A GPU as a Backend, for any vendor's driver.
#pragma once

#include "runtime/backend.hpp"
#include "runtime/gpu_driver.hpp"

namespace ricci::runtime {

int count_gpus(const GpuDriver& driver);
std::unique_ptr<Backend> open_gpu(const GpuDriver& driver, int index);

}  // namespace ricci::runtime
