#include "api/executables.hpp"

namespace ricci::api {
namespace {

using namespace runtime;

class ReferenceCode final : public Code {
 public:
  ReferenceCode(const graph::Program& program, const Signature& signature)
      : program_(program), signature_(signature) {}

  void run(const Dispatch& /*dispatch*/, const Frame& frame, Queue& queue) const override {
    std::vector<Array> packed;
    std::vector<const void*> inputs;
    for (std::size_t index = 0; index < signature_.parameters.size(); ++index) {
      const View& array = *frame.arrays[index];
      const bool is_usable = array.is_packed() || signature_.parameters[index].role == Role::Out;
      inputs.push_back(is_usable ? array.data() : packed.emplace_back(Device(queue.backend()), array).data());
    }

    graph::Evaluation evaluation = graph::evaluate(program_.roots(), frame.sizes, inputs);
    for (std::size_t output = 0; output < program_.outputs.size(); ++output) {
      const auto& [parameter, value, part] = program_.outputs[output];
      const View& whole = *frame.arrays[parameter];
      const View array = part == Part::Whole ? whole : part == Part::Real ? whole.real() : whole.imag();
      View(evaluation.values[output].data(), array.type(), array.shape()).copy_to(array);
    }
    if (evaluation.status != 0) *frame.status = evaluation.status;
  }

 private:
  const graph::Program& program_;
  const Signature& signature_;
};

class ReferenceExecutable final : public Executable {
 public:
  ReferenceExecutable(graph::Program program, const Signature& signature)
      : program_(std::move(program)), signature_(signature), plan_{.contract = program_.contract} {
    plan_.launches.push_back({.blocks = {{{Op::Literal, 1}}}});
  }

  const Plan& plan() const override { return plan_; }
  std::vector<graph::Bytes> evaluate_tables(std::span<const void* const> /*parameters*/) const override {
    return {};
  }

 private:
  std::unique_ptr<Code> load(Backend& /*backend*/) const override {
    return std::make_unique<ReferenceCode>(program_, signature_);
  }

  graph::Program program_;
  const Signature& signature_;
  Plan plan_;
};

}  // namespace

std::unique_ptr<Executable> reference_executable(graph::Program program, const Signature& signature) {
  return std::make_unique<ReferenceExecutable>(std::move(program), signature);
}

}  // namespace ricci::api
