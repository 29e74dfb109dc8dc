#include "runtime/request.hpp"

#include "runtime/overlap.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

using Stride = ArgumentForm::Stride;

void require_suitable(const Signature& signature, const Parameter& parameter, const Argument::Value& value) {
  const View* array = std::get_if<View>(&value);
  if (array == nullptr) {
    if (parameter.role == Role::Out)
      fail("'{}' is an output, so it takes an array or nothing", parameter.name);
    return;
  }
  require_addressable(parameter.name, *array);
  if (parameter.is_written()) {
    if (array->is_read_only()) fail("'{}' is written, but its array is read-only", parameter.name);
    if (array->index_base() != 0) fail("'{}' is written, so it cannot be 1-based", parameter.name);
    if (may_overlap_itself(*array))
      fail("'{}' is written, but its entries overlap: its shape is {} and its strides are {}", parameter.name,
           to_string(array->shape()), to_string(array->strides()));
  }
  if (!array->slice_offsets().empty() && !is_copied(parameter) && !parameter.shape.empty())
    for (const Formula::Term& term : parameter.shape[0].terms)
      if (term.op == Op::Size && !signature.sizes[term.value].is_static)
        fail("'{}' is a stack of separate arrays, so the first extent of {} must be fixed at compile time",
             parameter.name, parameter.shape_text);
}

std::vector<Stride> strides_of(const View& array) {
  if (array.is_packed() && array.slice_offsets().empty()) return {};
  const View packed(nullptr, array.type(), array.shape());
  std::vector<Stride> strides;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const i64 stride = array.strides()[axis];
    const bool is_packed = array.size() == 0 || array.shape()[axis] == 1 || stride == packed.strides()[axis];
    strides.push_back(is_packed ? Stride::Packed : stride == 0 ? Stride::Zero : Stride::Any);
  }
  if (!array.slice_offsets().empty()) strides[0] = Stride::Slices;
  return strides;
}

ArgumentForm form_of(const Request& request, std::size_t index) {
  const std::vector<Parameter>& parameters = request.signature->parameters;
  const Parameter& parameter = parameters[index];
  ArgumentForm form;
  if (const View* array = request.given.array(index)) {
    form.strides = strides_of(*array);
    form.index_base = array->index_base();
    if (request.snapshots[index]) form.structure = request.snapshots[index]->structure();
    for (int other = 0; parameter.role == Role::In && other < std::ssize(parameters); ++other)
      if (const View* output = request.given.array(other);
          output != nullptr && parameters[other].is_written())
        if (is_same_array(*array, *output)) form.same_as = other;
  } else if (request.given.parameters[index] && parameter.role == Role::In) {
    form.by_value = parameter.shape.empty();
    form.strides.assign(parameter.shape.size(), Stride::Zero);
  }
  return form;
}

void take_snapshot(Request& request, std::size_t index, const View& source) {
  request.snapshots[index] = std::make_shared<const Snapshot>(request.signature->parameters[index], source);
  request.given.parameters[index] = request.snapshots[index]->on_host();
}

}  // namespace

void require_addressable(const std::string& name, const View& array) {
  if (is_addressable(array)) return;
  if (array.data() == nullptr) fail("'{}' is a null pointer", name);
  fail("'{}' is not aligned to {} bytes", name, alignment_of(array));
}

Request::Request(const Signature& kernel)
    : signature(&kernel), given(kernel), snapshots(kernel.parameters.size()) {}

void Request::add(Arguments arguments) {
  for (const Argument& argument : arguments) given.add(*signature, argument);
  // What was inferred is not kept, so that a later argument may repeat it.
  Given inferred = given;
  infer(*signature, inferred);
  for (const Argument& argument : arguments) {
    const int index = parameter_named(*signature, argument.name);
    if (index < 0) continue;
    require_suitable(*signature, signature->parameters[index], argument.value);
    const View* array = std::get_if<View>(&argument.value);
    if (array == nullptr || !is_copied(signature->parameters[index])) continue;
    if (array->has_device()) origin = &array->device().backend();
    take_snapshot(*this, index, *array);
  }
}

void Request::complete(Purpose purpose) {
  for (std::size_t index = 0; purpose == Purpose::Run && index < given.parameters.size(); ++index)
    if (const Parameter& parameter = signature->parameters[index];
        !given.parameters[index] && parameter.role != Role::Out)
      fail("no value is given for '{}'", parameter.name);
  infer(*signature, given);
  for (std::size_t size = 0; size < given.sizes.size(); ++size)
    if ((purpose == Purpose::Run || signature->sizes[size].is_static) && !given.sizes[size])
      fail("the arguments do not decide the size '{}': give it", signature->sizes[size].name);

  for (std::size_t index = 0; index < given.parameters.size(); ++index) {
    const Parameter& parameter = signature->parameters[index];
    if (!is_copied(parameter) || !given.parameters[index] || snapshots[index]) continue;
    const Type type = type_of_parameter(parameter, given);
    Encoded entry = encode_number(*given.parameters[index], type, parameter.name);
    if (const std::optional<Shape> shape = shape_of_parameter(parameter, given))
      take_snapshot(*this, index, View(&entry, type, {}).broadcast(*shape));
  }
}

Specialisation Request::specialisation() const {
  Specialisation result{.sizes = size_values(given), .dumps = dumps};
  for (std::size_t size = 0; size < result.sizes.size(); ++size)
    if (!signature->sizes[size].is_static) result.sizes[size] = 0;
  for (const std::optional<Type>& type : given.types) result.types.push_back(type.value_or(Type::F64));
  for (std::size_t index = 0; index < given.parameters.size(); ++index)
    result.forms.push_back(form_of(*this, index));
  return result;
}

}  // namespace ricci::runtime
