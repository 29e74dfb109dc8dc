// What an expression of the language stands for: a shape, and a formula for each entry.
#pragma once

#include <functional>

#include "graph/build.hpp"
#include "support/promotion.hpp"

namespace ricci::frontend {

using graph::Expr;
using graph::Exprs;
using graph::Graph;
using graph::Tensor;

class Packing;
/// One for each axis, and null where it is plain; or none at all.
using Packings = std::vector<const Packing*>;

struct Value {
  Exprs shape;
  Expr body;  ///< of the Axis variables of the shape, and of the indices in scope
  /// Made of literals, sizes and indices: it is held as i64 or f64, and takes the type of what it meets.
  bool weak = false;
  Packings packings;
  Expr imaginary;  ///< of a complex value, whose real part is `body`

  const Packing* packing(std::size_t axis) const { return axis < packings.size() ? packings[axis] : nullptr; }

  Type type() const { return imaginary ? complex_type(body->type) : body->type; }
  Graph& graph() const { return *body->graph; }

  /// The parts that it has, as they lie in an array of its type.
  std::vector<Part> parts() const;
  /// The imaginary part of a real value is a zero that drops out of sums and products.
  Value part(Part which) const;
  /// With a formula that follows from each part's own.
  Value mapped(const std::function<Expr(Expr)>& formula) const;
};

/// What `make` gives for each part that a value like `model` has, put together.
Value by_parts(const Value& model, const std::function<Value(Part)>& make);
/// The shape, full of zeros.
Value zeros(Value shape, Graph& graph, Type type);

/// The entries at `subscripts`. An axis whose subscript is null or missing is kept. The subscripts must be in
/// range wherever `guard` holds.
Value slice(const Value& array, const Exprs& subscripts, Expr guard = {});

/// The parts along a new first axis. They have one type, and each has the given shape or is a scalar.
Value stack(const std::vector<Value>& parts, const Exprs& shape);

// A tensor that holds a real value has an axis for each of some block variables, and then the value's own
// axes.

/// The value that the tensor holds.
Value contents(Tensor tensor, const Exprs& block_variables);
/// The tensor whose contents() the value is, if any.
Tensor holder(const Value& value, const Exprs& block_variables);
/// The holder(), or else a new map. The block variables include each index that the value depends on.
Tensor store(const Value& value, const Exprs& block_variables, std::string_view name);

Exprs extents_of(const Exprs& variables);
/// A fresh Index variable for each extent.
Exprs indices_over(Graph& graph, const Exprs& extents);
Exprs joined(Exprs first, const Exprs& second);
bool depends_on_any(Expr expr, const Exprs& variables);

}  // namespace ricci::frontend
