// A kernel's arguments as the operands of a custom call.
#include "python/jax_kernel.hpp"

#include <utility>

#include "python/errors.hpp"
#include "runtime/binding.hpp"

namespace ricci::python {
namespace {

using runtime::Parameter;
using runtime::Role;

/// Where the kernel's argument of this name comes from.
struct Slot {
  enum class Kind : std::uint8_t {
    Value,   ///< a number or a type that is part of the program
    Array,   ///< `count` operands
    Number,  ///< `offset` bytes into an operand, for every entry
    Result,
  };

  std::string name;
  int parameter = -1;
  Kind kind = Kind::Value;
  Packing packing;
  std::size_t first = 0, count = 0, offset = 0;
  Argument::Value value = std::int64_t{0};
  std::optional<View> form;  ///< of a Number, once it is known
};
using Kind = Slot::Kind;
using Slots = std::vector<Slot>;

Argument argument_of(const Slot& slot, Views operands, Views results) {
  Argument argument(slot.name, 0);
  if (slot.kind == Kind::Array) {
    argument.value = packed(operands.subspan(slot.first, slot.count), slot.packing, slot.name);
  } else if (slot.kind == Kind::Result) {
    argument.value = results[slot.first];
  } else if (slot.form) {
    const View& operand = operands[slot.first];
    const View entry(static_cast<char*>(operand.data()) + slot.offset, slot.form->type(), {});
    argument.value =
        (operand.has_device() ? entry.on(operand.device()) : entry).broadcast(slot.form->shape());
  } else {
    argument.value = slot.value;
  }
  return argument;
}

std::vector<Argument> arguments_of(const Slots& slots, Views operands, Views results) {
  std::vector<Argument> arguments;
  arguments.reserve(slots.size());
  for (const Slot& slot : slots) arguments.push_back(argument_of(slot, operands, results));
  return arguments;
}

/// A kernel, and how its arguments are made of operands. It holds no Python object.
struct Program {
  const Parameter& parameter_of(const Slot& slot) const {
    return kernel.binding().signature().parameters[slot.parameter];
  }
  bool has_role(const Slot& slot, Role role) const {
    return slot.parameter >= 0 && parameter_of(slot).role == role;
  }
  /// Whether it may change from call to call, and compile nothing.
  bool may_vary(const Slot& slot) const { return slot.kind == Kind::Value && has_role(slot, Role::In); }

  void run(Views operands, Views results, std::optional<Stream> stream) const {
    if (device && (!stream || stream->device() != *device)) stream = device->stream();
    if (stream && reads_tables) stream->wait();
    const std::vector<Argument> arguments = arguments_of(slots, operands, results);
    const Results dumps = stream ? kernel(arguments, *stream) : kernel(arguments);
    auto result = results.end() - std::ssize(dumps);
    for (const auto& [name, dump] : dumps)
      if (void* place = result++->data(); dump.size() > 0)
        stream.value_or(dump.device().stream()).queue()->copy(place, dump.data(), dump.bytes());
  }

