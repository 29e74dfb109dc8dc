// Calls on JAX's arrays, as custom calls in its programs. _jax.py has the part that uses JAX.
#pragma once

#include <map>

#include "python/custom_call.hpp"
#include "python/loan.hpp"

namespace ricci::python {

/// Where a call goes, by its arguments.
class Route {
 public:
  /// `is_operand` is false for an argument that XLA does not take in a call outside a trace.
  void add(nb::handle array, bool is_operand = true);

  bool is_traced() const { return is_traced_; }
  /// If neither, the arrays are borrowed.
  bool is_jitted() const { return has_jax_ && !has_others_ && !is_traced_; }

 private:
  bool has_jax_ = false, has_others_ = false, is_traced_ = false;
};

/// The jitted functions of one handle.
using Jitted = std::map<std::string, nb::object>;

/// The type and shape of one of JAX's arrays, traced or not, as a view that must not be read. It waits for
/// nothing.
View form_of(nb::handle array, std::string_view name);
/// Whether JAX has made the array from a Python number.
bool is_weak_number(nb::handle array);

/// Any array as one of JAX's. Another library's becomes a constant of the trace.
nb::object jax_array(nb::handle array, std::string_view name);
/// One of JAX's arrays in that form, with every entry the number, which may be traced.
nb::object jax_full(const View& form, nb::handle number, std::string_view name);

/// Adds the work to the current trace, and returns None, its only result, or a tuple. `aliases` maps operands
/// to the results that take their place.
nb::object stage(std::string_view name, CustomCall::Work work, const nb::list& operands, Views results,
                 const nb::dict& aliases = {});
/// `jax.jit` of a function of operands.
nb::object jit(std::string_view name, std::function<nb::object(const nb::list&)> trace);

}  // namespace ricci::python
