// Lazy scalars as formulas, for programs that write kernels of their own around them.
#pragma once

#include <functional>
#include <string>

#include "ricci/lazy.hpp"

namespace ricci {

/// An f64 scalar that has no value, and is unlike any other.
Lazy symbol();

/// Of a plain number.
std::optional<double> number_in(const Lazy& scalar);
/// The name that pointwise() got, or else "".
std::string_view operation_of(const Lazy& array);
/// None for a symbol, a number or data.
std::vector<Lazy> operands_of(const Lazy& array);

/// Lines of the kernel language that compute a scalar from its operands. `name` spells it and them.
std::string statements_of(const Lazy& scalar, const std::function<std::string(const Lazy&)>& name);

}  // namespace ricci
