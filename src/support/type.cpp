#include "ricci/type.hpp"

#include <array>

namespace ricci {
namespace {
constexpr std::array<std::string_view, 9> names{"bool", "i32", "i64", "u32", "u64",
                                                "f32",  "f64", "c64", "c128"};
}

std::string_view name_of(Type type) { return names.at(static_cast<std::size_t>(type)); }

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t i = 0; i < names.size(); ++i)
    if (names[i] == name) return static_cast<Type>(i);
  return std::nullopt;
}

}  // namespace ricci
