#include "lazy/node.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "api/einsum_source.hpp"
#include "support/fail.hpp"
#include "support/promotion.hpp"
#include "support/scalar.hpp"

namespace ricci {
namespace lazy {
namespace {

/// Frees a chain of any length without recursion.
void destroy(const Node* node) {
  thread_local Nodes* pending = nullptr;
  Nodes operands = std::move(node->operands);
  std::ranges::move(node->unread, std::back_inserter(operands));
  delete node;
  if (pending != nullptr) {
    std::ranges::move(operands, std::back_inserter(*pending));
    return;
  }
  for (pending = &operands; !operands.empty();) {
    const std::shared_ptr<const Node> last = std::move(operands.back());
    operands.pop_back();
  }
  pending = nullptr;
}

Nodes following_steps(const std::vector<Lazy>& arrays) {
  Nodes nodes;
  for (const Lazy& array : arrays)
    if (array.node()->follows_step) nodes.push_back(array.node());
  return nodes;
}

Node description(Type type, const Shape& shape, std::string statements, const std::vector<Lazy>& operands) {
  // Subscripts of an empty array may be out of range, so it reads nothing.
  if (entries_of(shape) == 0)
    return {.type = type,
            .shape = shape,
            .statements = assignment("$$", shape, cast("i64(0)", Type::I64, type)),
            .unread = following_steps(operands)};
  Node node{.type = type, .shape = shape, .statements = std::move(statements)};
  for (const Lazy& operand : operands) node.operands.push_back(operand.node());
  return node;
}

}  // namespace

Lazy make(Node node) {
  if (node.view.index_base() != 0) fail("the indices of lazy arrays count from 0");
  if (is_complex(node.type))
    fail("lazy arrays cannot hold {}: give complex arrays to a kernel or an einsum", name_of(node.type));
  node.is_never_negative |= is_unsigned(node.type);
  node.follows_step =
      node.step || !node.unread.empty() ||
      std::ranges::any_of(node.operands, [](const auto& operand) { return operand->follows_step; });
  return Lazy(std::shared_ptr<const Node>(new Node(std::move(node)), destroy));
}

Lazy borrowed(const View& view, std::shared_ptr<const void> owner) {
  return make({.kind = Node::Kind::Borrowed,
               .type = view.type(),
               .shape = view.shape(),
               .view = view,
               .owner = std::move(owner)});
}

Lazy input(Type type, const Shape& shape, bool is_weak) {
  return make({.kind = Node::Kind::Input, .type = type, .shape = shape, .is_weak = is_weak});
}

Lazy stated(Type type, const Shape& shape, std::string statements, const std::vector<Lazy>& operands) {
  Node node = description(type, shape, std::move(statements), operands);
  node.is_dear = !node.operands.empty();
  return make(std::move(node));
}

Lazy computed(Type type, const Shape& shape, const std::string& formula, const std::vector<Lazy>& operands,
              bool is_weak, std::string_view operation) {
  Node node = description(type, shape, assignment("$$", shape, formula), operands);
  node.operation = operation;
  node.is_weak = is_weak;
  return make(std::move(node));
}

Lazy rearranged(const Shape& shape, const std::string& formula, const std::vector<Lazy>& operands) {
  Node node = description(operands[0].type(), shape, assignment("$$", shape, formula), operands);
  node.is_never_negative =
      std::ranges::all_of(operands, [](const Lazy& operand) { return operand.node()->is_never_negative; });
  return make(std::move(node));
}

Lazy without_reading(const std::vector<Lazy>& unread, const Lazy& array) {
  const Nodes nodes = following_steps(unread);
  if (nodes.empty()) return array;
  Node node = description(array.type(), array.shape(),
                          assignment("$$", array.shape(), entry(0, indices(array.rank()))), {array});
  node.unread.insert(node.unread.end(), nodes.begin(), nodes.end());
  return make(std::move(node));
}

Lazy zeros(Type type, const Shape& shape, const std::vector<Lazy>& unread) {
  return without_reading(unread, computed(type, shape, cast("i64(0)", Type::I64, type), {}));
}

// The view refuses negative extents, and more entries than can be counted.
std::int64_t entries_of(const Shape& shape) { return View(nullptr, Type::F64, shape).size(); }

std::string extent_text(std::int64_t extent) { return fmt::format("$#{}", extent); }

std::string assignment(std::string_view name, const Shape& shape, const std::string& formula) {
  Words bounds = indices(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) bounds[axis] += " < " + extent_text(shape[axis]);
  return fmt::format("{} = {}\n", api::subscripted(name, bounds), formula);
}

Words indices(std::size_t count, char letter) {
  Words names;
  for (std::size_t axis = 0; axis < count; ++axis) names.push_back(fmt::format("{}{}", letter, axis));
  return names;
}

std::string entry(std::size_t operand, const Words& subscripts) {
  return api::subscripted(fmt::format("${}", operand), subscripts);
}

Words broadcast_subscripts(const Shape& own, const Words& indices) {
  Words subscripts(indices.end() - std::ssize(own), indices.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis)
    if (own[axis] == 1) subscripts[axis] = "0";
  return subscripts;
}

std::string cast(const std::string& formula, Type from, Type to) {
  if (from == to) return formula;
  return to == Type::Bool ? fmt::format("({} != 0)", formula) : fmt::format("{}({})", name_of(to), formula);
}

std::string literal(std::variant<double, std::int64_t> number) {
  if (const auto* whole = std::get_if<std::int64_t>(&number))
    return *whole == std::numeric_limits<i64>::min() ? fmt::format("({} - 1)", *whole + 1)
                                                     : std::to_string(*whole);
  const double real = std::get<double>(number);
  const std::string text = fmt::format("{}", real);
  return text.find_first_not_of("-0123456789") == text.npos ? text + ".0" : text;
}

Shape broadcast(const std::vector<Lazy>& operands, std::string_view what) {
  std::vector<i64> extents;
  for (const Lazy& operand : operands) {
    const Shape& own = operand.shape();
    if (own.size() > extents.size()) extents.insert(extents.begin(), own.size() - extents.size(), 1);
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      i64& extent = extents[extents.size() - own.size() + axis];
      if (extent == 1) extent = own[axis];
      if (own[axis] == 1 || own[axis] == extent) continue;
      Words shapes;
      for (const Lazy& one : operands) shapes.push_back(to_string(one.shape()));
      fail("{}: the shapes {} do not broadcast together", what, fmt::join(shapes, " and "));
    }
  }
  return extents;
}

Type common_type(const std::vector<Lazy>& operands) {
  Type strong = Type::Bool, weak = Type::Bool;
  for (const Lazy& operand : operands) {
    Type& type = operand.node()->is_weak ? weak : strong;
    type = promoted(type, operand.type()).value_or(Type::F64);
  }
  const bool gives_way = is_float(strong) || weak == Type::Bool || (is_integer(strong) && is_integer(weak));
  return gives_way ? strong : weak;
}

bool fits(const Lazy& operand, Type type) {
  const auto* whole = std::get_if<i64>(&operand.node()->number);
  return whole == nullptr || !is_integer(type) ||
         (convert({*whole}, Type::I64, type).bits == *whole && (*whole >= 0 || !is_unsigned(type)));
}

void require_fit(const Lazy& operand, Type type) {
  if (!fits(operand, type))
    fail("the number {} does not fit {}", std::get<i64>(operand.node()->number), name_of(type));
}

std::size_t axis_among(std::int64_t axis, std::size_t rank, std::string_view what) {
  const auto count = static_cast<i64>(rank);
  if (axis < -count || axis >= count) fail("{}: there is no axis {} among {}", what, axis, rank);
  return axis < 0 ? axis + count : axis;
}

}  // namespace lazy

using lazy::Node;

Lazy::Lazy(const Array& array) : Lazy(lazy::borrowed(array, std::make_shared<Array>(array))) {}
Lazy::Lazy(const View& view) : Lazy(lazy::borrowed(view, nullptr)) {}

Lazy Lazy::whole(std::int64_t number, bool is_unsigned) {
  if (is_unsigned && number < 0)
    fail("{} is too large for a plain number: put it in an array of u64", static_cast<std::uint64_t>(number));
  return weak(number);
}

Lazy Lazy::weak(std::variant<double, std::int64_t> number) {
  const Type type = std::holds_alternative<double>(number) ? Type::F64 : Type::I64;
  return lazy::make({.kind = Node::Kind::Number, .type = type, .is_weak = true, .number = number});
}

Type Lazy::type() const { return node_->type; }
const Shape& Lazy::shape() const { return node_->shape; }
std::int64_t Lazy::size() const { return lazy::entries_of(shape()); }

Lazy arange(std::int64_t count) {
  const Shape shape{std::max<i64>(count, 0)};
  Node node = lazy::description(Type::I64, shape, lazy::assignment("$$", shape, "i64(i0)"), {});
  node.is_never_negative = true;
  return lazy::make(std::move(node));
}

}  // namespace ricci
