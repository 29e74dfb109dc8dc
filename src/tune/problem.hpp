// The arguments on which candidates run. What they write is always the tuner's own memory.
#pragma once

#include "runtime/prepared_call.hpp"
#include "tune/sizes.hpp"

namespace ricci::tune {

class Problem {
 public:
  /// Takes the user's arrays if they have these sizes, and makes up the rest in the forms that the program
  /// was specialised for. Equal problems on two devices hold equal data.
  Problem(const runtime::Request& given, const graph::Program& program, const Sizes& sizes, Device device);

  Device device() const { return device_; }
  Arguments arguments() const { return arguments_; }
  Sizes sizes() const { return size_values(request_.given); }

  std::unique_ptr<runtime::PreparedCall> prepare(const runtime::KernelSource& source) const;
  /// Runs on the initial values of the `inout` arrays, and waits.
  void run(runtime::PreparedCall& call) const;
  /// The same, and returns all the memory that may be written, which was poisoned first.
  std::vector<Array> results_of(runtime::PreparedCall& call) const;

 private:
  struct Written {
    Array storage;
    std::optional<Array> initial;  ///< none if the call does not read it
  };

  struct Description;

  Argument::Value value_for(const Description& it);
  void blaming_made_up_indices(const std::function<void()>& action) const;

  Device device_;
  runtime::Request request_;
  std::vector<Argument> arguments_;  ///< all but the `const` and `fixed`
  std::vector<Array> storage_;
  std::vector<Written> written_;
  std::vector<std::string> made_up_indices_;
};

}  // namespace ricci::tune
