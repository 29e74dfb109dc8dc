// Finding errors without arguments.
#pragma once

#include "frontend/unit.hpp"

namespace ricci::frontend {

/// Reports a name in the function that nothing declares. The rest depends on how the function is called.
void check_function(const Definition& function, const Unit& unit);

/// Elaborates the kernel for trial sizes and types, and reports an error only if no trial succeeds. Returns
/// the warnings.
std::vector<std::string> check_kernel(const Definition& kernel, const runtime::Signature& signature,
                                      const Unit& unit);

}  // namespace ricci::frontend
