#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loops/ir.hpp"
#include "target/target.hpp"

namespace ricci::emit {

/// The functions as one translation unit in the target's dialect of C++.
std::string print(const std::vector<loops::Function>& functions, const Target& target);

/// A user's name, cut down to what is safe at the start of a C identifier.
std::string identifier(std::string_view name);

}  // namespace ricci::emit
