#include "frontend/size_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "graph/linear.hpp"

namespace ricci::frontend {

std::string SizeNames::size(Expr size) const { return sum(size, 0); }

std::string SizeNames::shape(const Exprs& shape) const {
  std::vector<std::string> extents;
  for (const Expr extent : shape) extents.push_back(size(extent));
  return fmt::format("[{}]", fmt::join(extents, ","));
}

std::string SizeNames::axis(std::size_t axis, std::string_view array, const Exprs& extents) const {
  return fmt::format("axis {} of {} (shape {})", axis, array, shape(extents));
}

std::string SizeNames::sum(Expr size, int depth) const {
  graph::Linear linear = graph::Linear::of(size);
  std::stable_partition(linear.terms.begin(), linear.terms.end(),
                        [](const auto& term) { return term.factor > 0; });
  std::string text;
  const auto append = [&](i64 factor, const std::string& name) {
    if (!text.empty()) text += factor < 0 ? " - " : " + ";
    if (text.empty() && factor < 0) text += '-';
    const std::string digits = std::to_string(factor).substr(factor < 0 ? 1 : 0);
    text += name.empty() ? digits : digits == "1" ? name : digits + '*' + name;
  };
  for (const auto& term : linear.terms) append(term.factor, atom(term.atom, depth + 1));
  if (linear.offset != 0 || text.empty()) append(linear.offset, "");
  return text;
}

std::string SizeNames::atom(Expr size, int depth) const {
  constexpr int deepest = 6;  // Shared parts are written out in full, so depth costs exponentially.
  if (size->op == Op::Size) return signature_.sizes.at(size->value.bits).name;
  if (depth > deepest) return "...";
  const bool is_infix = size->op == Op::Mul || size->op == Op::FloorDiv || size->op == Op::Mod;
  std::vector<std::string> operands;
  for (const Expr operand : size->operands) {
    const std::string text = operand->type == Type::I64 ? sum(operand, depth) : "...";
    const bool is_bare =
        !is_infix || operand->operands.empty() || (size->op == Op::Mul && operand->op == Op::Mul);
    operands.push_back(is_bare ? text : '(' + text + ')');
  }
  if (is_infix)
    return fmt::format("{}", fmt::join(operands, size->op == Op::FloorDiv ? "/" : name_of(size->op)));
  return fmt::format("{}({})", name_of(size->op), fmt::join(operands, ", "));
}

}  // namespace ricci::frontend
