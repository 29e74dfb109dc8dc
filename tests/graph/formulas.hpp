// Random integer formulas, each with its value at every point of a small space, worked out unsimplified.
#pragma once

#include <algorithm>
#include <array>

#include "graph/build.hpp"
#include "random.hpp"

namespace ricci::test {

using graph::Expr;

/// Values of the sizes N and M and of the variables i < N, j < M + 1 and k < 5, in that order.
using Point = std::array<i64, 5>;

struct Formula {
  Expr expr;
  std::vector<i64> values;  ///< one for each point
};

class Formulas {
 public:
  /// Affine formulas multiply and divide only by positive literals.
  Formulas(std::uint64_t seed, bool affine) : random_(seed), affine_(affine) {
    const Expr n = graph.size(0), m = graph.size(1);
    leaves = {n, m, graph.index(n), graph.index(m + 1), graph.index(graph.integer(5))};
    for (const i64 N : {1, 2, 3, 6})
      for (const i64 M : {0, 1, 3})
        for (i64 place = 0; place < N * (M + 1) * 5; ++place)
          points.push_back({N, M, place % N, place / N % (M + 1), place / N / (M + 1)});
  }

  Formula integer(int depth) {
    if (depth == 0) return random_.one_in(4) ? literal(random_.between(-3, 7)) : leaf(random_.below(5));
    const Op op = random_.pick({Op::Add, Op::Add, Op::Sub, Op::Mul, Op::FloorDiv, Op::Mod, Op::Min, Op::Max,
                                Op::Abs, Op::Neg, Op::Select, Op::Literal});
    if (op == Op::Literal) return integer(0);
    const Formula a = integer(depth - 1);
    if (arity(op) == 1) return combine(op, {a});
    const bool scales = op == Op::Mul || op == Op::FloorDiv || op == Op::Mod;
    const Formula b = scales && (affine_ || random_.one_in(2))
                          ? literal(random_.between(affine_ ? 1 : -2, 6))
                          : integer(static_cast<int>(random_.below(depth)));
    return op == Op::Select ? combine(op, {condition(depth - 1), a, b}) : combine(op, {a, b});
  }

  Formula condition(int depth) {
    const Op op = depth > 0 && random_.one_in(2) ? random_.pick({Op::And, Op::And, Op::Or, Op::Not})
                                                 : random_.pick({Op::Less, Op::LessEqual, Op::Equal});
    if (is_comparison(op)) return combine(op, {integer(depth), integer(depth / 2)});
    return op == Op::Not ? combine(op, {condition(depth - 1)})
                         : combine(op, {condition(depth - 1), condition(depth - 1)});
  }

  Formula literal(i64 value) { return {graph.integer(value), std::vector(points.size(), value)}; }

  Formula leaf(i64 number) const {
    Formula formula{leaves[number]};
    for (const Point& point : points) formula.values.push_back(point[number]);
    return formula;
  }

  static Formula combine(Op op, std::initializer_list<Formula> operands) {
    const auto operand = [&](std::size_t i) {
      return i < operands.size() ? operands.begin()[i].expr : Expr{};
    };
    Formula result{make(op, operand(0), operand(1), operand(2))};
    for (std::size_t p = 0; p < operands.begin()->values.size(); ++p) {
      const auto value = [&](std::size_t i) {
        return Scalar{operand(i) ? operands.begin()[i].values[p] : 0};
      };
      result.values.push_back(
          apply(op, operand(operands.size() - 1)->type, value(0), value(1), value(2)).bits);
    }
    return result;
  }

  /// The value of an expression as the simplifier left it.
  i64 evaluate(Expr expr, const Point& point) const {
    if (expr->op == Op::Literal) return expr->value.bits;
    if (expr->operands.empty()) return point.at(std::ranges::find(leaves, expr) - leaves.begin());
    std::array<Scalar, 3> values;
    for (std::size_t i = 0; i < expr->operands.size(); ++i)
      values.at(i) = {evaluate(expr->operands[i], point)};
    return apply(expr->op, expr->operands.back()->type, values[0], values[1], values[2]).bits;
  }

  graph::Graph graph;
  graph::Exprs leaves;
  std::vector<Point> points;

 private:
  Random random_;
  bool affine_;
};

}  // namespace ricci::test
