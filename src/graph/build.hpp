// Building expressions. Constants fold, and i64 arithmetic takes a canonical form, so that equal affine
// expressions are equal handles. Floating-point arithmetic is never reassociated.
#pragma once

#include <optional>

#include "graph/expr.hpp"

namespace ricci::graph {

/// Any operation after Cast. The operands have one type, but for the condition of a Select.
Expr make(Op op, Expr a, Expr b = {}, Expr c = {});
Expr cast(Expr value, Type type);

/// The guard is dropped where the subscripts are evidently in range; without one they must be in range.
Expr read(Tensor tensor, Exprs subscripts, Expr guard = {});
/// `combine` is Add, Mul, Min or Max. If the index has an extent, `count` is that extent.
Expr reduce(Op combine, Expr index, Expr count, Expr body);
Expr require(Expr condition, Expr subscript, int check);
Expr search(Tensor sorted, Expr first, Expr end, Expr key);

/// A node like `original`, on other operands.
Expr rebuild(Expr original, Exprs operands);

inline Expr operator+(Expr a, Expr b) { return make(Op::Add, a, b); }
inline Expr operator-(Expr a, Expr b) { return make(Op::Sub, a, b); }
inline Expr operator*(Expr a, Expr b) { return make(Op::Mul, a, b); }
inline Expr operator+(Expr a, i64 b) { return a + a->graph->integer(b); }
inline Expr operator-(Expr a, i64 b) { return a - a->graph->integer(b); }
inline Expr operator*(Expr a, i64 b) { return a * a->graph->integer(b); }
inline Expr floor_div(Expr a, Expr b) { return make(Op::FloorDiv, a, b); }
inline Expr floor_div(Expr a, i64 b) { return floor_div(a, a->graph->integer(b)); }
inline Expr ceil_div(Expr a, i64 b) { return floor_div(a + (b - 1), b); }
inline Expr mod(Expr a, Expr b) { return make(Op::Mod, a, b); }
inline Expr less(Expr a, Expr b) { return make(Op::Less, a, b); }
inline Expr less_equal(Expr a, Expr b) { return make(Op::LessEqual, a, b); }
inline Expr equal(Expr a, Expr b) { return make(Op::Equal, a, b); }
inline Expr both(Expr a, Expr b) { return make(Op::And, a, b); }
inline Expr either(Expr a, Expr b) { return make(Op::Or, a, b); }
inline Expr negation(Expr a) { return make(Op::Not, a); }
inline Expr select(Expr condition, Expr yes, Expr no) { return make(Op::Select, condition, yes, no); }
/// arms[position - first]. A long list is halved, so that one of any length stays shallow.
Expr choose(Expr position, std::span<const Expr> arms, i64 first = 0);
/// 0 <= subscript < extent.
Expr in_range(Expr subscript, Expr extent);

/// The value of an integer or bool literal.
std::optional<i64> constant(Expr expr);
inline bool is_true(Expr expr) { return constant(expr) == 1; }
inline bool is_false(Expr expr) { return constant(expr) == 0; }
bool depends_on(Expr expr, Expr variable);
/// Whether it is a function of sizes alone.
inline bool is_size(Expr expr) { return expr->variables.empty() && !expr->reads && !expr->reduces; }

/// The number of points in a box; 0 if an extent is negative.
Expr volume(Graph& graph, const Exprs& extents);
/// A point's place in a box whose last axis is fastest, and the inverse.
Expr flatten(Graph& graph, std::span<const Expr> point, const Exprs& extents);
Exprs unflatten(Expr place, const Exprs& extents);

}  // namespace ricci::graph
