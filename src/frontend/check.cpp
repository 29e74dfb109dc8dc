#include "frontend/check.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "frontend/elaborator.hpp"
#include "frontend/operators.hpp"

namespace ricci::frontend {
namespace {

using Names = std::set<std::string_view>;

void add_interface(const Definition& definition, Names& names) {
  for (const Span& name : definition.generics) names.insert(name.text());
  for (const Definition::Parameter& parameter : definition.parameters) names.insert(parameter.name.text());
}

/// Every name that the definition declares anywhere, those on left sides included.
Names declared_names(const Definition& definition) {
  Names names;
  add_interface(definition, names);
  visit_statements(definition.body, [&](const Statement& statement) {
    if (statement.kind == Statement::Kind::Block) names.insert(statement.values.front().name.text());
    if (statement.function) {
      names.insert(statement.function->name.text());
      add_interface(*statement.function, names);
    }
    for (const Target& target : statement.targets) {
      names.insert(target.name.text());
      for (const Expression* subscript : target.parts()) {
        if (subscript->kind == Expression::Kind::Bound) {
          names.insert(subscript->name.text());
          continue;
        }
        visit_names(*subscript, [&](const Span& name, Use use) {
          if (use == Use::Value) names.insert(name.text());
        });
      }
    }
  });
  return names;
}

/// Values for the static sizes. Distinct ones come first, since they give the clearest messages; the rest
/// suit kernels that need small, large, equal or related sizes.
std::vector<std::vector<i64>> trial_sizes(const runtime::Signature& signature) {
  const auto count = std::ranges::count(signature.sizes, true, &runtime::Signature::Size::is_static);
  std::vector<std::vector<i64>> trials;
  const auto add_progression = [&](i64 first, i64 step) {
    std::vector<i64> sizes(signature.sizes.size());
    for (i64 i = 0; i < count; ++i) sizes[i] = first + i * step;
    if (std::ranges::count(trials, sizes) == 0) trials.push_back(std::move(sizes));
  };
  add_progression(5, 2);
  add_progression(3 * count + 5, -3);
  for (const i64 size : {8, 3, 2, 1, 4, 5, 6, 7, 9, 10, 12, 16, 27, 32, 64, 128, 1024})
    add_progression(size, 0);
  constexpr i64 largest_related = 6;
  for (i64 first = 1; first <= largest_related; ++first)
    for (i64 last = 1; last <= largest_related; ++last)
      if (first + (count - 1) * (last - first) > 0) add_progression(first, last - first);
  return trials;
}

/// All f64 first, then mixtures with i64, for the type variables of index arrays.
std::vector<std::vector<Type>> trial_types(const runtime::Signature& signature) {
  constexpr std::size_t most_varied = 3;
  const std::size_t count = signature.type_variables.size();
  std::vector<std::vector<Type>> trials{std::vector(count, Type::F64)};
  for (std::size_t varied = 0; varied < std::min(count, most_varied); ++varied) {
    for (std::vector<Type> types : std::vector(trials)) {
      types[varied] = Type::I64;
      trials.push_back(std::move(types));
    }
  }
  return trials;
}

std::string describe_trial(const runtime::Signature& signature, const runtime::Specialisation& trial) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < trial.sizes.size(); ++i)
    if (signature.sizes[i].is_static)
      values.push_back(fmt::format("{} = {}", signature.sizes[i].name, trial.sizes[i]));
  for (std::size_t i = 0; i < trial.types.size(); ++i)
    values.push_back(fmt::format("{} = {}", signature.type_variables[i], name_of(trial.types[i])));
  return fmt::format("{}", fmt::join(values, ", "));
}

void try_specialisations(const Definition& kernel, const runtime::Signature& signature, const Unit& unit) {
  runtime::Specialisation trial{.forms = std::vector<runtime::ArgumentForm>(signature.parameters.size())};
  std::string report;
  for (const std::vector<Type>& types : trial_types(signature)) {
    std::string previous;
    for (const std::vector<i64>& sizes : trial_sizes(signature)) {
      trial.types = types;
      trial.sizes = sizes;
      try {
        Elaborator(signature, trial).run(kernel, unit);
        return;
      } catch (const Error& error) {
        const std::string values = describe_trial(signature, trial);
        if (report.empty())
          report =
              error.what() +
              (values.empty() ? "" : fmt::format("\n{}: note: checked with {}", kernel.name.place(), values));
        // A message that other sizes leave unchanged is not about sizes.
        if (previous == error.what()) break;
        if (previous.empty()) previous = error.what();
      }
    }
  }
  throw SourceError(report);
}

std::vector<std::string> unused_names(const Definition& kernel) {
  Names used;
  visit_names(kernel, [&](const Span& name, Use) { used.insert(name.text()); });
  std::vector<std::string> warnings;
  const auto warn_if_unused = [&](const Span& name) {
    if (used.insert(name.text()).second)
      warnings.push_back(name.annotate("warning", fmt::format("{} is never read", name.quoted())));
  };
  for (const Definition::Parameter& parameter : kernel.parameters) {
    if (parameter.role == runtime::Role::Out || parameter.role == runtime::Role::InOut)
      used.insert(parameter.name.text());
    warn_if_unused(parameter.name);
  }
  // One of several results may be unwanted, but a lone one is likely a misspelt output.
  visit_statements(kernel.body, [&](const Statement& statement) {
    if (statement.targets.size() == 1) warn_if_unused(statement.targets.front().name);
  });
  return warnings;
}

}  // namespace

void check_function(const Definition& function, const Unit& unit) {
  const Names declared = declared_names(function);
  visit_names(function, [&](const Span& name, Use) {
    if (!declared.contains(name.text()) && !unit.functions.contains(name.text()) &&
        !is_predefined(name.text()))
      fail_unknown_name(name, unit, {declared.begin(), declared.end()});
  });
}

std::vector<std::string> check_kernel(const Definition& kernel, const runtime::Signature& signature,
                                      const Unit& unit) {
  try_specialisations(kernel, signature, unit);
  return unused_names(kernel);
}

}  // namespace ricci::frontend