  Kernel kernel;
  std::optional<Device> device;
  Slots slots;
  bool reads_tables = false;  ///< `const` or `fixed` data are operands, which the host copies at each run
};

/// Checks the arguments, and settles the sizes and types.
runtime::Request request_of(const Program& program, const nb::list& operands) {
  std::vector<View> forms(operands.size());
  for (const Slot& slot : program.slots)
    for (std::size_t index = slot.first; index < slot.first + slot.count; ++index)
      forms[index] = form_of(operands[index], slot.name);
  const std::vector<Argument> arguments = arguments_of(program.slots, forms, {});
  const runtime::Binding& binding = program.kernel.binding();
  runtime::Request request = binding.request();
  classifying(binding, arguments, true, [&] {
    runtime::in_kernel(binding.signature(), [&] {
      for (const Argument& argument : arguments) request.given.add(binding.signature(), argument);
      infer(binding.signature(), request.given);
      for (const Slot& slot : program.slots)
        if (slot.parameter >= 0 && is_copied(program.parameter_of(slot)))
          request.given.parameters[slot.parameter].reset();
      using Purpose = runtime::Request::Purpose;
      request.complete(program.reads_tables ? Purpose::Compile : Purpose::Run);
    });
  });
  return request;
}

View form_of(const Parameter& parameter, const runtime::Given& given) {
  const std::optional<Shape> shape = shape_of_parameter(parameter, given);
  if (!shape) fail("the arguments do not decide the shape {} of '{}'", parameter.shape_text, parameter.name);
  return {nullptr, type_of_parameter(parameter, given), *shape};
}

runtime::Encoded entry_of(const Program& program, const Slot& slot, const runtime::Given& given) {
  runtime::Encoded entry;
  runtime::in_kernel(program.kernel.binding().signature(), [&] {
    entry =
        runtime::encode_number(slot.value, type_of_parameter(program.parameter_of(slot), given), slot.name);
  });
  return entry;
}

/// Where the program will run is not yet known, but no device changes these, nor the faults of the source.
const std::vector<runtime::Contract::Dump>& dumps_of(const Kernel& kernel, const runtime::Request& request) {
  const runtime::KernelSource& source = *kernel.binding().source();
  return without_gil(
             [&] { return &source.executable(source.specialise(request), Device("reference").backend()); })
      ->plan()
      .contract.dumps;
}

/// With `has_words`, the last operand holds the numbers that may vary.
nb::object trace(Program program, nb::list operands, bool has_words) {
  for (Slot& slot : program.slots)
    if (slot.kind == Kind::Array && !slot.packing.is_stack && !slot.packing.is_one_based &&
        is_weak_number(operands[slot.first]))
      slot.kind = Kind::Number;
  const runtime::Request request = request_of(program, operands);

  std::size_t offset = 0;
  for (Slot& slot : program.slots) {
    if (slot.parameter < 0 || program.has_role(slot, Role::InOut)) continue;
    if (slot.kind == Kind::Value) entry_of(program, slot, request.given);
    if (slot.kind == Kind::Number) {
      slot.form = form_of(program.parameter_of(slot), request.given);
      operands[slot.first] = jax_full(View(nullptr, slot.form->type(), {}), operands[slot.first], slot.name);
    } else if (has_words && program.may_vary(slot)) {
      slot.kind = Kind::Number;
      slot.form = form_of(program.parameter_of(slot), request.given);
      slot.first = operands.size() - 1;
      slot.offset = std::exchange(offset, offset + sizeof(runtime::Encoded));
    }
  }

  std::vector<View> results;
  nb::dict aliases;
  const std::vector<Parameter>& parameters = request.signature->parameters;
  for (int index = 0; index < std::ssize(parameters); ++index) {
    const Parameter& parameter = parameters[index];
    if (!parameter.is_written()) continue;
    const View form = form_of(parameter, request.given);
    if (const auto start = std::ranges::find(program.slots, index, &Slot::parameter);
        start != program.slots.end()) {
      runtime::Encoded entry = entry_of(program, *start, request.given);
      const nb::object number = start->kind == Kind::Value
                                    ? nb::object(numpy_copy(View(&entry, form.type(), {})))
                                    : operands[start->first];
      aliases[nb::int_(operands.size())] = results.size();
      operands.append(jax_full(form, number, parameter.name));
      program.slots.erase(start);
    }
    program.slots.push_back({parameter.name, index, Kind::Result, {}, results.size()});
    results.push_back(form);
  }
  for (const runtime::Contract::Dump& dump : dumps_of(program.kernel, request))
    results.emplace_back(nullptr, dump.type, evaluate_shape(dump.shape, size_values(request.given)));

  return stage(request.signature->name, std::bind_front(&Program::run, std::move(program)), operands, results,
               aliases);
}

Route route_of(const runtime::Signature& signature, const Named& arguments) {
  Route route;
  for (const auto& [name, value, index] : arguments) {
    const bool is_table = index >= 0 && is_copied(signature.parameters[index]);
    if (!is_table && (index < 0 || Library::of(value).protocol == Library::Protocol::Scalar)) continue;
    const bool is_input = signature.parameters[index].role == Role::In;
    for_each_array(value, [&](nb::handle array) { route.add(array, is_input); });
  }
  return route;
}

/// Appends the operands. Tables whose values are known are bound, so that no run waits to read them.
Program program_of(const PlacedKernel& self, const Named& arguments, nb::list& operands) {
  const runtime::Signature& signature = self.kernel.binding().signature();
  Program program{self.kernel, self.device};
  program.slots.reserve(arguments.size());
  Named tables;
  for (const NamedValue& argument : arguments) {
    const auto [name, value, index] = argument;
    if (index >= 0 && is_copied(signature.parameters[index])) {
      const bool is_traced = route_of(signature, {argument}).is_traced();
      program.reads_tables |= is_traced;
      if (!is_traced) {
        tables.push_back(argument);
        continue;
      }
    }
    Slot& slot = program.slots.emplace_back(Slot{std::string(name), index});
    if (std::optional<Argument> plain = plain_argument(signature, argument)) {
      slot.value = std::move(plain->value);
      continue;
    }
    slot.first = operands.size();
    slot.packing =
        for_each_array(value, [&](nb::handle array) { operands.append(jax_array(array, slot.name)); });
    slot.count = operands.size() - slot.first;
    slot.kind = Kind::Array;
    if (signature.parameters[index].is_written() &&
        (signature.parameters[index].role == Role::Out || !is_weak_number(value)))
      fail("'{}' is written, but in a call that JAX traces it takes no array: take the result", name);
  }
  if (!tables.empty()) program.kernel = bound(self, tables).kernel;
  return program;
}

void append_bytes(std::string& key, const auto&... values) {
  (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

void append_value(std::string& key, const Argument::Value& value) {
  key += static_cast<char>(value.index());
  std::visit(
      [&]<class T>(const T& plain) {
        if constexpr (!std::is_same_v<T, View>) append_bytes(key, plain);
      },
      value);
}

/// The numbers that may vary, each in its parameter's type. JAX would round entries of 64 bits.
nb::any words_of(const Program& program, const nb::list& operands) {
  const runtime::Request request = request_of(program, operands);
  std::vector<runtime::Encoded> words;
  for (const Slot& slot : program.slots)
    if (program.may_vary(slot)) words.push_back(entry_of(program, slot, request.given));
  return numpy_copy(View(words.data(), Type::U32, {4 * std::ssize(words)}));
}

/// The first numbers that a kernel is given become part of a program. Any others are an operand of a second.
nb::object call_jitted(Jitted& jitted, const Program& program, nb::list& operands) {
  constexpr std::size_t most_functions = 256;
  std::string key, numbers;
  key.reserve(128);
  append_bytes(key, program.device ? &program.device->backend() : nullptr, program.slots.size());
  for (const Slot& slot : program.slots) {
    key.append(slot.name.c_str(), slot.name.size() + 1);
    append_bytes(key, slot.kind, slot.packing, slot.count);
    if (slot.kind == Kind::Value) append_value(program.may_vary(slot) ? numbers : key, slot.value);
  }
  const std::size_t without_numbers = key.size();
  auto found = jitted.find(key.append(numbers));
  if (found == jitted.end() && (found = jitted.find(key.substr(0, without_numbers))) != jitted.end()) {
    const nb::object function = found->second;
    operands.append(words_of(program, operands));
    return function(*operands);
  }
  if (found != jitted.end()) return nb::object(found->second)(*operands);

  const auto function_of = [&](bool has_words) {
    return jit(program.kernel.name(),
               [=](const nb::list& traced) { return trace(program, traced, has_words); });
  };
  const nb::object function = function_of(false), varying = numbers.empty() ? function : function_of(true);
  // They die outside the map, as that may let other threads run.
  const Jitted forgotten = jitted.size() < most_functions ? Jitted() : std::exchange(jitted, {});
  jitted.insert({{key, function}, {key.substr(0, without_numbers), varying}});
  return function(*operands);
}

}  // namespace

nb::object call_through_xla(const PlacedKernel& self, const Named& arguments) {
  const Route route = route_of(self.kernel.binding().signature(), arguments);
  if (!route.is_traced() && !(route.is_jitted() && self.jitted)) return {};
  const Visit visit;
  nb::list operands;
  Program program = program_of(self, arguments, operands);
  return route.is_traced() ? trace(std::move(program), operands, false)
                           : call_jitted(*self.jitted, program, operands);
}

}  // namespace ricci::python
