#include "ricci/check_nan.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "api/options.hpp"
#include "explain/nan_shadow.hpp"
#include "graph/reference.hpp"
#include "runtime/binding.hpp"

namespace ricci {
namespace {

using analysis::NanShadows;
using runtime::Request;

/// The parameters as a call finds them, packed on the host. Those of `out`s are empty.
std::vector<Array> copy_inputs(const Request& request) {
  const std::vector<runtime::Parameter>& parameters = request.signature->parameters;
  std::vector<Array> copies(parameters.size());
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const runtime::Parameter& parameter = parameters[index];
    if (parameter.role == runtime::Role::Out) continue;
    if (const View* array = request.given.array(index)) {
      copies[index] = Array(Device::host(), *array);
      continue;
    }
    const Type type = type_of_parameter(parameter, request.given);
    runtime::Encoded entry = runtime::encode_number(*request.given.parameters[index], type, parameter.name);
    copies[index] = Array(Device::host(),
                          View(&entry, type, {}).broadcast(*shape_of_parameter(parameter, request.given)));
  }
  return copies;
}

/// For each parameter that holds some after the call, the places of its NaNs.
std::map<int, std::vector<i64>> find_nans(const Request& request, const Results& results) {
  std::map<int, std::vector<i64>> places;
  for (int index = 0; index < std::ssize(request.signature->parameters); ++index) {
    const runtime::Parameter& parameter = request.signature->parameters[index];
    if (!parameter.is_written() || !is_float(part_type(type_of_parameter(parameter, request.given))))
      continue;
    const View* given = request.given.array(index);
    const Array output(Device::host(), given != nullptr ? *given : results[parameter.name]);
    const i64 parts = is_complex(output.type()) ? 2 : 1;
    for (i64 place = 0, count = output.size() * parts; place < count; ++place)
      if (std::isnan(load_scalar(output.data(), place, part_type(output.type())).real()))
        places[index].push_back(place / parts);
  }
  return places;
}

std::vector<i64> index_of(i64 place, const Shape& shape) {
  std::vector<i64> index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; place /= shape[axis]) index[axis] = place % shape[axis];
  return index;
}

/// Such as "entry [0,2] of 'ur' for e = 5".
std::string describe_entry(const NanShadows::Cause& cause, const frontend::Origin& origin,
                           std::span<const i64> sizes) {
  const auto value_of = [&](graph::Expr size) { return formula_of(size).evaluate(sizes); };
  Shape shape;
  for (const graph::Expr extent : cause.tensor->shape) shape.push_back(value_of(extent));
  const std::vector<i64> index = index_of(cause.entry, shape);
  const auto own = std::span(index).subspan(origin.blocks.size());
  std::string text = origin.name.quoted();
  if (!own.empty()) text = fmt::format("entry [{}] of {}", fmt::join(own, ","), text);
  for (std::size_t axis = 0; const auto& [name, first] : origin.blocks) {
    text += fmt::format("{} {} = {}", axis == 0 ? " for" : ",", name.text(), value_of(first) + index[axis]);
    ++axis;
  }
  return text;
}

std::string describe(const NanShadows::Cause& cause, const frontend::Origin& origin,
                     std::span<const i64> sizes) {
  const std::string entry = describe_entry(cause, origin, sizes);
  std::string text = origin.name.annotate(
      "error", cause.op == Op::Read ? fmt::format("an input already holds a NaN, in {}", entry)
               : cause.op == Op::Literal
                   ? fmt::format("a constant is the first NaN, in {}", entry)
                   : fmt::format("'{}' makes the first NaN, in {}", name_of(cause.op), entry));
  for (auto call = origin.calls.rbegin(); call != origin.calls.rend(); ++call)
    text += "\n" + call->annotate("note", "in this call");
  return text;
}

/// The earliest cause of these NaNs, if the program as written makes any of them.
std::optional<NanShadows::Cause> earliest_cause(const graph::Program& program, bool zeros_swallow,
                                                const std::map<int, std::vector<i64>>& nans,
                                                std::span<const i64> sizes,
                                                const std::vector<Array>& inputs) {
  const NanShadows shadows(program, zeros_swallow);
  std::vector<graph::Tensor> wanted;
  std::vector<const std::vector<i64>*> places;
  for (const auto& [parameter, value, part] : program.outputs) {
    if (!nans.contains(parameter)) continue;
    wanted.push_back(shadows.of(value));
    places.push_back(&nans.at(parameter));
  }
  std::vector<const void*> pointers;
  pointers.reserve(inputs.size());
  for (const Array& input : inputs) pointers.push_back(input.data());

  const std::vector<graph::Bytes> codes = graph::evaluate(wanted, sizes, pointers).values;
  i64 least = 0;
  for (std::size_t output = 0; output < wanted.size(); ++output)
    for (const i64 place : *places[output])
      least = std::min(least, load_scalar(codes[output].data(), place, Type::I64).bits);
  return least < 0 ? std::optional(shadows.decode(least)) : std::nullopt;
}

}  // namespace

Results check_nan(const Kernel& kernel, Arguments arguments, const std::optional<Stream>& stream) {
  const Request request = kernel.binding().complete(arguments, Request::Purpose::Run);
  if (stream) stream->wait();
  const std::vector<Array> inputs = copy_inputs(request);
  Results results = stream ? kernel(arguments, *stream) : kernel(arguments);
  if (stream) stream->wait();
  const std::map<int, std::vector<i64>> nans = find_nans(request, results);
  if (nans.empty()) return results;

  const frontend::TracedProgram traced = api::trace(kernel, request.specialisation());
  const std::vector<i64> sizes = size_values(request.given);
  // Generated code need not skip every zero, so a NaN that has no other cause may have come through one.
  for (const bool zeros_swallow : {true, false})
    if (const auto cause = earliest_cause(traced.program, zeros_swallow, nans, sizes, inputs))
      throw Error(describe(*cause, traced.origins.at(cause->tensor), sizes));

  const auto& [number, places] = *nans.begin();
  const runtime::Parameter& parameter = request.signature->parameters[number];
  fail(
      "kernel {}: {}[{}] is NaN, though the statements as written make none there: look for a value at the "
      "edge of overflow or of a function's domain, where the order of a sum decides",
      kernel.name(), parameter.name,
      fmt::join(index_of(places.front(), *shape_of_parameter(parameter, request.given)), ","));
}

}  // namespace ricci
