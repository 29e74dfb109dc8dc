#include "runtime/prepared_call.hpp"

#include <utility>

#include "runtime/overlap.hpp"
#include "support/fail.hpp"

namespace ricci::runtime {
namespace {

const View& array_of(const Argument& argument) { return *std::get_if<View>(&argument.value); }

i64 address_of(const void* pointer) { return std::bit_cast<std::intptr_t>(pointer); }

std::string describe_place(const View& array) {
  if (!array.has_device()) return "in host memory";
  const Device device = array.device();
  return device.is_host() && device.index() == 0
             ? "on " + device.target()
             : fmt::format("on {} number {}", device.target(), device.index());
}

/// A stream decides, and may use any host memory if it is a host's. Without one the arrays must agree.
std::shared_ptr<Queue> choose_queue(const Request& request, Arguments arguments, const Stream* stream) {
  const Argument* leader = nullptr;
  for (const Argument& argument : arguments)
    if (std::holds_alternative<View>(argument.value) &&
        (leader == nullptr || !array_of(*leader).has_device()))
      leader = &argument;
  if (stream == nullptr && leader == nullptr)
    return (request.origin != nullptr ? *request.origin : Device::host().backend()).default_queue();

  const Device device = stream != nullptr ? stream->device() : array_of(*leader).device();
  for (const Argument& argument : arguments) {
    const View* array = std::get_if<View>(&argument.value);
    if (array == nullptr || array->device() == device) continue;
    if (device.is_host() && array->device().is_host() && (stream != nullptr || !array->has_device()))
      continue;
    if (stream != nullptr)
      fail("'{}' is {}, but the stream is on {}", argument.name, describe_place(*array), device.target());
    fail("'{}' is {}, but '{}' is {}", argument.name, describe_place(*array), leader->name,
         describe_place(array_of(*leader)));
  }
  return stream != nullptr ? stream->queue() : device.backend().default_queue();
}

void require_contract(const Contract& contract, const Request& request) {
  const std::vector<i64> sizes = size_values(request.given);
  for (const Contract::Condition& condition : contract.conditions) {
    if (condition.holds.evaluate(sizes) != 0) continue;
    std::string values;
    for (std::size_t size = 0; size < sizes.size(); ++size)
      values +=
          fmt::format("{}{} = {}", size == 0 ? "" : ", ", request.signature->sizes[size].name, sizes[size]);
    fail("{} ({})", condition.message, values);
  }
  for (const Contract::IndexRange& range : contract.index_ranges)
    request.snapshots.at(range.parameter)->require(range, range.extent.evaluate(sizes));
}

bool has_same_layout(const View& a, const View& b) {
  return a.type() == b.type() && a.shape() == b.shape() && a.strides() == b.strides() &&
         a.has_device() == b.has_device() && (!a.has_device() || a.device() == b.device()) &&
         a.is_read_only() == b.is_read_only() && a.index_base() == b.index_base() &&
         a.slice_offsets().size() == b.slice_offsets().size();
}

bool is_equal_setting(const Argument::Value& a, const Argument::Value& b) {
  return std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::equality_comparable<T>) return value == std::get<T>(b);
        return false;
      },
      a);
}

bool is_pointer_operand(const Plan& plan, int parameter) {
  const Operand pointer{Operand::Kind::Parameter, parameter};
  const auto is_in_launch = [&](const Launch& launch) {
    return std::ranges::count(launch.operands, pointer) > 0;
  };
  const auto is_in_call = [&](const LibraryCall& call) {
    return call.product.a.array == pointer || call.product.b.array == pointer;
  };
  return std::ranges::any_of(plan.launches, is_in_launch) ||
         std::ranges::any_of(plan.library_calls, is_in_call);
}

}  // namespace

PreparedCall::PreparedCall(const KernelSource& source, const Request& request, Arguments arguments,
                           const Stream* stream)
    : source_(source),
      generation_(source.generation()),
      signature_(source.signature()),
      snapshots_(request.snapshots),
      names_stream_(stream != nullptr) {
  in_kernel(signature_, [&] { queue_ = choose_queue(request, arguments, stream); });
  expect(request, arguments);
  const Executable& executable = source.executable(source.specialise(request), queue_->backend());
  in_kernel(signature_, [&] { require_contract(executable.plan().contract, request); });
  launcher_.emplace(executable, request, queue_);
  place_parameters(request, executable.plan());
}

