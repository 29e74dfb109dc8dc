// What all suites share: the user's choice of cases, and the form in which a suite hands them over.
#pragma once

#include <functional>
#include <vector>

#include "bench/record.hpp"
#include "ricci/tuning.hpp"

namespace ricci::bench {

struct Selection {
  bool quick = false;
  std::vector<int> orders;            ///< none for each case's own
  std::vector<std::string> patterns;  ///< unless empty, a case's name must contain one
  std::vector<std::string> recipes;   ///< unless empty, each case runs under each
  std::optional<TuneOptions> tuning;

  bool includes(const std::string& name) const;
  /// Throws unless every order is 1 to `highest`.
  void require_orders(int highest) const;
};

/// Measures one case, under each recipe.
using Job = std::function<std::vector<Record>()>;

/// Runs the tasks on OpenMP's threads, and then throws the first one's exception, if any has one.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace ricci::bench
