#include "parallel/tape.hpp"

#include <utility>

#include "runtime/overlap.hpp"
#include "runtime/owners.hpp"
#include "support/fail.hpp"

namespace ricci::tracing {

using Kind = Node::Kind;

Tape& Tape::of_this_thread() {
  thread_local Tape tape;
  return tape;
}

Tape& Tape::recording() {
  Tape& tape = of_this_thread();
  if (!tape.is_recording_)
    fail(
        "traced values, and entries such as x(i), exist only in the body of a parallel loop; on the host, "
        "use to_vector() or data()");
  return tape;
}

void Tape::start() {
  origin_ = now() + 1;
  structure.nodes.clear();
  structure.operands.clear();
  structure.uses.clear();
  reals.clear();
  integers.clear();
  arrays.clear();
  scopes_.clear();
  contents_.clear();
  loop_ = none;
  is_recording_ = true;
}

Id Tape::id_of(Value value) const {
  const i64 id = static_cast<i64>(value) - origin_;
  if (id < 0 || id >= structure.size() || !structure.is_within(loop_, structure.nodes[id].loop))
    fail("a traced value or a Scratch is used after the end of the loop that made it");
  return static_cast<Id>(id);
}

Id Tape::add(Node node, std::span<const Id> operands) {
  constexpr Id most_nodes = 100'000;
  if (structure.size() == most_nodes)
    fail(
        "the body of a parallel loop has more than {} operations; a plain 'for' in it is unrolled, so nest a "
        "parallel_for or parallel_reduce instead",
        most_nodes);
  node.first_operand = static_cast<Id>(structure.operands.size());
  node.operand_count = static_cast<std::uint8_t>(operands.size());
  node.loop = loop_;
  for (const Id operand : operands) structure.operands.push_back(operand);
  structure.nodes.push_back(node);
  return structure.size() - 1;
}

Id Tape::literal(int number, Type type) {
  return add({.kind = Kind::Literal, .type = type, .detail = number});
}

Id Tape::integer(i64 number, Use use, Type type) {
  integers.push_back(number);
  structure.uses.push_back(use);
  return add({.kind = Kind::Integer, .type = type, .detail = static_cast<int>(integers.size()) - 1});
}

Id Tape::compute(Operation operation, Type type, std::initializer_list<Id> operands) {
  for (std::size_t side = 0; operands.size() == 2 && side < 2; ++side)
    if (const Node& node = structure[operands.begin()[side]];
        node.kind == Kind::Identity && node.operation == operation)
      return operands.begin()[1 - side];
  return add({.type = type, .operation = operation}, operands);
}

Id Tape::array(const View& view) {
  for (const Contents& known : contents_) {
    if (structure[known.array].kind != Kind::Array) continue;
    View& other = arrays[structure[known.array].detail];
    if (other.data() != view.data() || other.index_base() != view.index_base() ||
        !runtime::is_same_array(other, view))
      continue;
    if (other.is_read_only() && !view.is_read_only()) other = view;
    return known.array;
  }
  // Arrays belong to no loop.
  const Id inner = std::exchange(loop_, none);
  Ids extents;
  for (const i64 extent : view.shape())
    extents.push_back(integer(extent, extents.size() > 0             ? Use::Extent
                                      : view.slice_offsets().empty() ? Use::FirstExtent
                                                                     : Use::Stack));
  const Id id =
      add({.kind = Kind::Array, .type = view.type(), .detail = static_cast<int>(arrays.size())}, extents);
  loop_ = inner;
  arrays.push_back(view);
  runtime::add_owners(view, owners);
  return contents_.emplace_back(Contents{id}).array;
}

Id Tape::scratch(Type type, std::span<const Id> extents, Id owner) {
  const Id id = add({.kind = Kind::Scratch, .type = type}, extents);
  structure.nodes[id].loop = owner;
  mark_as_writing(owner);
  return contents_.emplace_back(Contents{id}).array;
}

Id& Tape::last_store_to(Id array) {
  return std::ranges::lower_bound(contents_, array, {}, &Contents::array)->last_store;
}

Id Tape::load(Id array, std::span<const Id> subscripts) {
  if (subscripts.size() != structure[array].operand_count)
    fail("an array with {} axes is given {} subscripts", structure[array].operand_count, subscripts.size());
  Ids operands;
  operands.push_back(array);
  for (const Id subscript : subscripts) operands.push_back(subscript);
  return add({.kind = Kind::Load, .type = structure[array].type, .detail = last_store_to(array)}, operands);
}

Id Tape::guard() const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope)
    if (scope->condition != none) return scope->node;
  return none;
}

void Tape::mark_as_writing(Id loop) {
  for (; loop != none; loop = structure[loop].loop) structure.nodes[loop].detail = 1;
}

void Tape::store(Id load, Operation combine, Id value) {
  if (structure[load].kind != Kind::Load) fail("only an entry of an array, such as x(i), can be written");
  const std::array operands{load, value, guard()};
  last_store_to(structure.operands_of(load)[0]) = add({.kind = Kind::Store, .operation = combine},
                                                      std::span(operands).first(operands[2] == none ? 2 : 3));
  mark_as_writing(loop_);
}

void Tape::assign(Variable& variable, Id value) {
  const Type type = structure[value].type;
  Id condition = none;
  for (const Scope& scope : scopes_) {
    if (origin_ + scope.node < variable.birth) continue;
    if (scope.condition == none)
      fail(
          "the body of a parallel loop assigns to a variable from outside it; gather a result with "
          "parallel_reduce, or write to an array");
    condition = condition == none ? scope.condition
                                  : compute(Operation::And, Type::Bool, {condition, scope.condition});
  }
  if (condition != none) {
    const Id old = variable.value == Value::None ? literal(0, type) : id_of(variable.value);
    value = compute(Operation::Select, type, {condition, value, old});
  }
  variable.value = value_of(value);
}

Id Tape::open_loop(std::span<const Id> bounds) {
  loop_ = scopes_.emplace_back(Scope{add({.kind = Kind::Loop}, bounds)}).node;
  for (int axis = 0; axis < std::ssize(bounds) / 2; ++axis)
    add({.kind = Kind::Index, .detail = axis}, std::array{loop_});
  return loop_;
}

// A branch always adds a node, so that variables from inside it are younger than all from before it.
void Tape::open_branch(Id condition) {
  const Id outer = guard();
  const Id all = outer == none ? compute(Operation::Cast, Type::Bool, {condition})
                               : compute(Operation::And, Type::Bool, {outer, condition});
  scopes_.push_back({all, condition});
}

void Tape::close() {
  if (scopes_.back().condition == none) {
    add({.kind = Kind::End});
    loop_ = structure[loop_].loop;
  }
  scopes_.pop_back();
}

}  // namespace ricci::tracing