void PreparedCall::expect(const Request& request, Arguments arguments) {
  for (const Argument& argument : arguments) {
    Expected expected{std::string(argument.name), argument.value, parameter_named(signature_, argument.name)};
    if (const View* array = std::get_if<View>(&argument.value)) {
      constexpr i64 anywhere = i64{1} << 60;
      const bool is_stack = !array->slice_offsets().empty();
      const Region region = region_of(*array);
      expected.low = is_stack ? -anywhere : address_of(region.begin) - address_of(array->data());
      expected.high = is_stack ? anywhere : expected.low + static_cast<i64>(region.bytes);
      if (!queue_->backend().is_host() && array->size() > 0)
        expected.reached.resize(is_stack ? array->shape()[0] : 1);
    }
    expected_.push_back(std::move(expected));
  }

  const auto array_at = [&](std::size_t position) {
    return expected_[position].parameter < 0 ? nullptr : request.given.array(expected_[position].parameter);
  };
  const auto is_written = [&](std::size_t position) {
    return signature_.parameters[expected_[position].parameter].is_written();
  };
  for (std::size_t a = 0; a < expected_.size(); ++a)
    for (std::size_t b = 0; b < expected_.size(); ++b)
      if (array_at(a) != nullptr && array_at(b) != nullptr && is_written(a) && (!is_written(b) || a < b))
        pairs_.push_back({a, b, !is_written(b) && is_same_array(*array_at(a), *array_at(b))});
}

void PreparedCall::place_parameters(const Request& request, const Plan& plan) {
  const Device device(queue_->backend());
  const std::vector<i64> sizes = size_values(request.given);
  const int count = static_cast<int>(signature_.parameters.size());
  uniforms_.reserve(count);  // The launcher points into them.
  for (int index = 0; index < count; ++index) {
    const Parameter& parameter = signature_.parameters[index];
    if (const auto& snapshot = snapshots_[index])
      launcher_->set_array(index,
                           is_pointer_operand(plan, index) ? snapshot->on(device) : snapshot->on_host());
    if (request.given.array(index) != nullptr) continue;

    const Type type = type_of_parameter(parameter, request.given);
    const Shape shape = evaluate_shape(parameter.shape, sizes);
    std::optional<std::size_t> position;
    if (parameter.role != Role::Out)
      position = std::ranges::find(expected_, index, &Expected::parameter) - expected_.begin();
    if (parameter.is_written()) {
      made_.push_back({parameter.name, index, type, shape, position});
      continue;
    }
    Uniform& uniform = uniforms_.emplace_back(Uniform{.position = position.value()});
    if (!shape.empty()) uniform.cell = launcher_->allocate(sizeof uniform.entry);
    uniform.view = View(uniform.cell != nullptr ? uniform.cell : &uniform.entry, type, {}).broadcast(shape);
    launcher_->set_array(index, uniform.view);
  }
  int index = count;
  for (const Contract::Dump& dump : plan.contract.dumps)
    made_.push_back({dump.name, index++, dump.type, evaluate_shape(dump.shape, sizes)});
}

bool PreparedCall::matches(Arguments arguments, const Stream* stream) const {
  if (arguments.size() != expected_.size() || (stream != nullptr ? stream->queue() != queue_ : names_stream_))
    return false;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const Argument& argument = arguments[position];
    const Expected& expected = expected_[position];
    if (argument.name != expected.name || argument.value.index() != expected.value.index()) return false;
    if (const View* array = std::get_if<View>(&expected.value)) {
      if (!has_same_layout(array_of(argument), *array)) return false;
    } else if (expected.parameter < 0 && !is_equal_setting(argument.value, expected.value)) {
      return false;
    }
  }
  for (const Pair& pair : pairs_) {
    const View &written = array_of(arguments[pair.written]), &other = array_of(arguments[pair.other]);
    if (pair.is_same != (written.data() == other.data() && is_same_array(written, other))) return false;
  }
  return generation_ == source_.generation() && launcher_->is_current();
}

Results PreparedCall::run(Arguments arguments) {
  std::vector<Results::Item> results;
  in_kernel(signature_, [&] {
    take_arrays(arguments);
    take_numbers(arguments);
    if (!made_.empty()) results = make_arrays(arguments);
  });
  launcher_->run(*queue_);
  return Results(std::move(results));
}

std::vector<PreparedCall::Output> PreparedCall::rehearse(Arguments arguments) {
  std::vector<Output> outputs;
  in_kernel(signature_, [&] {
    for (Results::Item& item : make_arrays(arguments)) {
      Output& output = outputs.emplace_back(Output{std::move(item)});
      Array& array = output.item.array;
      if (made_[outputs.size() - 1].initial)
        output.initial = std::exchange(array, Array(array.device(), array.type(), array.shape()));
    }
  });
  take(arguments, outputs);
  launcher_->run(*queue_, Launcher::Part::Once);
  return outputs;
}

