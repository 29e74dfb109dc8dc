#include "python/kernel_call.hpp"

#include "python/errors.hpp"
#include "python/types.hpp"
#include "runtime/binding.hpp"

namespace ricci::python {
namespace {

using runtime::Parameter;
using runtime::Role;

bool has_type_fault(const runtime::Binding& binding, Arguments arguments, bool needs_inputs) {
  const runtime::Signature& signature = binding.signature();
  runtime::Given known = binding.request().given;
  for (const Argument& argument : arguments) try {
      known.add(signature, argument);
    } catch (const Error&) {
      const bool is_size =
          std::ranges::count(signature.sizes, argument.name, &runtime::Signature::Size::name) > 0;
      return !is_size || !std::holds_alternative<std::int64_t>(argument.value);
    }
  for (std::size_t index = 0; index < signature.parameters.size(); ++index) {
    const Parameter& parameter = signature.parameters[index];
    const View* array = known.array(index);
    if (array == nullptr) {
      const bool is_number = known.parameters[index].has_value();
      if (parameter.role == Role::Out ? is_number : needs_inputs && !is_number) return true;
      if (is_number && std::holds_alternative<Argument::Complex>(*known.parameters[index]) &&
          parameter.type_variable < 0 && !is_complex(parameter.type))
        return true;
      continue;
    }
    if (const int variable = parameter.type_variable; variable >= 0 && !known.types[variable])
      known.types[variable] = array->type();
    if (array->type() != type_of_parameter(parameter, known)) return true;
  }
  return false;
}

}  // namespace

Argument number_of(std::string_view name, nb::handle number) {
  if (PyFloat_Check(number.ptr())) return {name, PyFloat_AsDouble(number.ptr())};
  if (PyComplex_Check(number.ptr()))
    return {name,
            Argument::Complex{PyComplex_RealAsDouble(number.ptr()), PyComplex_ImagAsDouble(number.ptr())}};
  if (!PyLong_Check(number.ptr()))
    return number_of(name, nb::module_::import_("ricci._libraries").attr("plain_number")(number, name));
  if (PyBool_Check(number.ptr())) return {name, number.is(Py_True)};
  if (std::int64_t whole = 0; nb::try_cast(number, whole)) return {name, whole};
  if (std::uint64_t large = 0; nb::try_cast(number, large)) return {name, large};
  return number_of(name, nb::float_(number));
}

Named name_arguments(const Kernel& kernel, const nb::tuple& positional, const nb::dict& named) {
  const runtime::Request& request = kernel.binding().request();
  const runtime::Signature& signature = *request.signature;
  Named arguments;
  arguments.reserve(signature.parameters.size());
  const std::size_t count = positional.size();
  std::size_t taken = 0;
  for (int index = 0; index < std::ssize(signature.parameters) && taken < count; ++index)
    if (!request.given.parameters[index])
      arguments.push_back({signature.parameters[index].name, positional[taken++], index});
  if (taken < count)
    refuse("kernel {} takes {} arguments by position, but was given {}", signature.name, taken, count);
  for (const auto& [key, value] : named) {
    std::string_view name;
    if (!nb::try_cast(key, name)) refuse("the name of an argument must be a str");
    arguments.push_back({name, value, parameter_named(signature, name)});
  }
  std::erase_if(arguments, [](const NamedValue& argument) { return argument.value.is_none(); });
  return arguments;
}

std::optional<Argument> plain_argument(const runtime::Signature& signature, const NamedValue& argument) {
  const auto [name, value, parameter] = argument;
  if (parameter < 0 && std::ranges::count(signature.type_variables, name) > 0)
    return Argument(name, type_from(value, name));
  if (Library::of(value).protocol == Library::Protocol::Scalar) return number_of(name, value);
  // The kernel's own message names what it takes.
  if (parameter < 0) return Argument(name, View());
  return std::nullopt;
}

PlacedKernel bound(const PlacedKernel& self, const Named& arguments) {
  const KernelCall call(self, arguments);
  PlacedKernel result{.device = self.device};
  classifying(self.kernel.binding(), call.arguments(), false, [&] {
    result.kernel = call.when_complete([&] { return self.kernel.bind(call.arguments()); });
  });
  return result;
}

void classifying(const runtime::Binding& binding, const std::vector<Argument>& arguments, bool needs_inputs,
                 const std::function<void()>& action) try {
  action();
} catch (const Error& error) {
  if (has_type_fault(binding, arguments, needs_inputs)) throw ArgumentError(error.what());
  throw;
}

KernelCall::KernelCall(const PlacedKernel& kernel, const Named& arguments)
    : Call(kernel.device),
      binding_(kernel.kernel.binding()),
      signature_(binding_.signature()),
      given_(signature_.parameters.size()) {
  arguments_.reserve(given_.size());
  for (const NamedValue& argument : arguments) add(argument);
}

void KernelCall::add(const NamedValue& argument) {
  if (argument.parameter >= 0) given_[argument.parameter] = nb::borrow(argument.value);
  if (std::optional<Argument> plain = plain_argument(signature_, argument))
    return arguments_.push_back(*std::move(plain));
  const Parameter& parameter = signature_.parameters[argument.parameter];
  const Use use = is_copied(parameter) ? Use::Copy : parameter.is_written() ? Use::Write : Use::Read;
  arguments_.emplace_back(argument.name, borrow(argument.value, argument.name, use));
}

void KernelCall::allocate_outputs() {
  std::optional<runtime::Given> known;
  for (std::size_t index = 0; index < given_.size(); ++index) {
    const Parameter& parameter = signature_.parameters[index];
    if (parameter.role != Role::Out || given_[index]) continue;
    if (!known)
      runtime::in_kernel(signature_, [&] {
        known = binding_.request().given;
        for (const Argument& argument : arguments_) known->add(signature_, argument);
        infer(signature_, *known);
      });
    if (const std::optional<Shape> shape = shape_of_parameter(parameter, *known))
      add({parameter.name, allocate(type_of_parameter(parameter, *known), *shape), static_cast<int>(index)});
  }
}

nb::object KernelCall::invoke(const Invoke& kernel) {
  Results made;
  classifying(binding_, arguments_, true, [&] {
    if (allocates()) allocate_outputs();
    run([&](const std::optional<Stream>& stream) { made = kernel(arguments_, stream); });
  });
  nb::list results;
  auto next = made.begin();
  for (std::size_t index = 0; index < given_.size(); ++index) {
    const Parameter& parameter = signature_.parameters[index];
    if (next != made.end() && next->name == parameter.name)
      results.append(deliver(next++->array));
    else if (parameter.role == Role::Out)
      results.append(given_[index]);
  }
  for (; next != made.end(); ++next) results.append(deliver(next->array));
  if (results.size() > 1) return nb::tuple(results);
  return results.size() == 1 ? nb::object(results[0]) : nb::none();
}

}  // namespace ricci::python
