#include "graph/polyhedral.hpp"

#include <fmt/ranges.h>
#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/set.h>

#include <algorithm>
#include <map>
#include <memory>

#include "graph/build.hpp"
#include "graph/linear.hpp"
#include "graph/rewrite.hpp"

namespace ricci::graph {
namespace {

constexpr unsigned long max_isl_operations = 300'000;
constexpr std::size_t max_text = 200'000;
// Each level may add unknowns and cases, which slow down even the operations that isl counts.
constexpr int deepest_described_atom = 6;

using Set = std::unique_ptr<isl_set, decltype(&isl_set_free)>;

/// The context for one question, which isl abandons after a fixed amount of work.
class Isl {
 public:
  Isl() {
    isl_options_set_on_error(context_.get(), ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context_.get(), max_isl_operations);
  }
  Set parse(const std::string& text) const {
    return {text.size() > max_text ? nullptr : isl_set_read_from_str(context_.get(), text.c_str()),
            isl_set_free};
  }

 private:
  std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> context_{isl_ctx_alloc(), isl_ctx_free};
};

/// Writes conditions in isl's syntax. Each atom is a named integer, constrained by what is known of it.
class Translator {
 public:
  std::string integer(Expr expr) {
    // Arithmetic on data may wrap, which isl's integers do not.
    const bool may_wrap =
        expr->reads && (expr->range.low == Interval{}.low || expr->range.high == Interval{}.high);
    if (may_wrap) return name(expr);
    const Linear sum = Linear::of(expr);
    std::string text = std::to_string(sum.offset);
    for (const auto& [atom, factor] : sum.terms) text += fmt::format(" + {}*{}", factor, name(atom));
    return text;
  }

  std::string condition(Expr expr, bool wanted = true) {
    const Exprs& operands = expr->operands;
    if ((written_ += 8) > max_text) exact = false;
    if (written_ > max_text) return "0 = 0";
    if (const auto value = constant(expr)) return (*value != 0) == wanted ? "0 = 0" : "0 = 1";
    if (expr->op == Op::Not) return condition(operands[0], !wanted);
    if (expr->op == Op::Require) return condition(operands[0], wanted);
    if (expr->op == Op::And || expr->op == Op::Or) {
      const std::string first = condition(operands[0], wanted);
      return fmt::format("({} {} {})", first, (expr->op == Op::And) == wanted ? "and" : "or",
                         condition(operands[1], wanted));
    }
    if (!is_comparison(expr->op) || !is_integer(operands[0]->type) || operands[0]->type == Type::U64)
      return fmt::format("{} = {}", name(expr), wanted ? 1 : 0);
    const char* relation = expr->op == Op::Less        ? (wanted ? "<" : ">=")
                           : expr->op == Op::LessEqual ? (wanted ? "<=" : ">")
                                                       : (wanted ? "=" : "!=");
    const std::string left = integer(cast(operands[0], Type::I64));
    return fmt::format("{} {} {}", left, relation, integer(cast(operands[1], Type::I64)));
  }

  std::string name(Expr atom) {
    std::string text = fmt::format("x{}", atom->id);
    if (std::ranges::count(atoms, atom) > 0) return text;
    const Exprs earlier = atoms;
    atoms.push_back(atom);
    ++depth_;
    describe(atom, text);
    --depth_;
    for (const Expr other : earlier) relate(atom, other);
    return text;
  }

  /// What is known of the atoms that `wanted` picks.
  template <class Filter>
  std::string facts(Filter wanted) const {
    std::string text = "0 = 0";
    for (const auto& [atom, fact] : facts_)
      if (wanted(atom)) text += " and " + fact;
    return text;
  }

  Exprs atoms;
  bool exact = true;

 private:
  void know(Expr atom, std::string fact) { facts_.emplace_back(atom, std::move(fact)); }

