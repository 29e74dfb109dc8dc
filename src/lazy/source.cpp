#include "lazy/source.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <unordered_set>

#include "api/einsum_source.hpp"
#include "api/shared_kernel.hpp"
#include "runtime/overlap.hpp"
#include "support/fail.hpp"

namespace ricci::lazy {
namespace {

/// A launch has room for only so many parameters.
constexpr std::size_t most_number_parameters = 64;
constexpr std::size_t most_operations = 50'000;

bool are_the_same(const Node& a, const Node& b) {
  return a.kind == Node::Kind::Borrowed && b.kind == Node::Kind::Borrowed &&
         runtime::is_same_array(a.view, b.view);
}

}  // namespace

Nodes nodes_of(const std::vector<Lazy>& arrays, const std::function<bool(const Node&)>& is_given) {
  Nodes nodes, pending;
  for (auto array = arrays.rbegin(); array != arrays.rend(); ++array) pending.push_back(array->node());
  std::unordered_set<const Node*> listed;
  for (std::size_t operations = 0; !pending.empty();) {
    const std::shared_ptr<const Node> node = pending.back();
    const std::size_t count = pending.size();
    const bool is_computed = node->kind == Node::Kind::Computed && !is_given(*node);
    if (is_computed && !listed.contains(node.get()))
      std::copy_if(node->operands.rbegin(), node->operands.rend(), std::back_inserter(pending),
                   [&](const auto& operand) { return !listed.contains(operand.get()); });
    if (pending.size() > count) continue;
    pending.pop_back();
    if (!listed.insert(node.get()).second) continue;
    if (is_computed && ++operations > most_operations)
      fail("these arrays take more than {} operations: evaluate a part of them first", most_operations);
    nodes.push_back(node);
  }
  return nodes;
}

void refuse_foreign_input() {
  fail("an array depends on an argument of a function that is being traced, and so has no value here");
}

std::string statements_of(const Node& node, const Names& names, const ElementAxis& elements) {
  std::string text;
  const char* const end = node.statements.data() + node.statements.size();
  for (const char* next = node.statements.data(); next != end; ++next) {
    if (text.empty() || text.back() == '\n') text += "  ";
    if (*next != '$') {
      text += *next;
    } else if (*++next == '$') {
      text += names.at(&node);
    } else {
      const bool is_extent = *next == '#';
      i64 number = 0;
      next = std::from_chars(is_extent ? next + 1 : next, end, number).ptr - 1;
      text += is_extent ? elements.spell(number) : names.at(node.operands[number].get());
    }
  }
  return text;
}

std::string text_of(const Node& number) {
  return fmt::format("{}({})", name_of(number.type), literal(number.number));
}

Source::Source(const std::vector<Lazy>& inputs, const std::vector<Lazy>& results, Numbers numbers) {
  if (results.empty()) fail("there is no result to compute");
  Names names;
  for (const Lazy& input : inputs)
    names[input.node().get()] = input_names.emplace_back(fmt::format("input{}", input_names.size()));
  std::vector<Lazy> ends = inputs;
  ends.insert(ends.end(), results.begin(), results.end());
  const Nodes nodes = nodes_of(ends, [&](const Node& node) { return names.contains(&node); });
  elements_ = ElementAxis(nodes, inputs.size());
  for (const Lazy& input : inputs) declare("in", names.at(input.node().get()), *input.node());
  std::string body;
  for (std::size_t operations = 0; const std::shared_ptr<const Node>& node : nodes) {
    if (names.contains(node.get())) continue;
    const bool is_leaf = node->kind != Node::Kind::Computed;
    names[node.get()] = is_leaf ? declare(node, numbers) : fmt::format("t{}", operations++);
    body += statements_of(*node, names, elements_);
  }
  for (const Lazy& result : results) {
    const std::string& name = result_names.emplace_back(fmt::format("result{}", result_names.size()));
    body += fmt::format("  {} = {}\n", name, names.at(result.node().get()));
  }
  for (std::size_t result = 0; result < results.size(); ++result)
    declare("out", result_names[result], *results[result].node());
  text = fmt::format("kernel traced({}) {{\n{}}}\n", fmt::join(parameters_, ",\n              "), body);
}

Kernel Source::kernel() const { return api::shared_kernel(text, "<traced>").bind(constants); }

std::string Source::declare(const std::shared_ptr<const Node>& leaf, Numbers numbers) {
  if (leaf->kind == Node::Kind::Input) refuse_foreign_input();
  const bool is_number = leaf->kind == Node::Kind::Number, is_constant = leaf->kind == Node::Kind::Constant;
  if (is_number && (numbers == Numbers::Literals || ++number_count_ > most_number_parameters))
    return text_of(*leaf);
  for (std::size_t earlier = 0; earlier < captured.size(); ++earlier)
    if (are_the_same(*captured_leaves[earlier], *leaf)) return std::string(captured[earlier].name);

  std::vector<Argument>& list = is_constant ? constants : captured;
  const std::string& name =
      names_.emplace_back(fmt::format("{}{}", is_constant ? "constant" : "captured", list.size()));
  const bool has_elements =
      std::ranges::any_of(leaf->shape, [&](i64 extent) { return elements_.spans(extent); });
  const std::string_view bound_role =
      has_elements ? "fixed" : api::role_when_bound({leaf->type, leaf->shape});
  declare(is_constant ? bound_role : "in", name, *leaf);
  (is_constant ? constant_leaves_ : captured_leaves).push_back(leaf);
  if (is_number)
    std::visit([&](auto number) { list.emplace_back(name, number); }, leaf->number);
  else
    list.emplace_back(name, leaf->view);
  return name;
}

void Source::declare(std::string_view role, const std::string& name, const Node& node) {
  Words extents;
  for (const i64 extent : node.shape) extents.push_back(elements_.spell(extent));
  parameters_.push_back(fmt::format("{} {}: {}", role, name, api::subscripted(name_of(node.type), extents)));
}

}  // namespace ricci::lazy
