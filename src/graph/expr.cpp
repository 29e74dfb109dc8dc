#include "graph/expr.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>
#include <utility>

#include "graph/build.hpp"
#include "graph/interval.hpp"
#include "support/fail.hpp"

namespace ricci::graph {
namespace {

auto identity(const Node& n) {
  return std::tie(n.op, n.type, n.combine, n.absorbing, n.reach, n.value, n.operands, n.tensor, n.extent);
}

auto identity(const TensorNode& t) {
  return std::tie(t.kind, t.type, t.shape, t.domain, t.body, t.parameter, t.part, t.base, t.targets, t.guard,
                  t.combine, t.collides, t.atomic, t.covers);
}

template <class T>
std::size_t mix(std::size_t seed, Handle<T> handle) {
  return (seed + (handle ? handle->id + 1 : 0)) * 0x9E3779B97F4A7C15 >> 7;
}

std::size_t hash_of(const Node& n) {
  const auto bits = static_cast<std::uint64_t>(n.value.bits);
  std::size_t hash = mix(mix(bits * 61 + static_cast<unsigned>(n.op), n.tensor), n.extent);
  for (const Expr operand : n.operands) hash = mix(hash, operand);
  return hash ^ (bits >> 32);
}

std::size_t hash_of(const TensorNode& t) { return mix(mix(t.parameter, t.body), t.base); }

/// The table is flat and holds the hashes, so that a search in a large graph misses the cache only once.
template <class T>
class Pool {
 public:
  template <class Complete>
  Handle<T> intern(T node, Complete complete) {
    const auto hash = static_cast<std::uint32_t>(hash_of(node) * 0x9E3779B97F4A7C15 >> 32);
    const auto is_it = [&](Slot slot) {
      return slot.hash == hash && identity(nodes[slot.id]) == identity(node);
    };
    if (const Slot found = search(hash, is_it); found.id >= 0) return Handle<T>(&nodes[found.id]);
    if (nodes.size() >= max_nodes)
      fail("the kernel is too large: it expands to more than {} operations", max_nodes);
    node.id = static_cast<int>(nodes.size());
    complete(node);
    if (2 * nodes.size() >= slots_.size())
      for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size())))
        if (slot.id >= 0) add(slot);
    add({hash, node.id});
    return Handle<T>(&nodes.emplace_back(std::move(node)));
  }

  std::deque<T> nodes;

 private:
  struct Slot {
    std::uint32_t hash = 0;
    int id = -1;
  };

  /// The slot that matches, or else the free one that ends the search.
  Slot& search(std::uint32_t hash, const auto& matches) {
    for (std::size_t place = hash;; ++place)
      if (Slot& slot = slots_[place & (slots_.size() - 1)]; slot.id < 0 || matches(slot)) return slot;
  }
  void add(Slot slot) {
    search(slot.hash, [](Slot) { return false; }) = slot;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
};

void summarise_operands(Node& node) {
  node.reads = node.op == Op::Read || node.op == Op::Require || node.op == Op::Search || node.op == Op::State;
  node.reduces = node.op == Op::Reduce || node.op == Op::While;
  if (node.tensor) node.variability = node.tensor->variability;
  if (node.extent) node.variability = node.extent->variability;
  if (node.op == Op::Size) node.variability = Variability::Sizes;
  if (node.op == Op::Require) node.variability = Variability::Call;  // each call reports anew
  if (node.op == Op::State) node.variability = Variability::Call;
  for (const Expr operand : node.operands) {
    node.depth = std::max(node.depth, operand->depth + 1);
    node.variability = std::max(node.variability, operand->variability);
    node.reads |= operand->reads;
    node.reduces |= operand->reduces;
    node.variables.insert(node.variables.end(), operand->variables.begin(), operand->variables.end());
  }
  std::sort(node.variables.begin(), node.variables.end());
  node.variables.erase(std::unique(node.variables.begin(), node.variables.end()), node.variables.end());
  if (node.op == Op::Reduce) std::erase(node.variables, node.operands[0]);
  if (node.op == Op::While)
    for (std::size_t k = 1; k + 2 < node.operands.size(); k += 3)
      std::erase(node.variables, node.operands[k]);
  if (node.is_sealed()) node.depth = 1;
  if (node.depth > max_depth)
    fail("an expression is more than {} operations deep: name some of its parts", max_depth);
}

