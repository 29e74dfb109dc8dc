#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ricci/array.hpp"
#include "ricci/list.hpp"
#include "ricci/tuning.hpp"

namespace ricci {

namespace runtime {
class Binding;
}

/// A value for one of a kernel's parameters, sizes or type variables. It borrows its name and its array.
struct Argument {
  struct Complex {
    double real = 0, imag = 0;

    bool operator==(const Complex&) const = default;
  };
  using Value = std::variant<View, double, std::int64_t, std::uint64_t, Type, Complex>;

  Argument(std::string_view key, const View& array) : name(key), value(array) {}
  Argument(std::string_view key, Type type) : name(key), value(type) {}
  /// A number for an array parameter stands for every entry.
  Argument(std::string_view key, std::floating_point auto number)
      : name(key), value(static_cast<double>(number)) {}
  Argument(std::string_view key, std::signed_integral auto number) : name(key), value(std::int64_t{number}) {}
  Argument(std::string_view key, std::unsigned_integral auto number)
      : name(key), value(std::uint64_t{number}) {}
  Argument(std::string_view key, Complex number) : name(key), value(number) {}
  Argument(std::string_view key, const ComplexEntry auto& number)
      : Argument(key, Complex{number.real(), number.imag()}) {}

  std::string_view name;
  Value value;
};

/// The arguments of one call, in any order.
using Arguments = ListOf<Argument>;

/// The arrays that a call made: the written parameters that were given none, in order, and then the dumps.
class Results {
 public:
  struct Item {
    std::string name;
    Array array;
  };

  Results() = default;
  explicit Results(std::vector<Item> items) : items_(std::move(items)) {}

  std::size_t size() const { return items_.size(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  Array operator[](std::string_view name) const;
  /// The only one.
  operator Array() const;

 private:
  std::vector<Item> items_;
};

/// How far to take a kernel before printing it.
enum class Stage { Graph, Schedule, Source };

/// A kernel, with whatever has been bound to it. The handle is immutable and cheap to copy, and several
/// threads may call it at once.
class Kernel {
 public:
  Kernel() = default;
  explicit Kernel(std::shared_ptr<const runtime::Binding> binding) : binding_(std::move(binding)) {}

  const std::string& name() const;

  /// The kernel with these sizes, types, and `const` and `fixed` parameters given for good. The data are
  /// copied, and may come from the host whatever device the calls run on.
  Kernel bind(Arguments arguments) const;
  /// The kernel that also returns these temporaries.
  Kernel dump(const std::vector<std::string>& temporaries) const;
  /// The kernel with every launch scheduled by this recipe, such as "elements=4 registers=96".
  Kernel with_recipe(std::string_view recipe) const;
  /// The kernel pinned to this text, as emit() prints it for Stage::Schedule. `name` stands for it in
  /// messages.
  Kernel with_schedule(std::string_view text, const std::string& name = "<schedule>") const;

  /// Runs where the arrays live, on that device's own stream. Any `const` or `fixed` argument is bound anew.
  Results operator()(Arguments arguments = {}) const;
  Results operator()(Arguments arguments, const Stream& stream) const;

  /// Compiles what such a call needs, and runs nothing. Arrays that are left out count as packed.
  void prepare(Arguments arguments, Device device) const;
  /// The generated text for a target such as "cuda:sm_90", which need not be present. Arrays that are left
  /// out count as packed, and `const` tables as having no structure.
  std::string emit(Arguments arguments, std::string_view target, Stage stage = Stage::Source) const;

  /// Finds the fastest schedule for such a call, and stores it in the tuning database. It writes to none of
  /// the arrays. Those that are left out, or whose pointer is null, are made up.
  TuneReport tune(Arguments arguments, Device device, const TuneOptions& options = {}) const;

  const runtime::Binding& binding() const;

 private:
  std::shared_ptr<const runtime::Binding> binding_;
};

}  // namespace ricci
