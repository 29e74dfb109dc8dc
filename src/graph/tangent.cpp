#include "graph/tangent.hpp"

#include <algorithm>
#include <numbers>

#include "graph/build.hpp"
#include "graph/loop.hpp"
#include "graph/rewrite.hpp"
#include "support/fail.hpp"

namespace ricci::graph {
namespace {

Expr quotient(Expr a, Expr b) { return a->absorbing ? a : make(Op::Div, a, b); }

/// Of a function of one argument x, whose value is y.
Expr slope_of_function(Op op, Expr x, Expr y, Expr dx) {
  using std::numbers::ln2, std::numbers::ln10, std::numbers::inv_sqrtpi;
  const auto number = [&](double value) { return x->graph->number(value, x->type); };
  const Expr one = number(1);
  const auto root = [](Expr square) { return make(Op::Sqrt, square); };
  const auto bell = [&] { return make(Op::Exp, make(Op::Neg, x * x)); };
  switch (op) {
    case Op::Neg: return make(Op::Neg, dx);
    case Op::Abs: return select(less(x, number(0)), make(Op::Neg, dx), dx);
    case Op::Sqrt: return quotient(number(0.5), y) * dx;
    case Op::Cbrt: return quotient(dx, number(3) * (y * y));
    case Op::Exp: return y * dx;
    case Op::Exp2: return number(ln2) * y * dx;
    case Op::Expm1: return make(Op::Exp, x) * dx;
    case Op::Log: return quotient(one, x) * dx;
    case Op::Log2: return quotient(dx, number(ln2) * x);
    case Op::Log10: return quotient(dx, number(ln10) * x);
    case Op::Log1p: return quotient(dx, one + x);
    case Op::Sin: return make(Op::Cos, x) * dx;
    case Op::Cos: return make(Op::Neg, make(Op::Sin, x) * dx);
    case Op::Tan: return (one + y * y) * dx;
    case Op::Asin: return quotient(dx, root((one - x) * (one + x)));
    case Op::Acos: return make(Op::Neg, slope_of_function(Op::Asin, x, y, dx));
    case Op::Atan: return quotient(dx, one + x * x);
    case Op::Sinh: return make(Op::Cosh, x) * dx;
    case Op::Cosh: return make(Op::Sinh, x) * dx;
    case Op::Tanh: return (one - y) * (one + y) * dx;
    case Op::Asinh: return quotient(dx, make(Op::Hypot, x, one));
    case Op::Acosh: return quotient(dx, root((x - one) * (x + one)));
    case Op::Atanh: return quotient(dx, (one - x) * (one + x));
    case Op::Erf: return number(2 * inv_sqrtpi) * bell() * dx;
    case Op::Erfc: return number(-2 * inv_sqrtpi) * bell() * dx;
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::Rint: return x->graph->absorbing_zero(x->type);
    default: bug("a function has no derivative");
  }
}

/// Of a function of a and b, whose value is y.
Expr slope_of_function(Op op, Expr a, Expr b, Expr y, Expr da, Expr db) {
  const auto number = [&](double value) { return a->graph->number(value, a->type); };
  const auto sign = [&](Expr x) { return make(Op::Copysign, number(1), x); };
  const auto unless_zero = [&](Expr x, Expr value) { return select(equal(x, number(0)), number(0), value); };
  switch (op) {
    case Op::Add: return da + db;
    case Op::Sub: return da - db;
    case Op::Mul: return da * b + a * db;
    // All directions share the reciprocal.
    case Op::Div: return (da - y * db) * quotient(number(1), b);
    case Op::FloorDiv: return a->graph->absorbing_zero(a->type);
    case Op::Mod:
    case Op::Fmod: return da - make(Op::Rint, quotient(a - y, b)) * db;
    case Op::Min: return select(less(b, a), db, da);
    case Op::Max: return select(less(a, b), db, da);
    case Op::Pow:
      return unless_zero(b, b * make(Op::Pow, a, b - number(1))) * da +
             unless_zero(y, y * make(Op::Log, a)) * db;
    case Op::Atan2: return quotient(b * da - a * db, a * a + b * b);
    case Op::Hypot: return quotient(a * da + b * db, y);
    case Op::Copysign: return sign(a) * sign(b) * da;
    default: bug("a function has no derivative");
  }
}

/// The operands are an index, a count and a term. Equal extremes share alike.
Expr slope_of_reduction(Op combine, const Exprs& operands, Expr y, Expr slope) {
  const Expr index = operands[0], count = operands[1], term = operands[2];
  if (combine == Op::Add) return reduce(Op::Add, index, count, slope);
  Graph& graph = *term->graph;
  const Expr zero = graph.number(0, term->type), one = graph.number(1, term->type);
  const Expr chosen = graph.index_like(index);
  Substitution at_chosen({index}, {chosen});
  const auto sum = [&](Expr body) { return reduce(Op::Add, chosen, count, body); };
  if (combine == Op::Mul)
    return sum(at_chosen(slope) * reduce(Op::Mul, index, count, select(equal(index, chosen), one, term)));
  const Expr is_extreme = equal(at_chosen(term), y);
  return quotient(sum(select(is_extreme, at_chosen(slope), zero)),
                  make(Op::Max, sum(select(is_extreme, one, zero)), one));
}

Expr slope_of(Expr original, const Exprs& x, const Exprs& dx, Expr y) {
  switch (original->op) {
    case Op::Cast: return cast(dx[0], original->type);
    case Op::Select: return select(x[0], dx[1], dx[2]);
    case Op::Fma: return dx[0] * x[1] + x[0] * dx[1] + dx[2];
    case Op::Reduce: return slope_of_reduction(original->combine, x, y, dx[2]);
    default:
      return x.size() == 1 ? slope_of_function(original->op, x[0], y, dx[0])
                           : slope_of_function(original->op, x[0], x[1], y, dx[0], dx[1]);
  }
}

Expr read_like(Tensor tensor, const Exprs& operands) {
  return read(tensor, {operands.begin(), operands.end() - 1}, operands.back());
}

}  // namespace

std::vector<Tensor> tensors_behind(Expr expr) {
  std::vector<Tensor> roots;
  walk({expr}, [&](Expr part) {
    if (part->tensor) roots.push_back(part->tensor);
  });
  return topological_order(roots);
}

// No parameter has a negative number, and a fresh variable makes this one unlike any other step's.
Tangents::Tangents(Graph& graph)
    : graph_(graph), step_(graph.input({.parameter = -2 - graph.index_within({})->id, .name = "step"})) {
  expressions_[read(step_, {})] = {graph.absorbing_zero(Type::F64), graph.number(1, Type::F64)};
}

Expr Tangents::moved(Expr value, Expr direction) const {
  return value + cast(read(step_, {}), value->type) * direction;
}

Expr Tangents::of(Expr expr) {
  for (const Tensor tensor : tensors_behind(expr))
    if (step_ < tensor && !tensors_.contains(tensor)) tensors_.emplace(tensor, differentiate(tensor));
  return dual_of(expr).slope;
}

Tangents::Dual<Tensor> Tangents::dual_of(Tensor tensor) const {
  const auto found = tensors_.find(tensor);
  return found != tensors_.end() ? found->second : Dual<Tensor>{tensor, {}};
}

Tangents::Dual<Expr> Tangents::dual_of(Expr expr) {
  if (const auto found = expressions_.find(expr); found != expressions_.end()) return found->second;
  Dual<Expr> dual = differentiate(expr);
  // A direction of 0 must hide an infinite slope, and its terms should cost nothing.
  if (dual.slope == graph_.number(0, dual.slope->type)) dual.slope = graph_.absorbing_zero(dual.slope->type);
  return expressions_.emplace(expr, dual).first->second;
}

/// If the expression is the body of a map, `holder` has its value already.
Tangents::Dual<Expr> Tangents::differentiate(Expr expr, Tensor holder) {
  const Expr still = graph_.absorbing_zero(is_float(expr->type) ? expr->type : Type::F64);
  if (!expr->reads) return {expr, still};
  Exprs values, slopes;
  for (const Expr operand : expr->operands) {
    const auto [value, slope] = dual_of(operand);
    values.push_back(value);
    slopes.push_back(slope);
  }
  if (expr->op == Op::Read) {
    const auto [value, slope] = dual_of(expr->tensor);
    return {read_like(value, values), slope ? read_like(slope, values) : still};
  }
  const Expr value = rebuild(expr, values);
  // Here the states are constants, so a loop's slope only says whether anything in it moves.
  const auto is_still = [](Expr slope) { return slope->absorbing; };
  if (expr->op == Op::While)
    return {value, std::ranges::all_of(slopes, is_still) ? still : graph_.number(1, Type::F64)};
  if (expr->op == Op::Result && is_float(expr->type) && !slopes[0]->absorbing) {
    const Expr loop = with_slopes(expr->operands[0]);
    return {value, result_of(loop, std::ssize(Loop::of(loop).states) / 2 + expr->value.bits, values[1])};
  }
  if (std::ranges::all_of(slopes, is_still) || !is_float(expr->type)) return {value, still};
  return {value, slope_of(expr, values, slopes, holder ? read(holder, graph_.axes(holder->shape)) : value)};
}

/// The same loop, with the slopes of its states as further states.
Expr Tangents::with_slopes(Expr node) {
  if (const auto found = loops_.find(node); found != loops_.end()) return found->second;
  const Loop loop = Loop::of(node);
  Exprs states, slopes;
  for (const Expr state : loop.states) {
    const Expr fresh = states.emplace_back(graph_.state(state->type));
    slopes.push_back(graph_.state(is_float(state->type) ? state->type : Type::F64));
    if (is_float(state->type)) expressions_[fresh] = {fresh, slopes.back()};
  }
  Substitution renamed(loop.states, states);
  Loop both{loop.limit, dual_of(renamed(loop.condition)).value};
  for (std::size_t k = 0; k < states.size(); ++k)
    both.add(states[k], dual_of(loop.initial[k]).value, dual_of(renamed(loop.next[k])).value);
  for (std::size_t k = 0; k < states.size(); ++k)
    both.add(slopes[k], dual_of(loop.initial[k]).slope, dual_of(renamed(loop.next[k])).slope);
  return loops_[node] = both.node();
}

Tangents::Dual<Tensor> Tangents::differentiate(Tensor tensor) {
  const Dual<Tensor> base = dual_of(tensor->base);
  const Tensor value = rebuild(
      tensor, [&](Expr expr) { return dual_of(expr).value; }, base.value);
  if (!tensor->body || (dual_of(tensor->body).slope->absorbing && !base.slope)) return {value, {}};
  const std::string name = "d_" + tensor->name;
  if (tensor->kind == TensorNode::Kind::Map) {
    const Dual<Expr> body = differentiate(tensor->body, value);
    return {value, graph_.map(value->shape, body.slope, name)};
  }
  if (tensor->combine.value_or(Op::Add) != Op::Add)
    fail("'{}' accumulates by '{}' through subscripts, which has no tangent", tensor->name,
         name_of(*tensor->combine));
  TensorNode slope = *value.get();
  slope.name = name;
  slope.base = base.slope ? base.slope : graph_.map(value->shape, graph_.number(0, value->type), name);
  slope.body = dual_of(tensor->body).slope;
  return {value, graph_.scatter(std::move(slope))};
}

}  // namespace ricci::graph
