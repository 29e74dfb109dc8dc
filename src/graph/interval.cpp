#include "graph/interval.hpp"

#include <algorithm>

namespace ricci::graph {
namespace {

using Wide = __int128_t;

// No array has more entries than this, so no product of sizes that matters is larger.
constexpr i64 most_entries = i64{1} << 52;
constexpr i64 largest_size = i64{1} << 42;

Interval bounds_of(Type type) {
  switch (type) {
    case Type::Bool: return {0, 1};
    case Type::I32:
      return {std::numeric_limits<std::int32_t>::min(), std::numeric_limits<std::int32_t>::max()};
    case Type::U32: return {0, std::numeric_limits<std::uint32_t>::max()};
    default: return {};
  }
}

// The span of some exact results, or the whole type if one of them wraps.
Interval hull(std::initializer_list<Wide> values, Type type) {
  const auto [low, high] = std::minmax(values);
  const Interval whole = bounds_of(type);
  if (low < whole.low || high > whole.high) return whole;
  return {static_cast<i64>(low), static_cast<i64>(high)};
}

Interval product(const Node& node, Interval a, Interval b) {
  const auto is_size = [](Expr factor) {
    return factor->op != Op::Literal && factor->variables.empty() && !factor->reads && factor->range.low >= 0;
  };
  if (is_size(node.operands[0]) && is_size(node.operands[1]))
    return {0, static_cast<i64>(std::min<Wide>(Wide{a.high} * b.high, most_entries))};
  return hull({Wide{a.low} * b.low, Wide{a.low} * b.high, Wide{a.high} * b.low, Wide{a.high} * b.high},
              node.type);
}

Interval quotient(Interval a, Interval b, Type type) {
  if (b.low < 0) return bounds_of(type);
  const auto divide = [](i64 x, i64 y) { return Wide{apply(Op::FloorDiv, Type::I64, {x}, {y}).bits}; };
  const i64 least = std::max<i64>(b.low, 1);
  return hull({divide(a.low, b.low), divide(a.low, least), divide(a.low, b.high), divide(a.high, least),
               divide(a.high, b.high)},
              type);
}

}  // namespace

Interval bounds_of(const Node& node) {
  // A u64 does not fit an Interval, so nothing is claimed about it.
  if (is_float(node.type) || node.type == Type::U64) return {};
  const auto operand = [&](std::size_t i) {
    return i < node.operands.size() ? node.operands[i]->range : Interval{};
  };
  const Interval a = operand(0), b = operand(1), c = operand(2);
  switch (node.op) {
    case Op::Literal: return {node.value.bits, node.value.bits};
    case Op::Size: return {0, largest_size};
    case Op::Axis:
    case Op::Index:
      return node.extent ? Interval{0, std::max<i64>(node.extent->range.high, 1) - 1} : node.range;
    case Op::Cast: return hull({a.low, a.high}, node.type);
    case Op::Add: return hull({Wide{a.low} + b.low, Wide{a.high} + b.high}, node.type);
    case Op::Mul: return product(node, a, b);
    case Op::FloorDiv: return quotient(a, b, node.type);
    case Op::Mod: return b.low >= 0 ? Interval{0, std::max<i64>(b.high, 1) - 1} : bounds_of(node.type);
    case Op::Abs: {
      const Wide most = std::max(-Wide{a.low}, Wide{a.high});
      return hull({0, most}, node.type);
    }
    case Op::Min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Select: return hull({b.low, b.high, c.low, c.high}, node.type);
    case Op::Read: {
      if (!node.tensor || !node.tensor->range) return bounds_of(node.type);
      const Interval entries = *node.tensor->range;
      return hull({entries.low, entries.high, node.guard()->op == Op::Literal ? entries.low : 0}, node.type);
    }
    case Op::Search: return hull({a.low, a.high, b.low, b.high}, node.type);
    default: return bounds_of(node.type);
  }
}

}  // namespace ricci::graph
