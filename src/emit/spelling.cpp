#include "emit/spelling.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace ricci::emit {

std::string literal(Scalar value, Type type, std::string_view long_suffix) {
  if (type == Type::Bool) return value.bits != 0 ? "true" : "false";
  if (is_float(type)) {
    if (!std::isfinite(value.real()))
      return fmt::format("({})real_from_bits({:#x}u{})", name_of(type),
                         static_cast<std::uint64_t>(value.bits), long_suffix);
    std::string digits = to_string(value, type);
    if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
    if (type == Type::F32) digits += 'f';
    return digits[0] == '-' ? "(" + digits + ")" : digits;
  }
  if (type == Type::I32 && value.bits >= 0) return std::to_string(value.bits);
  if (type == Type::I64 && value.bits >= 0) return std::to_string(value.bits).append(long_suffix);
  if (value.bits == std::numeric_limits<i64>::min())
    return fmt::format("({})(1u{} << 63)", name_of(type), long_suffix);
  return fmt::format("({})({}{})", name_of(type), value.bits, long_suffix);
}

std::string operand_name(runtime::Operand operand) {
  using OperandKind = runtime::Operand::Kind;
  switch (operand.kind) {
    case OperandKind::Size: return fmt::format("size{}", operand.index);
    case OperandKind::Value:
      return fmt::format("{}{}", Part(operand.detail) == Part::Imaginary ? "imag" : "number", operand.index);
    case OperandKind::Stride: return fmt::format("stride{}axis{}", operand.index, operand.detail);
    case OperandKind::SliceOffset: return fmt::format("offset{}slice{}", operand.index, operand.detail);
    default: return "run";
  }
}

std::string identifier(std::string_view name) {
  constexpr std::size_t longest = 40;
  std::string safe;
  for (const char c : name.substr(0, longest)) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (is_letter || (!safe.empty() && ((c >= '0' && c <= '9') || c == '_'))) safe += c;
  }
  return safe.empty() ? "t" : safe;
}

}  // namespace ricci::emit