  void describe(Expr atom, const std::string& x) {
    Graph& graph = *atom->graph;
    const Exprs& operands = atom->operands;
    const auto relation = [&](Expr expr) { return fmt::format("{} = {}", x, integer(expr)); };
    const auto choice = [&](Expr test, Expr yes, Expr no) {
      const std::string first = condition(test) + " and " + relation(yes);
      const std::string second = condition(test, false) + " and " + relation(no);
      know(atom, fmt::format("(({}) or ({}))", first, second));
    };
    const bool looks_inside = depth_ <= deepest_described_atom;
    const bool divides = looks_inside && (atom->op == Op::FloorDiv || atom->op == Op::Mod);
    if (atom->op == Op::Size) return know(atom, x + " >= 0");
    if (atom->is_variable() && atom->extent)
      return know(atom, fmt::format("0 <= {} < {}", x, integer(atom->extent)));
    if (divides && constant(operands[1]) > 0)
      return know(
          atom, fmt::format(fmt::runtime(atom->op == Op::Mod ? "{} = ({}) mod {}" : "{} = floor(({})/{})"), x,
                            integer(operands[0]), operands[1]->value.bits));
    if (looks_inside && atom->type == Type::I64) {
      if (atom->op == Op::Select) return choice(operands[0], operands[1], operands[2]);
      if (atom->op == Op::Min) return choice(less(operands[0], operands[1]), operands[0], operands[1]);
      if (atom->op == Op::Max) return choice(less(operands[0], operands[1]), operands[1], operands[0]);
      if (atom->op == Op::Abs && !atom->reads)
        return choice(less(operands[0], graph.integer(0)), operands[0] * -1, operands[0]);
    }
    if (!atom->is_variable()) exact = false;
    if (atom->range.low > Interval{}.low) know(atom, fmt::format("{} >= {}", x, atom->range.low));
    if (atom->range.high < Interval{}.high) know(atom, fmt::format("{} <= {}", x, atom->range.high));
    if (divides) describe_division(atom, x);
    if (const auto [factor, size] = scaled_variable(atom); factor) {
      // A row of a flattened array ends before the array does.
      const std::string last = integer((factor->extent - 1) * size);
      know(atom, fmt::format("{} <= {}", x, last));
    }
  }

  // By a size m, for which isl has no arithmetic: enough to follow an index that wraps round once.
  void describe_division(Expr atom, const std::string& x) {
    const Expr dividend = atom->operands[0], divisor = atom->operands[1];
    if (atom->op != Op::Mod) return;
    const std::string a = integer(dividend), m = integer(divisor), twice = integer(divisor * 2);
    const std::string negative = integer(divisor * -1), raised = integer(dividend + divisor);
    const std::string lowered = integer(dividend - divisor);
    know(atom, fmt::format(
                   "({m} <= 0 or (0 <= {x} < {m} and ({a} < {n} or {a} >= {t} or ({a} < 0 and {x} = {r}) or "
                   "{x} = {a} or ({a} >= {m} and {x} = {l}))))",
                   fmt::arg("x", x), fmt::arg("a", a), fmt::arg("m", m), fmt::arg("t", twice),
                   fmt::arg("n", negative), fmt::arg("r", raised), fmt::arg("l", lowered)));
  }

  // The parts of `size * variable`.
  static std::pair<Expr, Expr> scaled_variable(Expr atom) {
    if (atom->op != Op::Mul) return {};
    const Expr size = atom->operands[0], variable = atom->operands[1];
    if (!is_size(size) || size->range.low < 0 || !variable->is_variable() || !variable->extent) return {};
    return {variable, size};
  }

  static Expr unique_read(Expr atom) {
    if (atom->op == Op::Cast && is_integer(atom->operands[0]->type)) atom = atom->operands[0];
    return atom->op == Op::Read && atom->tensor->unique ? atom : Expr{};
  }

  void relate(Expr a, Expr b) {
    const std::string x = name(a), y = name(b);
    if (const Expr p = unique_read(a), q = unique_read(b); p && q && p->tensor == q->tensor) {
      Expr same = a->graph->boolean(true);
      for (int axis = 0; axis < p->tensor->rank(); ++axis)
        same = both(same, equal(p->operands[axis], q->operands[axis]));
      know(a, fmt::format("({} != {} or {})", x, y, condition(same)));
    }
    const auto [i, m] = scaled_variable(a);
    const auto [j, n] = scaled_variable(b);
    if (i && j && m == n) {
      const std::string u = name(i), v = name(j), step = integer(m);
      know(a, fmt::format("(({0} = {1} and {2} = {3}) or ({0} < {1} and {2} + {4} <= {3}) or ({0} > {1} and "
                          "{3} + {4} <= {2}))",
                          u, v, x, y, step));
    }
  }

