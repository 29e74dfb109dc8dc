// How numbers and names are written in generated source.
#pragma once

#include <string>
#include <string_view>

#include "runtime/plan.hpp"
#include "support/scalar.hpp"

namespace ricci::emit {

/// An expression of exactly that type and value, which needs no further brackets. `long_suffix` marks a
/// literal of 64 bits.
std::string literal(Scalar value, Type type, std::string_view long_suffix);

/// The name of an operand that is a number.
std::string operand_name(runtime::Operand operand);

/// A user's name, cut down to what is safe at the start of a C identifier.
std::string identifier(std::string_view name);

}  // namespace ricci::emit
