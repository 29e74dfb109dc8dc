#include "example.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "api/options.hpp"
#include "runtime/binding.hpp"

namespace ricci::test {
namespace {

// Of the same rank as the argument, and large enough for its layout.
Shape storage_shape(const Data& data) {
  std::vector<i64> shape = data.shape;
  if (data.layout == Layout::Spaced) shape.back() *= 2;
  if (data.layout == Layout::Stacked) shape.front() += 1;
  if (data.layout == Layout::Fortran) std::ranges::reverse(shape);
  return shape;
}

View view_in(const View& storage, const Data& data) {
  const int last = storage.rank() - 1;
  switch (data.layout) {
    case Layout::Packed:
    case Layout::Number: return storage;
    case Layout::Spaced: return storage.slice(last, 0, storage.shape()[last], 2);
    case Layout::Reversed: return storage.slice(last, data.shape[last] - 1, -1, -1);
    case Layout::Repeated: return storage.slice(0, 0, 1).broadcast(data.shape);
    case Layout::Fortran: {
      Shape axes;
      for (int axis = last; axis >= 0; --axis) axes.push_back(axis);
      return storage.permute(axes);
    }
    default: {
      std::vector<View> slices{storage[data.shape[0]]};
      for (i64 slice = 0; slice + 1 < data.shape[0]; ++slice) slices.push_back(storage[slice]);
      return View::stack(slices);
    }
  }
}

Array storage_of(const Data& data) {
  constexpr double unlikely_integer = 987654321;
  const Device host("reference");
  Array storage =
      Array::full(host, data.type, storage_shape(data), is_float(data.type) ? NAN : unlikely_integer);
  if (data.entries.empty()) return storage;
  const Array packed(host, data.type, data.shape);
  for (i64 i = 0; i < packed.size(); ++i)
    store_scalar(
        packed.data(), i, data.type,
        convert(Scalar::of_real(data.entries.at(i) + (data.one_based ? 1 : 0)), Type::F64, data.type));
  packed.copy_to(data.layout == Layout::Repeated ? storage : view_in(storage, data));
  return storage;
}

/// The arguments of an example, on a device.
struct Call {
  Call(const Example& example, Device device) {
    for (const Data& data : example.arguments) {
      const View view = view_in(storage.emplace_back(storage_of(data).to(device)), data);
      const auto twin = std::ranges::find(arguments, data.same_as, &Argument::name);
      arguments.emplace_back(data.name, twin != arguments.end() ? std::get<View>(twin->value)
                                        : data.one_based        ? view.one_based()
                                                                : view);
      if (data.layout == Layout::Number) arguments.back() = {data.name, static_cast<i64>(data.entries[0])};
    }
    for (const auto& [name, value] : example.sizes) arguments.emplace_back(name, value);
  }

