#include "ricci/function.hpp"

#include "api/einsum_source.hpp"
#include "api/recently_used.hpp"
#include "lazy/program.hpp"
#include "lazy/step.hpp"
#include "support/fail.hpp"

namespace ricci {
namespace {

using lazy::Program;
using Numbers = lazy::Source::Numbers;

constexpr std::size_t most_traces = 32;

/// What a trace depends on, of one input.
struct Form {
  api::ArrayType array;
  bool is_number = false;

  static Form of(const Input& input) {
    const Argument::Value& value = input.argument.value;
    if (const View* view = std::get_if<View>(&value)) return {api::ArrayType::of(*view)};
    return {{std::holds_alternative<double>(value) ? Type::F64 : Type::I64, {}}, true};
  }
  bool operator==(const Form&) const = default;
};

}  // namespace

void lazy::require_count(std::size_t given, std::size_t expected) {
  if (given != expected) fail("the function takes {} arguments, but got {}", expected, given);
}

Arrays::operator Array() const {
  if (size() != 1) fail("there are {} results, so take them by position", size());
  return front();
}

Arrays evaluate(const std::vector<Lazy>& results, const std::optional<Stream>& stream) {
  return Program({}, results, lazy::claim_steps(results, {}), Numbers::Parameters)
      .run(std::span<const Input>{}, {}, stream);
}

class Function::State {
 public:
  explicit State(Body body) : body_(std::move(body)) {}

  std::shared_ptr<const Program> trace_for(Inputs inputs) {
    const auto matches = [&](const std::vector<Form>& forms) {
      return std::ranges::equal(forms, inputs, {}, {}, Form::of);
    };
    if (auto known = traces_.find(matches)) return *known;
    std::vector<Form> forms;
    std::vector<Lazy> symbols;
    for (const Input& input : inputs) {
      const auto& [array, is_number] = forms.emplace_back(Form::of(input));
      symbols.push_back(lazy::input(array.type, array.shape, is_number));
    }
    const lazy::StepLog log;
    const std::vector<Lazy> results = body_(symbols);
    return traces_.add(
        forms, std::make_shared<const Program>(symbols, results, lazy::claim_steps(results, log.steps),
                                               Numbers::Literals));
  }

 private:
  Body body_;
  api::RecentlyUsed<std::vector<Form>, std::shared_ptr<const Program>> traces_{most_traces};
};

Function::Function(Body body) : state_(std::make_shared<State>(std::move(body))) {}

Arrays Function::operator()(Inputs inputs, const std::optional<Stream>& stream) const {
  return state_->trace_for(inputs)->run(inputs, {}, stream);
}

void Function::operator()(Inputs inputs, Views outputs, const std::optional<Stream>& stream) const {
  const std::shared_ptr<const Program> trace = state_->trace_for(inputs);
  if (const std::size_t count = trace->result_count(); outputs.size() != count)
    fail("the function has {} results, but got {} arrays to fill", count, outputs.size());
  trace->run(inputs, outputs, stream);
}

std::vector<Function::Call> Function::kernels(Inputs inputs) const {
  const std::shared_ptr<const Program> trace = state_->trace_for(inputs);
  std::vector<Call> calls = trace->calls(inputs);
  for (Call& call : calls) call.owner = trace;
  return calls;
}

Function::Call Function::trace(Inputs inputs) const {
  if (state_->trace_for(inputs)->has_steps())
    fail("a function with collectives is not one kernel: take its kernels()");
  return kernels(inputs)[0];
}

}  // namespace ricci
