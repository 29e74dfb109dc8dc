// Keeps subscripts in range: by proof where it can, else by a condition on the call, else by a run-time
// check.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "frontend/size_names.hpp"
#include "frontend/source.hpp"
#include "runtime/plan.hpp"

namespace ricci::frontend {

/// One subscript of one array.
struct Access {
  Expr subscript;
  const Exprs& shape;
  std::size_t axis;
  Span array_text;
  Span subscript_text;
};

/// What an access needs in order to be safe.
struct Guard {
  Expr holds;   ///< the subscript is in range wherever this is true
  Expr checks;  ///< the part of `holds` that reports failure at run time, and so must be evaluated
};

class Safety {
 public:
  Safety(const runtime::Signature& signature, const runtime::Specialisation& specialisation,
         runtime::Contract& contract)
      : specialisation_(specialisation), names_(signature), contract_(contract) {}

  /// The access happens only where `context` holds. It is an error if it certainly strays.
  Guard guard(const Access& access, Expr context);

  /// Reports it if the While node reaches its limit.
  Expr require_end(Expr loop, Expr limit, const Span& where);

  /// A variable for [0, count), where the count depends on other variables or on data.
  Expr dependent_index(Expr count);
  /// Notes what holds for every value that the variable takes.
  void assume(Expr variable, Expr constraint) { constraints_.emplace(variable, constraint); }
  /// What has to hold for the condition to be certain: nothing, or else the context. None if that is too
  /// little.
  std::optional<Expr> prove(Expr condition, Expr context) const;
  /// What is known of the expression's variables, such as that a dependent index lies below its count.
  Expr loop_constraints(Expr expr) const;

 private:
  bool require_of_sizes(const Access& access, Expr inside);
  bool require_of_fixed_array(const Access& access);
  Guard check_at_run_time(const Access& access, Expr context);
  int check_named(std::string text);
  std::string describe(const Access& access) const;

  const runtime::Specialisation& specialisation_;
  SizeNames names_;
  runtime::Contract& contract_;
  std::unordered_map<Expr, Expr> constraints_;

  // What the contract holds already.
  std::unordered_set<Expr> conditions_;
  std::set<std::tuple<int, i64, Expr>> index_ranges_;
  std::map<std::pair<Expr, Expr>, int> checks_by_test_;
  std::unordered_map<std::string, int> checks_by_text_;
};

/// A size expression that `expr` never exceeds (or never falls below), if one is evident.
std::optional<Expr> outer_bound(Expr expr, bool greatest);

}  // namespace ricci::frontend
