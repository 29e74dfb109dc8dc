// One compilation of the kernel, whose launches can be timed one by one.
#pragma once

#include "tune/problem.hpp"

namespace ricci::tune {

/// One for each launch; 0 for those that a repeated call does not run.
using Seconds = std::vector<double>;

/// It gives its one executable for any specialisation, so the arguments must have the forms that it expects.
class Trial final : public runtime::KernelSource {
 public:
  Trial(const runtime::Signature& signature, std::unique_ptr<runtime::Executable> executable)
      : signature_(signature), executable_(std::move(executable)) {}

  const runtime::Signature& signature() const override { return signature_; }
  std::string emit(const runtime::Specialisation& /*specialisation*/, const Target& /*target*/,
                   Stage /*stage*/) const override {
    return executable_->plan().source;
  }

  /// Builds and loads the code now.
  void load_on(Device device) const;
  /// Makes the call, which must be of this trial, with each launch repeated so many times.
  Seconds time(const Problem& problem, runtime::PreparedCall& call, const std::vector<int>& repeats);

 private:
  class Timed;

  std::unique_ptr<runtime::Executable> build(const runtime::Specialisation& specialisation,
                                             const runtime::Backend& backend) const override;

  const runtime::Signature& signature_;
  std::unique_ptr<runtime::Executable> executable_;
  std::vector<int> repeats_;  ///< empty unless a call is being timed
  mutable Seconds seconds_;
};

}  // namespace ricci::tune
