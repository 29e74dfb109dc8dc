#include <algorithm>

#include "graph/build.hpp"
#include "graph/rewrite.hpp"
#include "passes/contraction.hpp"
#include "passes/elimination_order.hpp"
#include "passes/hoister.hpp"

namespace ricci::passes {
namespace {

using graph::Variability;

constexpr std::size_t most_terms = 16;

Exprs long_variables(Exprs variables) {
  std::erase_if(variables, is_short_variable);
  return variables;
}

/// Whether a sum runs over the points of an element, which are too many for one lane, and `index` is no
/// shorter than the last of its `others`.
bool sums_element(Expr index, const Exprs& others, Expr body) {
  const double points = extent_of(index) * local_points(others);
  return points > most_components * most_components && extent_of(index) >= extent_of(others.back()) &&
         local_points(body->variables) <= most_components * points;
}

struct Term {
  Exprs factors;
  bool subtracted = false;
};

void collect_terms(Expr expr, bool subtracted, std::vector<Term>& terms) {
  if ((expr->op == Op::Add || expr->op == Op::Sub) && terms.size() + expr->depth < 2 * most_terms) {
    collect_terms(expr->operands[0], subtracted, terms);
    collect_terms(expr->operands[1], subtracted != (expr->op == Op::Sub), terms);
  } else {
    collect_factors(expr, terms.emplace_back(Term{{}, subtracted}).factors);
  }
}

/// Rewrites the expressions of one tensor.
class Splitter {
 public:
  Splitter(Hoister& hoister, const Target& target, Exprs context)
      : hoister_(hoister), target_(target), context_(std::move(context)) {}

  Expr operator()(Expr expr) {
    if (!expr->reduces) return expr;
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    Expr result;
    if (expr->op == Op::Reduce) {
      result = split(expr);
    } else {
      Exprs operands;
      for (const Expr operand : expr->operands) operands.push_back((*this)(operand));
      result = rebuild(expr, std::move(operands));
    }
    return done_.emplace(expr, result).first->second;
  }

 private:
  Splitter within(const Exprs& indices) const {
    Exprs context = context_;
    context.insert(context.end(), indices.begin(), indices.end());
    return {hoister_, target_, std::move(context)};
  }

  Expr split(Expr reduction) {
    const Op combine = reduction->combine;
    Exprs indices;
    Expr body = reduction;
    for (; body->op == Op::Reduce && body->combine == combine && body->operands[0]->extent;
         body = body->operands[2])
      indices.push_back(body->operands[0]);
    if (indices.empty()) {
      const Expr index = reduction->operands[0];
      return reduce(combine, index, (*this)(reduction->operands[1]), within({index})(reduction->operands[2]));
    }
    body = within(indices)(body);
    if (combine != Op::Add) return reduce_plainly(combine, indices, body);

    std::vector<Term> terms;
    collect_terms(body, false, terms);
    const auto is_contraction = [](const Term& term) {
      return !Sides::of(term.factors).coefficients.empty();
    };
    if (terms.size() > 1 && std::ranges::none_of(terms, is_contraction))
      return reduce_plainly(combine, indices, body);
    Expr total = body->graph->absorbing_zero(body->type);
    for (const Term& term : terms) {
      const Expr value = factorise(indices, term.factors);
      total = &term == terms.data() ? value : make(term.subtracted ? Op::Sub : Op::Add, total, value);
    }
    return total;
  }

  Expr factorise(const Exprs& indices, Exprs factors) {
    graph::Graph& graph = *factors[0]->graph;
    const Expr whole = product_of(factors);
    Exprs variables = indices;
    for (const Expr variable : whole->variables)
      if (std::ranges::count(indices, variable) == 0) variables.push_back(variable);
    const auto occurs = [&](Expr index) { return depends_on(whole, index); };
    if (variables.size() >= 64 || !std::ranges::all_of(indices, occurs))
      return reduce_plainly(Op::Add, indices, whole);

    std::vector<VariableSet> sets(factors.size());
    std::vector<double> extents;
    for (const Expr variable : variables) {
      for (std::size_t f = 0; f < factors.size(); ++f)
        if (depends_on(factors[f], variable)) sets[f] |= VariableSet{1} << extents.size();
      extents.push_back(extent_of(variable));
    }
    std::vector<VariableSet> tables;
    for (std::size_t f = 0; f < factors.size(); ++f)
      if (factors[f]->variability == Variability::Const) tables.push_back(sets[f]);
    Exprs pending = indices;
    const auto order = elimination_order(sets, (VariableSet{1} << indices.size()) - 1, extents, tables);
    for (const VariableSet set : order) {
      Exprs summed, inside, outside;
      for (std::size_t i = 0; i < indices.size(); ++i)
        if ((set >> i & 1) != 0) summed.push_back(indices[i]);
      for (const Expr index : summed) std::erase(pending, index);
      for (const Expr factor : factors)
        (std::ranges::find_first_of(summed, factor->variables) != summed.end() ? inside : outside)
            .push_back(factor);
      // A zero of a table may already have swallowed the factors that held these indices.
      if (inside.empty()) inside.push_back(graph.number(1, whole->type));
      outside.push_back(within(pending).contract(summed, inside));
      factors = std::move(outside);
    }
    if (factors.size() == 1 && order.size() == 1) return factors[0];
    // An empty sum is 0, even if a factor that was taken out of it is infinite.
    Expr has_terms = graph.boolean(true);
    for (const Expr index : indices) has_terms = both(has_terms, less(graph.integer(0), index->extent));
    return select(has_terms, product_of(factors), graph.number(0, whole->type));
  }