Variability variability_of(const TensorNode& tensor) {
  Variability most = tensor.base ? tensor.base->variability : Variability::Literal;
  for (const Exprs& list : {tensor.domain, tensor.targets, Exprs{tensor.body, tensor.guard}})
    for (const Expr expr : list)
      if (expr) most = std::max(most, expr->variability);
  return most;
}

}  // namespace

struct Graph::Tables {
  Pool<Node> expressions;
  Pool<TensorNode> tensors;
  i64 indices = 0;
};

Graph::Graph() : tables_(std::make_unique<Tables>()) {}
Graph::~Graph() = default;

Expr Graph::intern(Node node) {
  const Expr expr = tables_->expressions.intern(std::move(node), [&](Node& fresh) {
    fresh.graph = this;
    summarise_operands(fresh);
    fresh.range = bounds_of(fresh);
  });
  // A variable is its own free variable, which it can name only once it has an address.
  if ((expr->is_variable() || expr->op == Op::State) && expr->variables.empty())
    tables_->expressions.nodes.back().variables = {expr};
  return expr;
}

Tensor Graph::intern(TensorNode tensor) {
  return tables_->tensors.intern(std::move(tensor), [&](TensorNode& fresh) {
    fresh.graph = this;
    if (fresh.kind != TensorNode::Kind::Input) fresh.variability = variability_of(fresh);
  });
}

Expr Graph::literal(Scalar value, Type type) { return intern(Node{.type = type, .value = value}); }

Expr Graph::absorbing_zero(Type type) { return intern(Node{.type = type, .absorbing = is_float(type)}); }

Expr Graph::size(int number) { return intern(Node{.op = Op::Size, .value = {number}}); }

Expr Graph::axis(int position, Expr extent) {
  return intern(Node{.op = Op::Axis, .value = {position}, .extent = extent});
}

Exprs Graph::axes(const Exprs& extents) {
  Exprs variables;
  for (const Expr extent : extents) variables.push_back(axis(static_cast<int>(variables.size()), extent));
  return variables;
}

Expr Graph::index(Expr extent) {
  return intern(Node{.op = Op::Index, .value = {tables_->indices++}, .extent = extent});
}

Expr Graph::index_within(Interval range) {
  return intern(Node{.op = Op::Index, .value = {tables_->indices++}, .range = range});
}

Expr Graph::state(Type type) {
  return intern(Node{.op = Op::State, .type = type, .value = {tables_->indices++}});
}

Tensor Graph::input(TensorNode description) {
  description.kind = TensorNode::Kind::Input;
  description.domain = description.shape;
  return intern(std::move(description));
}

Tensor Graph::map(Exprs shape, Expr body, std::string name) {
  for (const Expr variable : body->variables) {
    const auto position = static_cast<std::size_t>(variable->value.bits);
    ensure(variable->op == Op::Axis && position < shape.size() && variable->extent == shape[position],
           "the body of a map has a variable that is not one of its axes");
  }
  TensorNode map{.type = body->type, .shape = shape, .body = body};
  map.domain = std::move(shape);
  map.name = std::move(name);
  return intern(std::move(map));
}

Tensor Graph::scatter(TensorNode description) {
  description.kind = TensorNode::Kind::Scatter;
  description.type = description.base->type;
  description.shape = description.base->shape;
  if (!description.guard) description.guard = boolean(true);
  ensure(description.body->type == description.type && description.targets.size() == description.shape.size(),
         "a scatter does not fit its base");
  return intern(std::move(description));
}

Tensor Graph::list(std::vector<i64> entries) {
  const Expr count = integer(std::ssize(entries));
  Exprs arms;
  for (const i64 entry : entries) arms.push_back(literal({entry}, Type::I32));
  const Tensor tensor = map({count}, choose(axis(0, count), arms), "list");
  TensorNode& node = tables_->tensors.nodes[tensor->id];
  node.unique = std::set(entries.begin(), entries.end()).size() == entries.size();
  node.listed = std::move(entries);
  node.range = tensor->body->range;
  return tensor;
}

Expr Graph::packed_extent(i64 count) {
  const Expr extent = integer(count);
  tables_->expressions.nodes[extent->id].is_packed = true;
  return extent;
}

Tensor Graph::sort(Tensor keys) {
  return intern(TensorNode{.kind = TensorNode::Kind::Sort,
                           .type = Type::I64,
                           .shape = keys->shape,
                           .domain = keys->shape,
                           .base = keys});
}

}  // namespace ricci::graph