void PreparedCall::run_into(Arguments arguments, std::span<const Output> outputs, Queue& queue) {
  take(arguments, outputs);
  for (const auto& [item, initial] : outputs)
    if (initial && initial->size() > 0) queue.copy(item.array.data(), initial->data(), initial->bytes());
  launcher_->run(queue);
}

bool PreparedCall::holds_numbers_of(Arguments arguments) const {
  return std::ranges::all_of(uniforms_, [&](const Uniform& uniform) {
    const Argument& argument = arguments[uniform.position];
    return uniform.cell == nullptr ||
           uniform.entry == encode_number(argument.value, uniform.view.type(), argument.name);
  });
}

void PreparedCall::take(Arguments arguments, std::span<const Output> outputs) {
  in_kernel(signature_, [&] {
    take_arrays(arguments);
    take_numbers(arguments);
  });
  for (std::size_t position = 0; position < outputs.size(); ++position)
    launcher_->set_array(made_[position].parameter, outputs[position].item.array);
}

void PreparedCall::dedicate_to_graph() {
  if (!made_.empty())
    fail("kernel {}: a call that is captured in a graph needs an array for '{}'", signature_.name,
         made_.front().name);
  serves_graph_ = true;
  // Each captured call stores its own numbers.
  for (Uniform& uniform : uniforms_) uniform.is_stored = false;
}

void PreparedCall::take_arrays(Arguments arguments) {
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const View* array = std::get_if<View>(&arguments[position].value);
    if (array == nullptr) continue;
    Expected& expected = expected_[position];
    if (!is_addressable(*array)) require_addressable(expected.name, *array);
    if (!expected.reached.empty()) require_reachable(expected, *array);
    if (!array->slice_offsets().empty() && signature_.parameters[expected.parameter].is_written() &&
        may_overlap_itself(*array))
      fail("'{}' is written, but the arrays of its stack overlap", expected.name);
    launcher_->set_array(expected.parameter, *array);
  }
  for (const Pair& pair : pairs_) {
    const Expected &a = expected_[pair.written], &b = expected_[pair.other];
    const View &written = array_of(arguments[pair.written]), &other = array_of(arguments[pair.other]);
    const i64 distance = address_of(other.data()) - address_of(written.data());
    if (!pair.is_same && distance + b.low < a.high && a.low < distance + b.high &&
        may_overlap(written, other))
      fail("'{}' is written, but overlaps '{}'; an output may only be the very same array as an input",
           a.name, b.name);
  }
}

/// A stray address would end the host program's whole context.
void PreparedCall::require_reachable(Expected& expected, const View& array) {
  for (std::size_t slice = 0; slice < expected.reached.size(); ++slice) {
    const i64 address =
        address_of(array.data()) + (slice > 0 ? array.slice_offsets()[slice] * size_of(array.type()) : 0);
    if (address != expected.reached[slice] && !queue_->can_address(std::bit_cast<const void*>(address)))
      fail("'{}' is said to be {}, but that device cannot reach its memory", expected.name,
           describe_place(array));
    expected.reached[slice] = address;
  }
}

void PreparedCall::take_numbers(Arguments arguments) {
  for (Uniform& uniform : uniforms_) {
    const Argument& argument = arguments[uniform.position];
    const Encoded entry = encode_number(argument.value, uniform.view.type(), argument.name);
    if (uniform.cell != nullptr && (!uniform.is_stored || entry != uniform.entry))
      for (int word = 0; word < ceil_div(size_of(uniform.view.type()), sizeof(i64)); ++word)
        queue_->write_word(static_cast<i64*>(uniform.cell) + word, entry.words[word]);
    uniform.entry = entry;
    uniform.is_stored = !serves_graph_;
  }
}

std::vector<Results::Item> PreparedCall::make_arrays(Arguments arguments) {
  const Device device(queue_->backend());
  std::vector<Results::Item> items;
  items.reserve(made_.size());  // The launcher points into them.
  for (const Made& made : made_) {
    items.push_back({made.name, Array(device, made.type, made.shape)});
    if (made.initial) {
      Encoded entry = encode_number(arguments[*made.initial].value, made.type, made.name);
      View(&entry, made.type, {}).broadcast(made.shape).copy_to(items.back().array);
    }
    launcher_->set_array(made.parameter, items.back().array);
  }
  return items;
}

}  // namespace ricci::runtime
