#include "runtime/inference.hpp"

#include <fmt/ranges.h>

#include <limits>
#include <set>

#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

int position_of(const auto& items, std::string_view name, auto name_of_item) {
  const auto found = std::ranges::find(items, name, name_of_item);
  return found == items.end() ? -1 : static_cast<int>(found - items.begin());
}

std::string all_names(const Signature& signature) {
  std::vector<std::string> names;
  for (const Parameter& parameter : signature.parameters) names.push_back(parameter.name);
  for (const Signature::Size& size : signature.sizes) names.push_back(size.name);
  names.insert(names.end(), signature.type_variables.begin(), signature.type_variables.end());
  return fmt::format("{}", fmt::join(names, ", "));
}

bool is_number(const Argument::Value& value) {
  return !std::holds_alternative<View>(value) && !std::holds_alternative<Type>(value);
}

std::set<i64> sizes_in(const Formula& formula) {
  std::set<i64> sizes;
  for (const Formula::Term& term : formula.terms)
    if (term.op == Op::Size) sizes.insert(term.value);
  return sizes;
}

std::set<i64> unknown_sizes_in(const Formula& formula, const Given& given) {
  std::set<i64> sizes = sizes_in(formula);
  std::erase_if(sizes, [&](i64 size) { return given.sizes[size].has_value(); });
  return sizes;
}

/// Finds by bisection the value of one size that brings a monotone formula nearest to `extent`. Nothing if
/// several values fit, as for n/2.
std::optional<i64> solve(const Formula& formula, std::vector<i64> sizes, i64 unknown, i64 extent) {
  constexpr i64 small = 64, huge = i64{1} << 56;
  const auto at = [&](i64 value) {
    sizes[unknown] = value;
    return formula.evaluate(sizes);
  };
  const bool rises = at(small) >= at(0);
  const auto is_beyond = [&](i64 value) { return rises ? at(value) > extent : at(value) < extent; };
  i64 low = 0, high = small;
  for (; !is_beyond(high); high *= 2)
    if (high > huge) return std::nullopt;
  while (high - low > 1) {
    const i64 middle = low + (high - low) / 2;
    (is_beyond(middle) ? high : low) = middle;
  }
  if (low > 0 && at(low - 1) == extent) return std::nullopt;
  return low;
}

/// Remembers which array decided each size and type, to name it when another disagrees.
class Inference {
 public:
  Inference(const Signature& signature, Given& given)
      : signature_(signature),
        given_(given),
        size_origins_(given.sizes.size(), -1),
        type_origins_(given.types.size(), -1) {
    for (int parameter = 0; parameter < std::ssize(signature.parameters); ++parameter)
      if (given.array(parameter) != nullptr) arrays_.push_back(parameter);
  }

  void run() {
    for (const int parameter : arrays_) match_type_and_rank(parameter);
    for (const int parameter : arrays_) take_bare_sizes(parameter);
    while (std::ranges::any_of(arrays_, [&](int parameter) { return solve_for_a_size(parameter); })) continue;
    for (const int parameter : arrays_) verify_shape(parameter);
  }

 private:
  void match_type_and_rank(int parameter) {
    const Parameter& declared = signature_.parameters[parameter];
    const View& array = *given_.array(parameter);
    const int variable = declared.type_variable;
    if (variable >= 0 && !given_.types[variable]) {
      given_.types[variable] = array.type();
      type_origins_[variable] = parameter;
    }
    if (const Type type = type_of_parameter(declared, given_); type != array.type())
      refuse(parameter, variable < 0 ? ""
                                     : explain(signature_.type_variables[variable], name_of(type),
                                               type_origins_[variable]));
    if (array.shape().size() != declared.shape.size()) refuse(parameter, "");
  }

  void take_bare_sizes(int parameter) {
    const std::vector<Formula>& shape = signature_.parameters[parameter].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::vector<Formula::Term>& terms = shape[axis].terms;
      if (terms.size() == 1 && terms[0].op == Op::Size && !given_.sizes[terms[0].value])
        decide(terms[0].value, given_.array(parameter)->shape()[axis], parameter);
    }
  }

  bool solve_for_a_size(int parameter) {
    const std::vector<Formula>& shape = signature_.parameters[parameter].shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::set<i64> unknown = unknown_sizes_in(shape[axis], given_);
      if (unknown.size() != 1) continue;
      const i64 size = *unknown.begin(), extent = given_.array(parameter)->shape()[axis];
      if (const std::optional<i64> value = solve(shape[axis], size_values(given_), size, extent)) {
        decide(size, *value, parameter);
        return true;
      }
    }
    return false;
  }

  void verify_shape(int parameter) const {
    const std::vector<Formula>& shape = signature_.parameters[parameter].shape;
    const std::vector<i64> sizes = size_values(given_);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!unknown_sizes_in(shape[axis], given_).empty()) continue;
      const i64 extent = std::max<i64>(shape[axis].evaluate(sizes), 0);
      if (extent == given_.array(parameter)->shape()[axis]) continue;
      std::string reasons = fmt::format("; axis {} should have extent {}", axis, extent);
      for (const i64 size : sizes_in(shape[axis]))
        reasons += explain(signature_.sizes[size].name, std::to_string(sizes[size]), size_origins_[size]);
      refuse(parameter, reasons);
    }
  }

  void decide(i64 size, i64 value, int origin) {
    given_.sizes[size] = value;
    size_origins_[size] = origin;
  }

  std::string describe_array(int parameter) const {
    const View& array = *given_.array(parameter);
    return fmt::format("{}{}", name_of(array.type()), to_string(array.shape()));
  }

  std::string explain(const std::string& name, std::string_view value, int origin) const {
    if (origin < 0) return fmt::format("; {} = {} was given", name, value);
    return fmt::format("; {} = {} from '{}', which is {}", name, value, signature_.parameters[origin].name,
                       describe_array(origin));
  }

  [[noreturn]] void refuse(int parameter, const std::string& reasons) const {
    const Parameter& declared = signature_.parameters[parameter];
    const int variable = declared.type_variable;
    fail("'{}' is {}, but is declared {}{}{}", declared.name, describe_array(parameter),
         variable < 0 ? name_of(declared.type) : signature_.type_variables[variable], declared.shape_text,
         reasons);
  }

  const Signature& signature_;
  Given& given_;
  std::vector<int> arrays_;
  std::vector<int> size_origins_;
  std::vector<int> type_origins_;
};

}  // namespace

