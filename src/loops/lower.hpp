#pragma once

#include <string>

#include "loops/memory_map.hpp"

namespace ricci::loops {

struct LoweredKernel {
  Function function;
  runtime::Launch launch;
};

LoweredKernel lower(std::string name, const schedule::Schedule& schedule,
                    const schedule::Arrangement& arrangement, Environment& environment);

}  // namespace ricci::loops
