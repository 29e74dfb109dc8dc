// What lies behind a Lazy: a leaf, or statements of the kernel language that compute it from other nodes.
#pragma once

#include <string>
#include <vector>

#include "ricci/lazy.hpp"

namespace ricci::lazy {

using Words = std::vector<std::string>;
using Nodes = std::vector<std::shared_ptr<const Node>>;

class Step;

struct Node {
  enum class Kind { Computed, Borrowed, Constant, Number, Input, Step };
  Kind kind = Kind::Computed;
  Type type = Type::F64;
  Shape shape;
  /// A number, or a formula of numbers alone. Its type gives way to that of an array.
  bool is_weak = false;
  /// As indices, its entries need not be counted from the end.
  bool is_never_negative = false;
  /// It sums or scatters, and so is not worth computing twice.
  bool is_dear = false;
  /// It is a step, or has one among its operands or theirs, read or not.
  bool follows_step = false;

  /// Lines in which `$$` stands for the node, `$0`, `$1`, ... for its operands, and `$#20` for an extent.
  std::string statements;
  mutable Nodes operands;
  /// Operands that follow a step, and are not read because some array is empty. On another rank it may not
  /// be.
  mutable Nodes unread;
  std::string_view operation;  ///< if it is pointwise

  View view;
  std::shared_ptr<const void> owner;  ///< of the view's entries
  std::variant<double, std::int64_t> number;

  std::shared_ptr<Step> step;
  std::int64_t serial = 0;  ///< of a step, in the order of their making
};

Lazy make(Node node);
Lazy borrowed(const View& view, std::shared_ptr<const void> owner);
/// Stands for an argument of a function that is being traced.
Lazy input(Type type, const Shape& shape, bool is_weak);
/// An array that statements of the kernel language compute.
Lazy stated(Type type, const Shape& shape, std::string statements, const std::vector<Lazy>& operands);
/// An array whose entry at indices(rank) is `formula`.
Lazy computed(Type type, const Shape& shape, const std::string& formula, const std::vector<Lazy>& operands,
              bool is_weak = false, std::string_view operation = {});
/// The same where each entry is one of the operands' own.
Lazy rearranged(const Shape& shape, const std::string& formula, const std::vector<Lazy>& operands);

/// The same array, which still needs the steps that these follow.
Lazy without_reading(const std::vector<Lazy>& unread, const Lazy& array);
Lazy zeros(Type type, const Shape& shape, const std::vector<Lazy>& unread);
std::int64_t entries_of(const Shape& shape);

/// "i0", "i1", ...
Words indices(std::size_t count, char letter = 'i');
/// An extent in a statement, which may become a run-time size.
std::string extent_text(std::int64_t extent);
/// "name[i0 < 2,i1 < 3] = formula", as a line.
std::string assignment(std::string_view name, const Shape& shape, const std::string& formula);
/// Such as "$1[i0,i2]".
std::string entry(std::size_t operand, const Words& subscripts);
/// The subscripts with which an array broadcasts along the last of these indices.
Words broadcast_subscripts(const Shape& own, const Words& indices);
std::string cast(const std::string& formula, Type from, Type to);
/// A float's text is that of a float.
std::string literal(std::variant<double, std::int64_t> number);

/// `what` names the operation in messages.
Shape broadcast(const std::vector<Lazy>& operands, std::string_view what);
/// NumPy's result_type.
Type common_type(const std::vector<Lazy>& operands);
/// False only for a whole number that an integer type cannot hold.
bool fits(const Lazy& operand, Type type);
void require_fit(const Lazy& operand, Type type);
/// Counts a negative one from the end.
std::size_t axis_among(std::int64_t axis, std::size_t rank, std::string_view what);

}  // namespace ricci::lazy