  std::vector<std::pair<Expr, std::string>> facts_;
  std::size_t written_ = 0;
  int depth_ = 0;  ///< of the atoms being described
};

template <class Filter>
std::string names(const Exprs& atoms, Filter wanted) {
  std::vector<std::string> picked;
  for (const Expr atom : atoms)
    if (wanted(atom)) picked.push_back(fmt::format("x{}", atom->id));
  return fmt::format("{}", fmt::join(picked, ", "));
}

bool every(Expr /*atom*/) { return true; }

/// A region as a set of entries. Atoms that depend on its variables are existential; the others are
/// parameters.
struct RegionText {
  std::string text;
  bool exact = true;
  std::string context;  ///< what always holds of its functions of sizes, such as N / 2
};

std::string context_of(const Exprs& atoms) {
  Translator translator;
  for (const Expr atom : atoms)
    if (is_size(atom)) translator.name(atom);
  return fmt::format("[{}] -> {{ : {} }}", names(translator.atoms, every), translator.facts(every));
}

RegionText text_of(const Region& region) {
  Translator translator;
  for (const Expr variable : region.variables) translator.name(variable);
  std::vector<std::string> entry;
  std::string body = translator.condition(region.condition);
  for (const Expr subscript : region.subscripts) {
    entry.push_back(fmt::format("s{}", entry.size()));
    body += fmt::format(" and {} = {}", entry.back(), translator.integer(subscript));
  }
  body += " and " + translator.facts(every);
  const auto is_own = [&](Expr atom) {
    return std::ranges::find_first_of(atom->variables, region.variables) != atom->variables.end();
  };
  const auto is_understood = [&](Expr atom) {
    Translator alone;
    alone.name(atom);
    return !is_own(atom) || alone.exact;
  };
  if (const std::string own = names(translator.atoms, is_own); !own.empty())
    body = fmt::format("exists ({} : {})", own, body);
  return {fmt::format("[{}] -> {{ [{}] : {} }}", names(translator.atoms, std::not_fn(is_own)),
                      fmt::join(entry, ", "), body),
          std::ranges::all_of(translator.atoms, is_understood), context_of(translator.atoms)};
}

}  // namespace

bool may_hold(Expr condition) {
  if (const auto value = constant(condition)) return *value != 0;
  Translator translator;
  const std::string text = translator.condition(condition);
  const Isl isl;
  const Set points = isl.parse(
      fmt::format("{{ [{}] : {} and {} }}", names(translator.atoms, every), text, translator.facts(every)));
  return isl_set_is_empty(points.get()) != isl_bool_true;
}

bool is_affine(Expr condition) {
  Translator translator;
  translator.condition(condition);
  return translator.exact;
}

bool may_collide(const Region& a, const Region& b, const Exprs& distinguishing) {
  if (distinguishing.empty()) return false;
  Graph& graph = *a.condition->graph;
  Exprs copies;
  for (const Expr variable : b.variables) copies.push_back(graph.index_like(variable));
  Substitution other(b.variables, copies);

  Expr same_entry = both(a.condition, other(b.condition));
  Exprs pinned;
  for (std::size_t axis = 0; axis < a.subscripts.size(); ++axis) {
    same_entry = both(same_entry, equal(a.subscripts[axis], other(b.subscripts[axis])));
    if (a.subscripts[axis] == b.subscripts[axis]) pinned.push_back(a.subscripts[axis]);
  }
  Expr differ = graph.boolean(false);
  for (const Expr variable : distinguishing)
    if (std::ranges::count(pinned, variable) == 0)
      differ = either(differ, negation(equal(variable, other(variable))));
  return may_hold(both(same_entry, differ));
}

bool is_covered(const Region& wanted, const std::vector<Region>& given) {
  const Isl isl;
  Set rest = isl.parse(text_of(wanted).text);
  for (const Region& region : given) {
    const RegionText part = text_of(region);
    if (!part.exact) continue;
    rest.reset(isl_set_intersect_params(rest.release(), isl.parse(part.context).release()));
    rest.reset(isl_set_subtract(rest.release(), isl.parse(part.text).release()));
  }
  return isl_set_is_empty(rest.get()) == isl_bool_true;
}

}  // namespace ricci::graph
