#include "ricci/symbolic.hpp"

#include "lazy/source.hpp"
#include "support/fail.hpp"

namespace ricci {

Lazy symbol() { return lazy::input(Type::F64, {}, false); }

std::optional<double> number_in(const Lazy& scalar) {
  if (scalar.node()->kind != lazy::Node::Kind::Number) return std::nullopt;
  return std::visit([](auto number) { return static_cast<double>(number); }, scalar.node()->number);
}

std::string_view operation_of(const Lazy& array) { return array.node()->operation; }

std::vector<Lazy> operands_of(const Lazy& array) {
  return {array.node()->operands.begin(), array.node()->operands.end()};
}

std::string statements_of(const Lazy& scalar, const std::function<std::string(const Lazy&)>& name) {
  const lazy::Node& node = *scalar.node();
  if (node.kind == lazy::Node::Kind::Number) return fmt::format("  {} = {}\n", name(scalar), text_of(node));
  if (node.kind != lazy::Node::Kind::Computed) fail("a symbol or an array of data has no statements");
  lazy::Names names{{&node, name(scalar)}};
  for (const Lazy& operand : operands_of(scalar)) names[operand.node().get()] = name(operand);
  return statements_of(node, names, {});
}

}  // namespace ricci
