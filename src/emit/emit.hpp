#pragma once

#include <string>
#include <vector>

#include "loops/ir.hpp"
#include "target/target.hpp"

namespace ricci::emit {

/// The functions as one translation unit in the target's dialect.
std::string print(const std::vector<loops::Function>& functions, const Target& target);

}  // namespace ricci::emit
