#pragma once

#include <optional>

#include "ricci/type.hpp"

namespace ricci {

constexpr Type complex_type(Type part) { return part == Type::F32 ? Type::C64 : Type::C128; }

/// NumPy's promotion, except that u64 with a signed integer has no result.
constexpr std::optional<Type> promoted(Type a, Type b) {
  if (a == b || b == Type::Bool) return a;
  if (a == Type::Bool) return b;
  if (is_complex(a) || is_complex(b))
    return part_type(a) == part_type(b) ? complex_type(part_type(a)) : Type::C128;
  if (is_float(a) || is_float(b)) return Type::F64;
  if (is_unsigned(a) && is_unsigned(b)) return Type::U64;
  if (a == Type::U64 || b == Type::U64) return std::nullopt;
  return Type::I64;
}

}  // namespace ricci
