// The tensor graph: immutable, interned tensors whose bodies are immutable, interned scalar expressions.
//
// Equal structure means equal handles, which is all that common subexpressions need. Every expression is safe
// to evaluate wherever its variables are in range: a read that might stray carries its own guard, so `where`
// is a plain selection and any part of an expression may be moved, shared or vectorised.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/signature.hpp"
#include "support/scalar.hpp"

namespace ricci::graph {

class Graph;
struct Node;
struct TensorNode;

/// A pointer to an interned node, which may be null. The order is that of creation, so it is reproducible.
template <class T>
class Handle {
 public:
  Handle() = default;
  explicit Handle(const T* node) : node_(node) {}
  const T* operator->() const { return node_; }
  const T* get() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Handle&) const = default;
  std::strong_ordering operator<=>(const Handle& other) const { return node_->id <=> other->id; }

 private:
  const T* node_ = nullptr;
};

using Expr = Handle<Node>;
using Tensor = Handle<TensorNode>;
using Exprs = std::vector<Expr>;

/// Inclusive bounds on an integer or bool.
struct Interval {
  i64 low = std::numeric_limits<i64>::min();
  i64 high = std::numeric_limits<i64>::max();

  bool within(i64 least, i64 most) const { return low >= least && high <= most; }
};

/// How often a value can change, from never to every call.
enum class Variability : std::uint8_t { Literal, Const, Sizes, Fixed, Call };

/// How much of the hardware an axis may be spread over. That usually follows from the extent's value.
enum class Reach : std::uint8_t {
  Usual,
  Lane,  ///< its entries share their work, so one lane should have them all
  Local,
  Batch,
};

/// A scalar expression. Subscripts, sizes and variables are i64.
///
///   Literal  `value`. With `absorbing` it is a zero of a `const` table, which swallows even a NaN factor.
///   Size     the run-time size number `value`.
///   Axis     position `value` of the enclosing tensor's domain, in [0, extent).
///   Index    any other variable, from 0. It takes every value below `extent`, unless that is null.
///   Read     tensor[operands but the last] where the last operand, the guard, holds; elsewhere any value.
///   Reduce   operands {index, count, body}: `combine` over the body for index in [0, count), in order.
///   Require  operands {condition, subscript}: the condition; where it is false, check number `value` fails.
///   Search   operands {first, end, key}: the first place in [first, end) of the sorted `tensor` whose entry
///            is not below the key, or else `end`.
///   State    a variable of any type that a While binds. It counts as data, so it `reads`.
///   While    a loop or a branch, which graph/loop.hpp describes. It `reduces`.
///   Result   operands {loop, check}: the last value of the loop's state number `value`.
///   Cast     to its operand's own type, it *seals* a value that lowering has computed already. Nothing looks
///            inside, so its depth is that of a leaf.
struct Node {
  Op op = Op::Literal;
  Type type = Type::I64;
  Op combine = Op::Add;
  bool absorbing = false;
  Reach reach = Reach::Usual;  ///< of the axes whose extent this Literal is
  Scalar value;
  Exprs operands;
  Tensor tensor;
  Expr extent;

  // The rest follows from the above.
  Graph* graph = nullptr;
  int id = 0;
  int depth = 1;
  Interval range;
  Variability variability = Variability::Literal;
  bool reads = false;      ///< holds a Read, Require or Search
  bool reduces = false;    ///< holds a Reduce
  bool is_packed = false;  ///< the extent of a packed axis
  Exprs variables;         ///< the free Axis, Index and State nodes, sorted

  bool is_variable() const { return op == Op::Axis || op == Op::Index; }
  bool is_sealed() const { return op == Op::Cast && type == operands[0]->type; }
  std::span<const Expr> subscripts() const { return std::span(operands).first(operands.size() - 1); }
  Expr guard() const { return operands.back(); }
};

