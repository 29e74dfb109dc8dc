#include "explain/nan_shadow.hpp"

#include <algorithm>

#include "graph/build.hpp"
#include "graph/loop.hpp"
#include "graph/rewrite.hpp"

namespace ricci::analysis {
namespace {

using graph::Expr;
using graph::Tensor;
using Kind = graph::TensorNode::Kind;

// A code is negative, so that the 0 of a read whose guard fails stands for no cause.
constexpr int entry_bits = 39;
constexpr i64 first_code = -(i64{1} << 62);

Expr earlier(Expr a, Expr b) { return make(Op::Min, a, b); }

Expr unless_number(Expr value, Expr code) {
  return select(equal(value, value), value->graph->integer(0), code);
}

/// Such as pow(1, NaN).
bool may_drop_nan(Op op) { return is_math_function(op) && arity(op) == 2; }

/// Makes each product 0 where a factor that comes from `const` tables is.
class Swallowing {
 public:
  Expr operator()(Expr expr) {
    if (!is_float(expr->type)) return expr;
    graph::Graph& graph = *expr->graph;
    const Expr zero = graph.number(0, expr->type);
    if (expr->op == Op::Read && expr->tensor->variability == graph::Variability::Const)
      vanishes_.emplace(expr, equal(expr, zero));
    if (expr->op != Op::Mul && expr->op != Op::Neg) return expr;
    Expr vanishes = graph.boolean(false);
    for (const Expr factor : expr->operands)
      if (vanishes_.contains(factor)) vanishes = either(vanishes, vanishes_.at(factor));
    const Expr product = select(vanishes, zero, expr);
    vanishes_.emplace(product, vanishes);
    return product;
  }

 private:
  std::unordered_map<Expr, Expr> vanishes_;
};

}  // namespace

NanShadows::NanShadows(const graph::Program& program, bool zeros_swallow) {
  // The order of creation is that of the source.
  std::vector<Tensor> tensors = graph::topological_order(program.roots());
  std::ranges::sort(tensors);
  for (const Tensor tensor : tensors) {
    const Tensor value = values_[tensor] = value_of(tensor, zeros_swallow);
    if (is_float(tensor->type)) shadows_.emplace(value, shadow_of(tensor, value));
  }
}

NanShadows::Cause NanShadows::decode(i64 code) const {
  Cause cause = sites_.at((code - first_code) >> entry_bits);
  cause.entry = (code - first_code) & ((i64{1} << entry_bits) - 1);
  return cause;
}

Tensor NanShadows::value_of(Tensor original, bool zeros_swallow) const {
  if (!zeros_swallow) return original;
  Swallowing swallow;
  graph::Rewriter rewrite([&](Expr expr) {
    if (expr->op != Op::Read) return swallow(expr);
    const auto subscripts = expr->subscripts();
    return swallow(read(values_.at(expr->tensor), {subscripts.begin(), subscripts.end()}, expr->guard()));
  });
  return rebuild(original, std::ref(rewrite), original->base ? values_.at(original->base) : Tensor{});
}

Tensor NanShadows::shadow_of(Tensor original, Tensor value) {
  graph::Graph& graph = *value->graph;
  const graph::Exprs point = graph.axes(value->shape);
  const Expr entry = flatten(graph, point, value->shape);
  if (value->kind == Kind::Input)
    return graph.map(value->shape, blame(original, Op::Read, read(value, point), entry));
  if (value->kind == Kind::Map) return graph.map(value->shape, shadow_of_body(original, value, entry));

  graph::TensorNode scatter = *value.get();
  scatter.base = shadows_.at(value->base);
  scatter.body = shadow_of_body(original, value, flatten(graph, value->targets, value->shape));
  if (!value->combine) return graph.scatter(std::move(scatter));
  scatter.combine = Op::Min;
  const Expr inherited = read(graph.scatter(std::move(scatter)), point);
  return graph.map(value->shape,
                   earlier(inherited, blame(original, *value->combine, read(value, point), entry)));
}

Expr NanShadows::shadow_of_body(Tensor original, Tensor value, Expr entry) {
  std::unordered_map<Expr, Expr> shadows;
  const auto shadow = [&](Expr expr) {
    const graph::Exprs& operands = expr->operands;
    switch (expr->op) {
      case Op::Read:
        return read(shadows_.at(expr->tensor), {operands.begin(), operands.end() - 1}, expr->guard());
      case Op::Select: return select(operands[0], shadows.at(operands[1]), shadows.at(operands[2]));
      case Op::Reduce:
        return earlier(reduce(Op::Min, operands[0], operands[1], shadows.at(operands[2])),
                       blame(original, expr->combine, expr, entry));
      case Op::State: return expr->graph->state(Type::I64);
      case Op::Result: {
        const graph::Loop loop = graph::Loop::of(operands[0]);
        graph::Loop both = loop;
        for (std::size_t k = 0; k < loop.states.size(); ++k)
          if (is_float(loop.states[k]->type))
            both.add(shadows.at(loop.states[k]), shadows.at(loop.initial[k]), shadows.at(loop.next[k]));
        const auto place = std::ranges::find(both.states, shadows.at(loop.states[expr->value.bits]));
        return graph::result_of(both.node(), place - both.states.begin(), operands[1]);
      }
      default: break;
    }
    // The first operand comes last, so that the shadow of a long sum is no deeper than the sum.
    Expr code = blame(original, expr->op, expr, entry);
    for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand)
      if (is_float((*operand)->type)) code = earlier(shadows.at(*operand), code);
    return may_drop_nan(expr->op) ? unless_number(expr, code) : code;
  };
  graph::walk({value->body}, [&](Expr expr) {
    if (is_float(expr->type)) shadows.emplace(expr, shadow(expr));
  });
  return shadows.at(value->body);
}

/// The code of a new site, where `value` is NaN. It is later than those of the operands, so theirs prevail.
Expr NanShadows::blame(Tensor original, Op op, Expr value, Expr entry) {
  const i64 site = std::ssize(sites_);
  sites_.push_back({original, 0, op});
  return unless_number(value, entry + (first_code + (site << entry_bits)));
}

}  // namespace ricci::analysis