Given::Given(const Signature& signature)
    : parameters(signature.parameters.size()),
      sizes(signature.sizes.size()),
      types(signature.type_variables.size()) {}

void Given::add(const Signature& signature, const Argument& argument) {
  const std::string_view name = argument.name;
  const auto set = [&](auto& slot, const auto& value) {
    if (slot) fail("'{}' is given twice, or was bound before", name);
    slot = value;
  };
  if (const int parameter = parameter_named(signature, name); parameter >= 0) {
    if (std::holds_alternative<Type>(argument.value))
      fail("'{}' takes an array or a number, not a type", name);
    set(parameters[parameter], argument.value);
  } else if (const int size = position_of(signature.sizes, name, &Signature::Size::name); size >= 0) {
    if (!is_number(argument.value)) fail("'{}' is a size, so it takes a whole number", name);
    const auto value = static_cast<i64>(encode_number(argument.value, Type::I64, name).words[0]);
    if (value < 0) fail("the size '{}' cannot be {}", name, value);
    set(sizes[size], value);
  } else if (const int variable = position_of(signature.type_variables, name, std::identity{});
             variable >= 0) {
    if (!std::holds_alternative<Type>(argument.value)) fail("'{}' takes a type, such as f64", name);
    set(types[variable], std::get<Type>(argument.value));
  } else {
    fail("nothing is named '{}'; the names are {}", name, all_names(signature));
  }
}

int parameter_named(const Signature& signature, std::string_view name) {
  return position_of(signature.parameters, name, &Parameter::name);
}

Encoded encode_number(const Argument::Value& number, Type type, std::string_view name) {
  if (const auto* both = std::get_if<Argument::Complex>(&number)) {
    if (!is_complex(type)) fail("'{}' is {}, which cannot hold a complex number", name, name_of(type));
    Encoded entry = encode_number(both->real, type, name);
    store_scalar(&entry, 1, part_type(type), Scalar::of_real(both->imag));
    return entry;
  }
  type = part_type(type);
  const double* real = std::get_if<double>(&number);
  if (real != nullptr && type == Type::F64) return {{std::bit_cast<std::uint64_t>(*real)}};

  const i64* whole = std::get_if<i64>(&number);
  const Type from = real != nullptr ? Type::F64 : whole != nullptr ? Type::I64 : Type::U64;
  const Scalar value = real != nullptr    ? Scalar::of_real(*real)
                       : whole != nullptr ? Scalar{*whole}
                                          : Scalar{static_cast<i64>(std::get<std::uint64_t>(number))};
  const Scalar converted = convert(value, from, type);
  // Both tests are needed: a double loses low bits, and a trip between i64 and u64 hides the sign.
  if (!is_float(type) &&
      (convert(converted, type, Type::F64).real() != convert(value, from, Type::F64).real() ||
       (real == nullptr && converted != value)))
    fail("'{}' is {}, which cannot hold {}", name, name_of(type), to_string(value, from));
  Encoded bytes;
  store_scalar(&bytes, 0, type, converted);
  return bytes;
}

void infer(const Signature& signature, Given& given) { Inference(signature, given).run(); }

Type type_of_parameter(const Parameter& parameter, const Given& given) {
  return parameter.type_variable < 0 ? parameter.type
                                     : given.types[parameter.type_variable].value_or(Type::F64);
}

std::optional<Shape> shape_of_parameter(const Parameter& parameter, const Given& given) {
  for (const Formula& extent : parameter.shape)
    if (!unknown_sizes_in(extent, given).empty()) return std::nullopt;
  return evaluate_shape(parameter.shape, size_values(given));
}

Shape evaluate_shape(const std::vector<Formula>& shape, std::span<const i64> sizes) {
  Shape extents;
  for (const Formula& extent : shape) extents.push_back(std::max<i64>(extent.evaluate(sizes), 0));
  return extents;
}

std::vector<i64> size_values(const Given& given) {
  std::vector<i64> values;
  values.reserve(given.sizes.size());
  for (const std::optional<i64>& size : given.sizes) values.push_back(size.value_or(0));
  return values;
}

}  // namespace ricci::runtime
