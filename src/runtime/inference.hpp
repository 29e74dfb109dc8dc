// From a kernel's arguments to its sizes, types and shapes.
#pragma once

#include <array>
#include <optional>

#include "ricci/kernel.hpp"
#include "runtime/signature.hpp"

namespace ricci::runtime {

/// Values for a kernel's names, in the order of its Signature.
struct Given {
  explicit Given(const Signature& signature);
  /// Throws if the name is unknown or has a value already, or the value is of the wrong kind.
  void add(const Signature& signature, const Argument& argument);

  /// Null unless the parameter was given an array.
  const View* array(std::size_t parameter) const {
    return parameters[parameter] ? std::get_if<View>(&*parameters[parameter]) : nullptr;
  }

  std::vector<std::optional<Argument::Value>> parameters;
  std::vector<std::optional<i64>> sizes;
  std::vector<std::optional<Type>> types;
};

/// -1 if there is none.
int parameter_named(const Signature& signature, std::string_view name);

/// One entry of any type, as it lies in memory.
struct alignas(16) Encoded {
  std::array<std::uint64_t, 2> words{};

  bool operator==(const Encoded&) const = default;
};

/// Throws if an integer type cannot hold the number exactly, or a real one would lose its imaginary part.
Encoded encode_number(const Argument::Value& number, Type type, std::string_view name);

/// Fills in the sizes and types that the arrays decide, and throws if any array contradicts the signature.
void infer(const Signature& signature, Given& given);

/// f64 stands in for a type variable that nothing decides.
Type type_of_parameter(const Parameter& parameter, const Given& given);
/// Nothing if it depends on a size that is not known.
std::optional<Shape> shape_of_parameter(const Parameter& parameter, const Given& given);
/// A negative extent means that the array is empty.
Shape evaluate_shape(const std::vector<Formula>& shape, std::span<const i64> sizes);
/// With 0 for those that are not known.
std::vector<i64> size_values(const Given& given);

}  // namespace ricci::runtime
