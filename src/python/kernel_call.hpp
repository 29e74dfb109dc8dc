// Python's arguments as those of a kernel, and its results as Python's.
#pragma once

#include "python/call.hpp"
#include "python/jax.hpp"
#include "ricci/kernel.hpp"
#include "runtime/signature.hpp"

namespace ricci::python {

/// What Python calls a Kernel.
struct PlacedKernel {
  Kernel kernel;
  std::optional<Device> device;
  /// Null for a kernel that runs once, and so would not repay XLA's compiling.
  std::shared_ptr<Jitted> jitted = std::make_shared<Jitted>();
};

struct NamedValue {
  std::string_view name;
  nb::handle value;
  int parameter = -1;
};
using Named = std::vector<NamedValue>;

Argument number_of(std::string_view name, nb::handle number);
/// Positions go to the parameters that are not bound, in order. None stands for nothing. The tuple and the
/// dictionary must outlive the list.
Named name_arguments(const Kernel& kernel, const nb::tuple& positional, const nb::dict& named);
/// Nothing for what should be an array.
std::optional<Argument> plain_argument(const runtime::Signature& signature, const NamedValue& argument);
PlacedKernel bound(const PlacedKernel& self, const Named& arguments);

/// Calls `action`, and makes an ArgumentError of an Error that Python would call a TypeError.
void classifying(const runtime::Binding& binding, const std::vector<Argument>& arguments, bool needs_inputs,
                 const std::function<void()>& action);

class KernelCall : public Call {
 public:
  using Invoke = std::function<Results(Arguments, const std::optional<Stream>&)>;

  KernelCall(const PlacedKernel& kernel, const Named& arguments);

  const std::vector<Argument>& arguments() const { return arguments_; }

  /// Returns every `out`, each `inout` that was given a number, and the dumps: None, the only one, or a
  /// tuple.
  nb::object invoke(const Invoke& kernel);

 private:
  void add(const NamedValue& argument);
  void allocate_outputs();

  const runtime::Binding& binding_;
  const runtime::Signature& signature_;
  std::vector<Argument> arguments_;
  std::vector<nb::object> given_;  ///< for each parameter
};

}  // namespace ricci::python
