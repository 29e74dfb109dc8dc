#pragma once

#include <fmt/format.h>

#include <span>

#include "support/fail.hpp"

namespace ricci::fem {

/// The enumerator whose name stands at its own place in `names`.
template <class Enum>
Enum named(std::string_view name, std::span<const char* const> names, std::string_view what) {
  for (std::size_t place = 0; place < names.size(); ++place)
    if (name == names[place]) return static_cast<Enum>(place);
  fail("no {} is called '{}'; there are {}", what, name, fmt::join(names, ", "));
}

}  // namespace ricci::fem
