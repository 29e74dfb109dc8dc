// Computing lazy arrays: at once, or as a function that is traced and then called many times.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "ricci/einsum.hpp"
#include "ricci/kernel.hpp"
#include "ricci/lazy.hpp"

namespace ricci {

/// Results, in order.
class Arrays : public std::vector<Array> {
 public:
  /// The only one.
  operator Array() const;
};

/// Computes them together, where the borrowed arrays live. Nothing is kept but the compiled code.
Arrays evaluate(const std::vector<Lazy>& results, const std::optional<Stream>& stream = {});
Array evaluate(const std::same_as<Lazy> auto& result, const std::optional<Stream>& stream = {}) {
  return evaluate(std::vector{result}, stream);
}

/// An argument of a Function. Another value of a number compiles nothing.
struct Input {
  Input(const View& array) : argument("", array) {}
  Input(std::floating_point auto number) : argument("", number) {}
  Input(std::signed_integral auto number) : argument("", number) {}

  Argument argument;
};

using Inputs = ListOf<Input>;

/// A function of lazy arrays, traced once for each set of types and shapes and compiled as one kernel. The
/// handle is cheap to copy, and several threads may call it at once. But see collectives.hpp.
class Function {
 public:
  using Body = std::function<std::vector<Lazy>(const std::vector<Lazy>&)>;
  explicit Function(Body body);

  Arrays operator()(Inputs inputs, const std::optional<Stream>& stream = {}) const;
  /// Fills an array for each result, which may be the very same as an input. Repeated, this allocates
  /// nothing.
  void operator()(Inputs inputs, Views outputs, const std::optional<Stream>& stream = {}) const;

  /// A call as a kernel, to emit, explain or tune.
  struct Call {
    std::string source;  ///< in the kernel language
    Kernel kernel;
    std::vector<Argument> arguments;
    std::vector<std::string> result_names;
    std::shared_ptr<const void> owner;  ///< of the arguments' names, and of the arrays that were captured
  };
  Call trace(Inputs inputs) const;
  /// The same for a function that collectives cut into several. The arrays between them hold what
  /// the last call left.
  std::vector<Call> kernels(Inputs inputs) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

namespace lazy {
void require_count(std::size_t given, std::size_t expected);

template <class Result, class... Parameters>
Function::Body body_of(std::function<Result(Parameters...)> function) {
  return [function = std::move(function)](const std::vector<Lazy>& inputs) {
    require_count(inputs.size(), sizeof...(Parameters));
    return [&]<std::size_t... position>(std::index_sequence<position...>) {
      return std::vector<Lazy>{function(inputs[position]...)};
    }
    (std::index_sequence_for<Parameters...>{});
  };
}
}  // namespace lazy

/// `function` takes Lazy arguments, and returns a Lazy or a vector of them.
template <class Callable>
requires requires(Callable function) { std::function(function); }
Function compile(Callable function) { return Function(lazy::body_of(std::function(std::move(function)))); }

}  // namespace ricci
