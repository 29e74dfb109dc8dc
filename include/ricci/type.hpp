#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ricci {

/// The type of an array's entries. A complex one is its real part and then its imaginary part.
enum class Type : std::uint8_t { Bool, I32, I64, U32, U64, F32, F64, C64, C128 };

/// The most axes that an array may have.
inline constexpr int max_rank = 12;

constexpr bool is_float(Type type) { return type == Type::F32 || type == Type::F64; }
constexpr bool is_unsigned(Type type) { return type == Type::U32 || type == Type::U64; }
constexpr bool is_integer(Type type) { return type == Type::I32 || type == Type::I64 || is_unsigned(type); }
constexpr bool is_complex(Type type) { return type == Type::C64 || type == Type::C128; }

/// The type of a complex number's parts. Any other is its own.
constexpr Type part_type(Type type) {
  return type == Type::C64 ? Type::F32 : type == Type::C128 ? Type::F64 : type;
}

constexpr int size_of(Type type) {
  if (type == Type::Bool) return 1;
  if (type == Type::C128) return 16;
  return type == Type::I32 || type == Type::U32 || type == Type::F32 ? 4 : 8;
}

/// The type's name in the kernel language, such as "f64".
std::string_view name_of(Type type);
std::optional<Type> type_named(std::string_view name);

}  // namespace ricci
