// Whether a candidate computes what it should.
#pragma once

#include "tune/problem.hpp"
#include "tune/tune.hpp"

namespace ricci::tune {

/// Compares with `reference` on small sizes, and with the untuned code on the full problem.
class Checker {
 public:
  /// Throws an Error if the untuned code itself is far from `reference`.
  Checker(const Subject& subject, const runtime::Request& request, const graph::Program& program,
          const Problem& full, const runtime::KernelSource& untuned);

  /// Why `reference` has no part; empty if it has.
  const std::string& unchecked() const { return unchecked_; }
  /// What is wrong with the candidate; empty if nothing is. `call` is its call on the full problem.
  std::string fault_of(const runtime::KernelSource& candidate, runtime::PreparedCall& call) const;

 private:
  void ask_reference(const Subject& subject, const runtime::Request& request, const graph::Program& program);
  double error_of(const std::vector<Array>& found, const std::vector<Array>& expected) const;
  double error_on_small(const runtime::KernelSource& source) const;

  Kernel difference_;
  double tolerance_;
  const Problem& full_;
  std::vector<Array> untuned_results_;
  std::optional<Problem> small_;
  std::vector<Array> reference_results_;
  std::string unchecked_;
};

}  // namespace ricci::tune
