#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "ricci/error.hpp"

namespace ricci {

/// Reports a mistake of the user's.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Reports a fault in Ricci itself.
[[noreturn]] inline void bug(std::string_view what) {
  // With fmt 8, formatting a string_view here would break files that include fmt/ranges.h later.
  throw std::logic_error(std::string("internal error in Ricci: ").append(what));
}

inline void ensure(bool holds, std::string_view what) {
  if (!holds) bug(what);
}

}  // namespace ricci