  std::vector<Array> storage;
  std::vector<Argument> arguments;
};

Kernel kernel_of(const Example& example, std::uint64_t scramble) {
  const Module module =
      scramble == 0 ? example.module : api::with_options(example.module, {.scramble = scramble});
  return module.kernel(example.kernel);
}

bool are_equal(Scalar a, Scalar b, Type type) {
  return is_float(type) ? a.real() == b.real() || (std::isnan(a.real()) && std::isnan(b.real())) : a == b;
}

}  // namespace

i64 count_of(const std::vector<i64>& shape) {
  return std::reduce(shape.begin(), shape.end(), i64{1}, std::multiplies{});
}

Data small_integers(Random& random, std::string name, std::vector<i64> shape, Type type) {
  Doubles entries(count_of(shape));
  for (double& entry : entries) entry = static_cast<double>(random.between(-3, 3));
  return {std::move(name), type, std::move(shape), std::move(entries)};
}

Data mirrored(Data table, int sign) {
  const Doubles original = table.entries;
  for (std::size_t i = 0; i < original.size(); ++i)
    table.entries[i] += sign * original[original.size() - 1 - i];
  return table;
}

void fill_with_indices(Data& data, i64 end) {
  Random random(end);
  for (double& entry : data.entries) entry = static_cast<double>(random.below(end));
}

Data& Example::operator[](std::string_view name) {
  return arguments.at(std::ranges::find(arguments, name, &Data::name) - arguments.begin());
}

Example example_of(const Module& module, const std::string& kernel, const Sizes& sizes) {
  const Kernel unbound = module.kernel(kernel);
  const runtime::Signature& signature = unbound.binding().signature();
  Example example{module, kernel};
  std::vector<i64> values;
  for (const auto& size : signature.sizes) values.push_back(example.sizes[size.name] = sizes.at(size.name));
  Random random(1);
  for (const runtime::Parameter& parameter : signature.parameters) {
    std::vector<i64> shape;
    for (const runtime::Formula& extent : parameter.shape) shape.push_back(extent.evaluate(values));
    const Type type = parameter.type_variable < 0 ? parameter.type : Type::F64;
    example.arguments.push_back(parameter.role == runtime::Role::Out
                                    ? Data{parameter.name, type, shape}
                                    : small_integers(random, parameter.name, shape, type));
  }
  return example;
}

std::vector<Array> run(const Example& example, Device device, std::uint64_t scramble) {
  // A second call skips the launches that plan for `fixed` data, and finds the temporaries used.
  return run(kernel_of(example, scramble), example, device, scramble % 2 == 0 ? 1 : 2);
}

std::vector<Array> run(const Kernel& kernel, const Example& example, Device device, int calls) {
  Call call(example, device);
  const auto& parameters = kernel.binding().signature().parameters;
  const auto borrowed =
      std::stable_partition(call.arguments.begin(), call.arguments.end(), [&](const Argument& argument) {
        const auto parameter = std::ranges::find(parameters, argument.name, &runtime::Parameter::name);
        return parameter != parameters.end() &&
               (parameter->role == runtime::Role::Const || parameter->role == runtime::Role::Fixed);
      });
  const Kernel bound = kernel.bind(std::span<const Argument>(call.arguments.begin(), borrowed));
  for (int turn = 0; turn < calls; ++turn) {
    for (std::size_t a = 0; turn > 0 && a < call.storage.size(); ++a)
      storage_of(example.arguments[a]).copy_to(call.storage[a]);
    bound(std::span<const Argument>(borrowed, call.arguments.end()), device.stream());
    device.wait();
  }
  for (Array& array : call.storage) array = array.to(Device("reference"));
  return call.storage;
}

void with_call(const Example& example, Device device,
               const std::function<void(const Kernel&, Arguments)>& use) {
  use(kernel_of(example, 0), Call(example, device).arguments);
}

std::string emit(const Example& example, std::string_view target, Stage stage, std::uint64_t scramble) {
  return kernel_of(example, scramble).emit(Call(example, Device("reference")).arguments, target, stage);
}

TuneReport tune_example(const Example& example, Device host, const TuneOptions& options) {
  const Call call(example, host), untouched(example, host);
  TuneReport report = kernel_of(example, 0).tune(call.arguments, host, options);
  for (std::size_t a = 0; a < call.storage.size(); ++a)
    EXPECT_EQ(std::memcmp(call.storage[a].data(), untouched.storage[a].data(), call.storage[a].bytes()), 0)
        << example.arguments[a].name;
  return report;
}

testing::AssertionResult gives(const std::vector<Array>& expected, const Example& example, Device device,
                               std::uint64_t scramble) {
  const auto failure = [&](const std::string& what) {
    return testing::AssertionFailure()
           << fmt::format("on {} with scramble {}: {}", device.target(), scramble, what);
  };
  std::vector<Array> actual;
  try {
    actual = run(example, device, scramble);
  } catch (const std::exception& error) {
    return failure(error.what());
  }
  for (std::size_t a = 0; a < actual.size(); ++a) {
    const Type type = actual[a].type();
    for (i64 i = 0; i < actual[a].size(); ++i) {
      const Scalar got = load_scalar(actual[a].data(), i, type),
                   wanted = load_scalar(expected[a].data(), i, type);
      if (!are_equal(got, wanted, type))
        return failure(fmt::format("entry {} of the storage of '{}' is {}, not {}", i,
                                   example.arguments[a].name, to_string(got, type), to_string(wanted, type)));
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult matches_reference(const Example& example, Device device, std::uint64_t scramble) {
  return gives(run(example, Device("reference")), example, device, scramble);
}

}  // namespace ricci::test
