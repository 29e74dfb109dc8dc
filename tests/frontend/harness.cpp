#include "frontend/harness.hpp"

#include <algorithm>
#include <random>

#include "graph/reference.hpp"
#include "support/fail.hpp"

namespace ricci::frontend {
namespace {

graph::Bytes packed(const Numbers& numbers, Type type) {
  graph::Bytes bytes(numbers.size() * size_of(type));
  for (i64 i = 0; i < std::ssize(numbers); ++i)
    store_scalar(bytes.data(), i, type, convert(Scalar::of_real(numbers[i]), Type::F64, type));
  return bytes;
}

Numbers unpacked(const graph::Bytes& bytes, Type type) {
  Numbers numbers(bytes.size() / size_of(type));
  for (i64 i = 0; i < std::ssize(numbers); ++i)
    numbers[i] = convert(load_scalar(bytes.data(), i, type), type, Type::F64).real();
  return numbers;
}

}  // namespace

Trial::Trial(Module module, const std::string& kernel, const Sizes& sizes) : module_(std::move(module)) {
  while (!kernel.empty() && module_.kernels().at(kernel_).name != kernel) ++kernel_;
  const runtime::Signature& signature = module_.kernels().at(kernel_);
  for (const auto& [name, is_static] : signature.sizes) {
    sizes_.push_back(sizes.at(name));
    specialisation.sizes.push_back(is_static ? sizes_.back() : 0);
  }
  specialisation.types.assign(signature.type_variables.size(), Type::F64);
  specialisation.forms.resize(signature.parameters.size());
}

Trial::Trial(const std::string& source, const Sizes& sizes)
    : Trial(Module::parse(source, "t.ric"), "", sizes) {}

Arrays Trial::run(const Arrays& inputs) const {
  const graph::Program elaborated = program();
  const runtime::Contract& contract = elaborated.contract;
  const std::vector<runtime::Parameter>& parameters = module_.kernels()[kernel_].parameters;

  for (const auto& [holds, message] : contract.conditions)
    if (holds.evaluate(sizes_) == 0) throw Error(message);
  for (const auto& [parameter, offset, extent, message] : contract.index_ranges) {
    for (const double entry : inputs.at(parameters[parameter].name)) {
      const i64 subscript = static_cast<i64>(entry) - specialisation.forms[parameter].index_base + offset;
      if (subscript < 0 || subscript >= extent.evaluate(sizes_)) throw Error(message);
    }
  }

  std::vector<graph::Bytes> arguments;
  for (const runtime::Parameter& parameter : parameters) {
    const Type type =
        parameter.type_variable < 0 ? parameter.type : specialisation.types[parameter.type_variable];
    arguments.push_back(
        packed(parameter.role == runtime::Role::Out ? Numbers{} : inputs.at(parameter.name), type));
  }
  std::vector<const void*> pointers;
  for (const graph::Bytes& bytes : arguments) pointers.push_back(bytes.data());
  const graph::Evaluation evaluation = graph::evaluate(elaborated.roots(), sizes_, pointers);
  if (evaluation.status != 0)
    throw Error(contract.checks.at((evaluation.status >> runtime::failure_bits) - 1));

  Arrays outputs;
  for (std::size_t i = 0; i < elaborated.outputs.size(); ++i) {
    const std::size_t number = elaborated.outputs[i].parameter;
    const std::string& name = number < parameters.size() ? parameters[number].name
                                                         : contract.dumps[number - parameters.size()].name;
    outputs[name] = unpacked(evaluation.values[i], elaborated.outputs[i].value->type);
  }
  return outputs;
}

Numbers sample(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Numbers numbers(count);
  std::ranges::generate(numbers, [&] { return static_cast<double>(random() % 9) - 4; });
  return numbers;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

}  // namespace ricci::frontend
