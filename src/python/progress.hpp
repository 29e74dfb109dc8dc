// Long work that reports to a Python function, and that Ctrl-C stops.
#pragma once

#include "python/call.hpp"
#include "ricci/error.hpp"

namespace ricci::python {

template <class State>
using ProgressOf = std::optional<nb::typed<nb::callable, std::optional<bool>(State)>>;

/// Calls `work(goes_on)` without the GIL. An exception from `progress` or from a signal's handler, such as
/// KeyboardInterrupt, makes `goes_on(state)` false, and is raised once the work has ended.
template <class State>
auto with_progress(const Call& call, const ProgressOf<State>& progress, const auto& work) {
  std::optional<nb::python_error> interruption;
  const auto goes_on = [&](const State& state) {
    const nb::gil_scoped_acquire gil;
    if (interruption || is_awaited()) return false;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return !progress || !(*progress)(State(state)).is(Py_False);
    } catch (nb::python_error& error) {
      interruption.emplace(std::move(error));
      return false;
    }
  };
  try {
    auto result = call.when_complete([&] { return work(goes_on); });
    if (!interruption) return result;
  } catch (const Error&) {
    // A terminal's Ctrl-C also ends the compilers that are running, and is the cause to report.
    if (!interruption && PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!interruption) throw;
  }
  throw std::move(*interruption);
}

}  // namespace ricci::python
