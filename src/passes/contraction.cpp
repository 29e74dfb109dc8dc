#include "passes/contraction.hpp"

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/hoister.hpp"

namespace ricci::passes {
namespace {

constexpr std::size_t most_factors = 32;

// The variables that would count the elements of an array with these axes.
Exprs element_variables(const Exprs& order) {
  const std::vector<bool> batch = batch_axes(extents_of(order));
  Exprs variables;
  for (std::size_t axis = 0; axis < order.size(); ++axis)
    if (batch[axis]) variables.push_back(order[axis]);
  return variables;
}

// Whether each element of the result comes from one element of a factor, and a small matrix.
bool is_local(const Contraction& contraction, const Contraction::Side& data,
              const Contraction::Side& matrix) {
  constexpr double largest_shared_matrix = 65536, largest_own_matrix = 4096;
  const Exprs elements = element_variables(contraction.result), inside = without(matrix.order, elements);
  return !elements.empty() && elements == element_variables(data.order) &&
         std::ranges::all_of(inside, is_short_variable) &&
         points_of(inside) <= (inside == matrix.order ? largest_shared_matrix : largest_own_matrix);
}

}  // namespace

Expr product_of(const Exprs& factors) {
  Expr product;
  for (const Expr factor : factors) product = product ? product * factor : factor;
  return product;
}

Expr nest(Op combine, const Exprs& indices, Expr body) {
  for (auto index = indices.rbegin(); index != indices.rend(); ++index)
    body = reduce(combine, *index, (*index)->extent, body);
  return body;
}

void collect_factors(Expr expr, Exprs& factors) {
  if (expr->op == Op::Neg && is_float(expr->type)) {
    factors.push_back(expr->graph->number(-1, expr->type));
    collect_factors(expr->operands[0], factors);
  } else if (expr->op == Op::Mul && factors.size() + expr->depth < most_factors) {
    for (const Expr operand : expr->operands) collect_factors(operand, factors);
  } else {
    factors.push_back(expr);
  }
}

Sides Sides::of(const Exprs& factors) {
  const Expr lead = std::ranges::max(factors, {}, weight_of);
  Sides sides;
  for (const Expr factor : factors)
    (std::ranges::includes(lead->variables, factor->variables) ? sides.data : sides.coefficients)
        .push_back(factor);
  return sides;
}

bool Contraction::Side::can_be_stored() const {
  bool is_spanned = false;
  graph::walk({factor}, [&](Expr part) {
    is_spanned |= part->op == Op::Read && without(order, part->variables).empty();
  });
  return is_spanned;
}

std::optional<Contraction> Contraction::of(Expr sum, const Exprs& result) {
  Exprs indices, factors;
  for (; sum->op == Op::Reduce && sum->combine == Op::Add && sum->operands[0]->extent; sum = sum->operands[2])
    indices.push_back(sum->operands[0]);
  Contraction contraction{.summed = varying(indices), .result = varying(result)};
  if (contraction.summed.empty()) return std::nullopt;
  const Exprs constants = without(sum->variables, joined(contraction.summed, contraction.result));
  collect_factors(substitute(sum, constants, Exprs(constants.size(), sum->graph->integer(0))), factors);
  const Sides parts = Sides::of(factors);
  if (parts.coefficients.empty()) return std::nullopt;

  const auto side = [&](Expr factor, Expr other) {
    return Side{factor, ordered_as(factor->variables, Hoister::order_in_memory(factor)),
                without(only(contraction.result, factor->variables), other->variables)};
  };
  Expr first = product_of(parts.data), second = product_of(parts.coefficients);
  if (points_of(first->variables) < points_of(second->variables)) std::swap(first, second);
  contraction.sides = {side(first, second), side(second, first)};
  contraction.batch = without(contraction.result, joined(contraction.sides[0].own, contraction.sides[1].own));
  if (contraction.sides[0].own.empty() || contraction.sides[1].own.empty()) return std::nullopt;
  return contraction;
}

std::optional<Contraction> Contraction::large(Expr sum, const Exprs& result) {
  constexpr double shortest_side = 8, fewest_products = 1 << 18;
  if (sum->variability <= graph::Variability::Const) return std::nullopt;
  std::optional<Contraction> found = of(sum, result);
  if (!found) return std::nullopt;
  const auto& [first, second] = found->sides;
  const auto is_empty = [](Expr variable) { return extent_of(variable) <= 0; };
  const Exprs all = joined(found->result, found->summed);
  const bool is_small =
      std::ranges::any_of(all, is_empty) || points_of(all) < fewest_products ||
      std::min({points_of(first.own), points_of(second.own), points_of(found->summed)}) < shortest_side;
  if (is_small || is_local(*found, first, second) || is_local(*found, second, first)) return std::nullopt;
  return found;
}

double Contraction::time_to_move() const {
  return points_of(sides[0].order) + points_of(sides[1].order) + points_of(result);
}

double Contraction::time_to_multiply() const {
  constexpr double products_per_entry_moved = 80;  // on Hopper, and not far off on a CPU's core
  return points_of(result) * points_of(summed) / products_per_entry_moved;
}

}  // namespace ricci::passes
