#include "tune/problem.hpp"

#include <fmt/ranges.h>

#include "support/fail.hpp"
#include "tune/made_up.hpp"

namespace ricci::tune {
namespace {

using runtime::ArgumentForm;
using runtime::Role;

/// An array, and as one axis all the memory that it spans.
struct Stored {
  Array storage;
  View view;
};

/// The slices of a stack lie one after another.
Stored allocate(Device device, Type type, const Shape& shape, Shape strides, bool is_stack) {
  i64 span = 1, first = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (axis == 0 && is_stack) strides[0] = span;
    const i64 reach = strides[axis] * std::max<i64>(shape[axis] - 1, 0);
    span += std::abs(reach);
    first -= std::min<i64>(reach, 0);
  }
  const Array storage(device, type, {span});
  const View view = View(storage[first].data(), type, shape, strides).on(device);
  if (!is_stack) return {storage, view};
  std::vector<View> slices;
  for (i64 slice = 0; slice < shape[0]; ++slice) slices.push_back(view[slice]);
  return {storage, View::stack(slices)};
}

/// Packed strides serve where the code takes any.
Shape strides_for(const ArgumentForm& form, const Shape& shape) {
  Shape strides = View(nullptr, Type::F64, shape).strides();
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (form.stride(axis) == ArgumentForm::Stride::Zero) strides[axis] = 0;
  return strides;
}

/// Between arrays of equal strides, which may be 0.
void copy_entries(View source, View destination) {
  for (int axis = source.slice_offsets().empty() ? 0 : 1; axis < source.rank(); ++axis)
    if (destination.strides()[axis] == 0 && source.shape()[axis] > 1)
      for (View* view : {&source, &destination}) *view = view->slice(axis, 0, 1);
  source.copy_to(destination);
}

bool can_use(const View& array, Device device) {
  return array.device() == device || (array.device().is_host() && device.is_host());
}

}  // namespace

/// What is known of one parameter.
struct Problem::Description {
  const runtime::Parameter& parameter;
  int number = 0;
  ArgumentForm form;
  Type type = Type::F64;
  Shape shape;
  std::optional<Argument::Value> given;  ///< unless it is an array that does not suit the sizes
  std::optional<i64> index_bound;
  bool is_read = true;

  const View* array() const { return given ? std::get_if<View>(&*given) : nullptr; }
};

Problem::Problem(const runtime::Request& given, const graph::Program& program, const Sizes& sizes,
                 Device device)
    : device_(device), request_(*given.signature) {
  const std::vector<runtime::Parameter>& parameters = given.signature->parameters;
  const std::vector<ArgumentForm> forms = given.specialisation().forms;
  const std::map<int, i64> bounds = index_bounds(program, sizes);
  const auto agree = [](i64 size, std::optional<i64> own) { return own.value_or(size) == size; };
  const bool is_shrunk = !std::ranges::equal(sizes, given.given.sizes, agree);
  request_.given.types = given.given.types;
  request_.given.sizes.assign(sizes.begin(), sizes.end());

  std::vector<Description> descriptions;
  for (int number = 0; number < std::ssize(parameters); ++number) {
    const runtime::Parameter& parameter = parameters[number];
    Description& it = descriptions.emplace_back(
        Description{parameter, number, forms[number], type_of_parameter(parameter, given.given),
                    evaluate_shape(parameter.shape, sizes), given.given.parameters[number]});
    if (bounds.contains(number)) it.index_bound = bounds.at(number);
    const bool may_stray = is_shrunk && it.index_bound && parameter.role != Role::Const;
    if (it.array() != nullptr && (it.array()->shape() != it.shape || may_stray)) it.given.reset();
    it.is_read = parameter.role != Role::Out || std::ranges::count(forms, number, &ArgumentForm::same_as) > 0;
  }

  std::vector<Argument> copied;
  for (const Description& it : descriptions) {
    if (it.array() != nullptr && given.snapshots[it.number]) {
      request_.snapshots[it.number] = given.snapshots[it.number];
      request_.given.parameters[it.number] = it.given;
    } else if (it.form.same_as < 0) {
      std::vector<Argument>& list = is_copied(it.parameter) ? copied : arguments_;
      list.emplace_back(it.parameter.name, 0).value = value_for(it);
    }
  }
  for (const Description& it : descriptions)
    if (it.form.same_as >= 0) {
      Argument twin = *std::ranges::find(arguments_, parameters[it.form.same_as].name, &Argument::name);
      twin.name = it.parameter.name;
      arguments_.push_back(twin);
    }
  blaming_made_up_indices([&] {
    request_.add(copied);
    request_.add(arguments_);
    request_.complete(runtime::Request::Purpose::Run);
  });
}

Argument::Value Problem::value_for(const Description& it) {
  const View* array = it.array();
  if (it.given && !it.parameter.is_written() && (array == nullptr || can_use(*array, device_)))
    return *it.given;

  const auto [storage, view] = allocate(is_copied(it.parameter) ? Device::host() : device_, it.type, it.shape,
                                        array != nullptr ? array->strides() : strides_for(it.form, it.shape),
                                        it.form.stride(0) == ArgumentForm::Stride::Slices);
  if (array != nullptr || !it.is_read) {
    fill_with_poison(storage);
    if (it.is_read) copy_entries(*array, view);
  } else if (it.given) {
    fill_with(storage, runtime::encode_number(*it.given, it.type, it.parameter.name));
  } else if (it.index_bound) {
    fill_with_indices(storage, *it.index_bound, it.form.index_base);
    made_up_indices_.push_back(it.parameter.name);
  } else {
    fill_at_random(storage, it.number);
  }
  storage_.push_back(storage);
  if (it.parameter.is_written())
    written_.push_back({storage, it.is_read ? std::optional(Array(device_, storage)) : std::nullopt});
  return it.form.index_base != 0 ? view.one_based() : view;
}

void Problem::blaming_made_up_indices(const std::function<void()>& action) const try {
  action();
} catch (const Error& error) {
  if (made_up_indices_.empty()) throw;
  fail("{}; the entries of {} were made up", error.what(), fmt::join(made_up_indices_, ", "));
}

std::unique_ptr<runtime::PreparedCall> Problem::prepare(const runtime::KernelSource& source) const {
  const Stream stream = device_.stream();
  std::unique_ptr<runtime::PreparedCall> call;
  blaming_made_up_indices(
      [&] { call = std::make_unique<runtime::PreparedCall>(source, request_, arguments_, &stream); });
  return call;
}

void Problem::run(runtime::PreparedCall& call) const {
  for (const auto& [storage, initial] : written_)
    if (initial) initial->copy_to(storage);
  blaming_made_up_indices([&] {
    call.run(arguments_);
    device_.wait();
  });
}

std::vector<Array> Problem::results_of(runtime::PreparedCall& call) const {
  std::vector<Array> results;
  for (const auto& [storage, initial] : written_) {
    if (!initial) fill_with_poison(storage);
    results.push_back(storage);
  }
  run(call);
  return results;
}

}  // namespace ricci::tune