/// An array. Its extents depend on sizes alone; a negative one means that it is empty.
struct TensorNode {
  enum class Kind : std::uint8_t {
    Input,    ///< what that `part` of parameter number `parameter` holds when the call starts
    Map,      ///< `body` at each point
    Scatter,  ///< `base`, with `body` sent to `targets` from each point of the domain where `guard` holds
    Sort,     ///< the distinct i64 keys of `base`, in order
  };
  Kind kind = Kind::Map;
  Type type = Type::F64;
  Exprs shape;
  Exprs domain;  ///< the extents of the Axis variables: for all but a Scatter, the shape
  Expr body;
  int parameter = -1;
  Part part = Part::Whole;

  Tensor base;
  Exprs targets;  ///< in range wherever `guard` holds
  Expr guard;
  std::optional<Op> combine;  ///< Add, Mul, Min or Max, in the domain's order; none to overwrite
  bool collides = false;      ///< several points may be combined into one entry
  bool atomic = false;        ///< in any order. Where hardware sees to that, lowering clears `collides`
  bool covers = false;        ///< each entry is written exactly once, so the base is never seen

  // The rest is no part of a tensor's identity.
  Graph* graph = nullptr;
  int id = 0;
  std::string name;
  Variability variability = Variability::Call;
  bool unique = false;            ///< an Input or a list in which no value repeats
  std::vector<i64> listed;        ///< the entries of a list
  std::optional<Interval> range;  ///< of the entries of a list, or of an Input that stands for one
  runtime::TableStructure structure;

  int rank() const { return static_cast<int>(shape.size()); }
};

/// The deepest expression, and the most nodes, that a graph accepts.
inline constexpr int max_depth = 1500;
inline constexpr int max_nodes = 2'000'000;

/// Owns the nodes. Build expressions with graph/build.hpp, which simplifies them.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Expr literal(Scalar value, Type type);
  Expr integer(i64 value) { return literal({value}, Type::I64); }
  Expr boolean(bool value) { return literal({value}, Type::Bool); }
  /// `value`, converted to `type`.
  Expr number(double value, Type type) {
    return literal(convert(Scalar::of_real(value), Type::F64, type), type);
  }
  Expr absorbing_zero(Type type);
  Expr size(int number);
  Expr axis(int position, Expr extent);
  /// The Axis variables of a domain.
  Exprs axes(const Exprs& extents);
  /// A fresh variable that takes every value in [0, extent). The extent depends on sizes alone.
  Expr index(Expr extent);
  /// A fresh variable of which only the bounds are known, as when its count depends on other variables or
  /// data.
  Expr index_within(Interval range);
  /// A fresh State.
  Expr state(Type type);
  /// A fresh variable with the range of another.
  Expr index_like(Expr other) { return other->extent ? index(other->extent) : index_within(other->range); }

  /// Takes `type`, `shape`, `parameter`, `part`, `name`, `variability`, `unique` and `structure` from the
  /// description.
  Tensor input(TensorNode description);
  /// The body's only free variables are axes(shape). Equal maps are one tensor, under the first name.
  Tensor map(Exprs shape, Expr body, std::string name = {});
  /// Takes `base`, `domain`, `targets`, `guard`, `body`, `combine`, `collides`, `atomic`, `covers` and `name`
  /// from the description.
  Tensor scatter(TensorNode description);
  Tensor sort(Tensor keys);
  /// A Map of i32 whose entries the compiler knows, so that a read at a constant place is a constant.
  Tensor list(std::vector<i64> entries);
  /// A literal that is known as the extent of a packed axis.
  Expr packed_extent(i64 count);

  /// The same literal, as the extent of such axes.
  Expr with_reach(Expr extent, Reach reach) { return intern({.reach = reach, .value = extent->value}); }

  /// Interns a node as it stands.
  Expr intern(Node node);

 private:
  Tensor intern(TensorNode tensor);

  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace ricci::graph

template <class T>
struct std::hash<ricci::graph::Handle<T>> {
  std::size_t operator()(ricci::graph::Handle<T> handle) const { return std::hash<const T*>{}(handle.get()); }
};
