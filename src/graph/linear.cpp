#include "graph/linear.hpp"

#include <algorithm>
#include <numeric>

#include "graph/build.hpp"

namespace ricci::graph {
namespace {

i64 wrapping(Op op, i64 a, i64 b) { return apply(op, Type::I64, {a}, {b}).bits; }

Expr plain(Op op, Expr a, Expr b) {
  return a->graph->intern({.op = op, .type = is_comparison(op) ? Type::Bool : Type::I64, .operands = {a, b}});
}

// Rules that hold for integers need not hold once the arithmetic wraps.
bool is_moderate(Expr expr) { return expr->range.within(-(i64{1} << 61), i64{1} << 61); }

void collect_factors(Expr atom, Exprs& factors) {
  if (atom->op != Op::Mul || factors.size() > max_rank) return factors.push_back(atom);
  for (const Expr operand : atom->operands) collect_factors(operand, factors);
}

Expr multiply_atoms(Expr a, Expr b) {
  Exprs factors;
  collect_factors(a, factors);
  collect_factors(b, factors);
  // Sizes come first, so that their product is one value for all points.
  std::ranges::sort(factors, {}, [](Expr factor) { return std::pair(!is_size(factor), factor); });
  Expr product;
  for (const Expr factor : factors) product = product ? plain(Op::Mul, product, factor) : factor;
  return product;
}

Expr multiply(Expr a, Expr b) {
  constexpr std::size_t most_expanded_terms = 32;
  if (a->op == Op::Literal) std::swap(a, b);
  Linear product;
  if (b->op == Op::Literal) {
    product.add(a, b->value.bits);
    return product.build(*a->graph);
  }
  const Linear x = Linear::of(a), y = Linear::of(b);
  const bool expand = (is_size(a) || is_size(b)) && x.terms.size() * y.terms.size() <= most_expanded_terms;
  if (!expand) return plain(Op::Mul, std::min(a, b), std::max(a, b));
  product.add(b, x.offset);
  for (const auto& [atom, factor] : x.terms) {
    product.add(atom, wrapping(Op::Mul, factor, y.offset));
    for (const auto& other : y.terms)
      product.add(multiply_atoms(atom, other.atom), wrapping(Op::Mul, factor, other.factor));
  }
  return product.build(*a->graph);
}

// With a = divisor * whole + rest, only `rest` needs dividing.
Expr divide(Op op, Expr a, Expr b) {
  Graph& graph = *a->graph;
  const i64 divisor = constant(b).value_or(0);
  if (divisor == 1) return op == Op::Mod ? graph.integer(0) : a;
  if (is_false(a)) return a;
  if (divisor <= 0 || !is_moderate(a)) return plain(op, a, b);
  const Linear all = Linear::of(a);
  Linear whole{.offset = wrapping(Op::FloorDiv, all.offset, divisor)};
  Linear rest{.offset = wrapping(Op::Mod, all.offset, divisor)};
  for (const auto& [atom, factor] : all.terms) {
    if (factor % divisor == 0)
      whole.terms.push_back({atom, factor / divisor});
    else
      rest.terms.push_back({atom, factor});
  }
  const Expr remainder = rest.build(graph);
  const i64 least = wrapping(Op::FloorDiv, remainder->range.low, divisor);
  if (least == wrapping(Op::FloorDiv, remainder->range.high, divisor))
    return op == Op::Mod ? remainder - least * divisor : whole.build(graph) + least;
  // Part of the divisor may divide all but a small rest, as when vectors go through a longer row.
  for (const Linear::Term& term : rest.terms) {
    const i64 part = std::gcd(term.factor % divisor, divisor);
    if (part == 1) continue;
    Linear small = rest;
    std::erase_if(small.terms, [&](const Linear::Term& other) { return other.factor % part == 0; });
    small.offset %= part;
    if (const Expr low = small.build(graph); low->range.within(0, part - 1)) {
      const Expr high = make(op, floor_div(remainder, part), graph.integer(divisor / part));
      return op == Op::Mod ? high * part + low : whole.build(graph) + high;
    }
  }
  return op == Op::Mod ? plain(op, remainder, b) : whole.build(graph) + plain(op, remainder, b);
}

// Bounds on b - a, which also use that each variable lies below its extent.
Interval gap(Expr a, Expr b) {
  if (!is_moderate(a) || !is_moderate(b)) {
    if (a->range.high < b->range.low) return {.low = 1};
    if (a->range.high == b->range.low) return {.low = 0};
    if (a->range.low > b->range.high) return {.high = -1};
    return a->range.low == b->range.high ? Interval{.high = 0} : Interval{};
  }
  if (a->op == Op::Literal || b->op == Op::Literal)
    if (const Interval plain{b->range.low - a->range.high, b->range.high - a->range.low};
        plain.low > 0 || plain.high < 0 ||
        (a->variability < Variability::Sizes && b->variability < Variability::Sizes))
      return plain;
  const Expr difference = b - a;
  Interval bounds = difference->range;
  if (const auto least = extreme(difference, false)) bounds.low = std::max(bounds.low, (*least)->range.low);
  if (const auto most = extreme(difference, true)) bounds.high = std::min(bounds.high, (*most)->range.high);
  return bounds;
}

Expr compare(Op op, Expr a, Expr b) {
  Graph& graph = *a->graph;
  const Interval d = a == b ? Interval{0, 0} : gap(a, b);
  switch (op) {
    case Op::Less: return d.low > 0 || d.high <= 0 ? graph.boolean(d.low > 0) : Expr{};
    case Op::LessEqual: return d.low >= 0 || d.high < 0 ? graph.boolean(d.low >= 0) : Expr{};
    case Op::Equal: return d.low > 0 || d.high < 0 || d.within(0, 0) ? graph.boolean(d.within(0, 0)) : Expr{};
    case Op::Min: return d.low >= 0 ? a : d.high <= 0 ? b : Expr{};
    default: return d.low >= 0 ? b : d.high <= 0 ? a : Expr{};
  }
}

// Turns m * (x / m) + x % m back into x, so that splitting a flat index and flattening it again costs
// nothing.
bool recombine_division(Linear& sum) {
  for (const auto [atom, factor] : sum.terms) {
    if (atom->op != Op::Mod || !is_size(atom->operands[1])) continue;
    const Expr x = atom->operands[0], m = atom->operands[1];
    // By a divisor of 0 the identity fails. That of unflatten() is max(extent, 1), which is the extent
    // wherever the box has a point.
    if (m->range.low <= 0 && m->range.high >= 0) continue;
    const bool is_clamped = m->op == Op::Max && constant(m->operands[1]) == 1;
    const Expr whole = floor_div(x, m) * (is_clamped ? m->operands[0] : m);
    const Linear wanted = Linear::of(whole);
    const auto is_present = [&, factor = factor](const Linear::Term& term) {
      return sum.factor_of(term.atom) == wrapping(Op::Mul, term.factor, factor);
    };
    if (wanted.terms.empty() || !std::ranges::all_of(wanted.terms, is_present)) continue;
    sum.add(atom, wrapping(Op::Neg, factor, 0));
    sum.add(whole, wrapping(Op::Neg, factor, 0));
    sum.add(x, factor);
    return true;
  }
  return false;
}

}  // namespace

Linear Linear::of(Expr expr) {
  Linear sum;
  sum.add(expr, 1);
  return sum;
}

void Linear::add(Expr expr, i64 factor) {
  if (expr->op == Op::Literal) {
    offset = wrapping(Op::Add, offset, wrapping(Op::Mul, expr->value.bits, factor));
  } else if (expr->op == Op::Add) {
    for (const Expr operand : expr->operands) add(operand, factor);
  } else if (expr->op == Op::Mul && expr->operands[1]->op == Op::Literal) {
    add(expr->operands[0], wrapping(Op::Mul, expr->operands[1]->value.bits, factor));
  } else {
    auto place = std::ranges::lower_bound(terms, expr, std::less<>{}, &Term::atom);
    if (place == terms.end() || place->atom != expr) place = terms.insert(place, {expr, 0});
    place->factor = wrapping(Op::Add, place->factor, factor);
    if (place->factor == 0) terms.erase(place);
  }
}

i64 Linear::factor_of(Expr atom) const {
  const auto place = std::ranges::find(terms, atom, &Term::atom);
  return place == terms.end() ? 0 : place->factor;
}

Expr Linear::build(Graph& graph) const {
  Linear sum = *this;
  while (sum.terms.size() > 1 && recombine_division(sum)) {
  }
  Expr built;
  const auto append = [&](Expr term) { built = built ? plain(Op::Add, built, term) : term; };
  for (const auto& [atom, factor] : sum.terms)
    append(factor == 1 ? atom : plain(Op::Mul, atom, graph.integer(factor)));
  if (sum.offset != 0 || !built) append(graph.integer(sum.offset));
  return built;
}

Expr simplify_index(Op op, Expr a, Expr b) {
  switch (op) {
    case Op::Neg: return a * -1;
    case Op::Add:
    case Op::Sub: {
      Linear sum = Linear::of(a);
      sum.add(b, op == Op::Add ? 1 : -1);
      return sum.build(*a->graph);
    }
    case Op::Mul: return multiply(a, b);
    case Op::FloorDiv:
    case Op::Mod: return divide(op, a, b);
    case Op::Abs: return a->range.low >= 0 ? a : Expr{};
    case Op::Less:
    case Op::LessEqual:
    case Op::Equal:
    case Op::Min:
    case Op::Max: return compare(op, a, b);
    default: return {};
  }
}

std::optional<Expr> extreme(Expr expr, bool greatest) {
  const Linear sum = Linear::of(expr);
  Linear result{.offset = sum.offset};
  for (const auto& [atom, factor] : sum.terms) {
    if (is_size(atom))
      result.add(atom, factor);
    else if (!atom->is_variable() || !atom->extent)
      return std::nullopt;
    else if ((factor > 0) == greatest)
      result.add(atom->extent - 1, factor);
  }
  return result.build(*expr->graph);
}

}  // namespace ricci::graph