  Expr contract(const Exprs& indices, const Exprs& factors) {
    const Sides sides = Sides::of(factors);
    const Expr product = product_of(factors), whole = nest(Op::Add, indices, product);
    if (can_hoist(whole) && Contraction::large(whole, Hoister::storage_order(whole)))
      return hoister_.hoist(whole, Purpose::Reduction);
    const bool is_long_to_few = !long_variables(indices).empty() && long_variables(whole->variables).empty();
    if (sides.coefficients.empty() || is_long_to_few) return reduce_plainly(Op::Add, indices, product);
    const Expr data = product_of(sides.data);
    if (mixes_components(indices, data, whole)) return reduce_plainly(Op::Add, indices, product);
    if (!can_hoist(whole)) return whole;

    Exprs tables, operands;
    for (const Expr factor : sides.coefficients) {
      if (factor->variability <= Variability::Const)
        tables.push_back(factor);
      else
        operands.push_back(operand(factor, whole));
    }
    if (!tables.empty()) operands.insert(operands.begin(), operand(product_of(tables), whole));
    operands.push_back(operand(data, whole));
    return hoister_.hoist(nest(Op::Add, indices, product_of(operands)), Purpose::Reduction);
  }

  // A small matrix applied at every point, as opposed to one applied along an axis of the points.
  static bool mixes_components(const Exprs& indices, Expr data, Expr whole) {
    if (whole->variables.empty() ||
        std::ranges::max(indices, {}, extent_of)->extent->range.high > most_components)
      return false;
    const Exprs order = Hoister::storage_order(whole);
    return std::ranges::all_of(order, [&](Expr variable) {
      const bool is_component =
          holds_components(static_cast<i64>(extent_of(variable)), static_cast<i64>(extent_of(order.back())),
                           order.end() - std::ranges::find(order, variable) - 1);
      return depends_on(data, variable) || is_component || !is_short_variable(variable);
    });
  }

  Expr operand(Expr factor, Expr contraction) {
    const Exprs batch = long_variables(factor->variables);
    const bool is_local = batch == long_variables(contraction->variables);
    // A function of two long indices, like a kernel of pairs of particles, is cheaper to compute than to
    // store.
    if (!is_local && batch.size() > 1) return factor;
    return hoister_.hoist(factor, is_local ? Purpose::LocalOperand : Purpose::Operand);
  }

  // One short index at a time, so that the lanes of an element share the work, and then all the long ones as
  // one.
  Expr reduce_plainly(Op combine, Exprs indices, Expr body) {
    while (true) {
      const auto next = std::ranges::find_if(indices, is_short_variable);
      if (next == indices.end()) return indices.empty() ? body : reduce_long(combine, indices, body);
      const Expr index = *next;
      indices.erase(next);
      const bool is_component =
          index->extent->range.within(1, most_components) && !sums_element(index, indices, body);
      body =
          is_component ? unroll(combine, index, body) : within(indices).hoisted(nest(combine, {index}, body));
    }
  }

  Expr reduce_long(Op combine, const Exprs& indices, Expr body) {
    graph::Graph& graph = *body->graph;
    const Expr whole = nest(combine, indices, body);
    if (whole->op != Op::Reduce || !can_hoist(whole)) return whole;
    const std::size_t batch_rank = long_variables(whole->variables).size();
    const Exprs order = Hoister::order_in_memory(body);
    const bool sums_rows = batch_rank == 1 && !order.empty() && order.back() == indices.back();
    if (batch_rank > 1) return hoisted(whole);

    Exprs extents;
    for (const Expr index : indices) extents.push_back(index->extent);
    const Expr flat = graph.index(volume(graph, extents));
    body = substitute(body, indices, unflatten(flat, extents));
    if (batch_rank == 1 && !sums_rows) return reduce_in_stretches(hoister_, combine, flat, body);
    return reduce_in_lanes(hoister_, combine, flat, body, batch_rank == 0, target_);
  }

  Expr hoisted(Expr reduction) {
    return reduction->op == Op::Reduce && can_hoist(reduction) ? hoister_.hoist(reduction, Purpose::Reduction)
                                                               : reduction;
  }

  // Storing a value must save work, or take no more memory than the statement's own result or one long axis.
  bool can_hoist(Expr expr) const {
    const auto is_boxed = [](Expr variable) { return static_cast<bool>(variable->extent); };
    if (!std::ranges::all_of(expr->variables, is_boxed) || expr->variables.size() + 2 > max_rank)
      return false;
    const Exprs batch = long_variables(expr->variables);
    const auto is_axis = [](Expr variable) { return variable->op == Op::Axis; };
    return batch.size() <= 1 || std::ranges::all_of(batch, is_axis) ||
           batch.size() < long_variables(context_).size();
  }

  Hoister& hoister_;
  const Target& target_;
  Exprs context_;  ///< the variables in scope
  std::unordered_map<Expr, Expr> done_;
};

}  // namespace

Purposes split_reductions(graph::Program& program, const Target& target) {
  Hoister hoister;
  transform(program, [&](Tensor tensor, Tensor /*original*/) {
    hoister.name = tensor->name;
    Splitter splitter(hoister, target, program.graph->axes(tensor->domain));
    return rebuild(tensor, std::ref(splitter), tensor->base);
  });
  return std::move(hoister.purposes);
}

}  // namespace ricci::passes
