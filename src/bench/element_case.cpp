#include "bench/element_case.hpp"

#include <chrono>
#include <exception>
#include <set>

namespace ricci::bench {
namespace {

/// Copies some elements of an array, in packed pieces, into an array of just those.
void copy_elements(const View& from, std::size_t element_axis, const std::set<std::int64_t>& elements,
                   const View& to) {
  if (element_axis == 0) {
    for (std::int64_t place = 0; const std::int64_t element : elements) from[element].copy_to(to[place++]);
  } else {
    for (std::int64_t c = 0; c < from.shape()[0]; ++c)
      copy_elements(from[c], element_axis - 1, elements, to[c]);
  }
}

/// A case with its arrays.
class Instance {
 public:
  Instance(const Harness& harness, const ElementCase& problem, std::int64_t elements)
      : problem_(problem), elements_(elements), output_(harness.poisoned(problem.output.shape(elements))) {
    for (const Field& field : problem.inputs) {
      const Shape shape = field.shape(elements);
      inputs_.push_back(harness.random(field.uniform ? Shape{} : shape, field.centres, field.spread));
      arguments_.emplace_back(field.name, inputs_.back().broadcast(shape));
    }
    arguments_.emplace_back(problem.output.name, output_);
  }

  void call() const { problem_.kernel(arguments_); }

  Record record(double seconds) const {
    const auto for_all = [&](Cost each) {
      return Cost{each.bytes * static_cast<double>(elements_), each.flops * static_cast<double>(elements_)};
    };
    const int n = problem_.n;
    Record result{problem_.name, n - 1, elements_ * n * n * n, seconds, for_all(problem_.cost)};
    if (problem_.stored_cost) result.stored_cost = for_all(*problem_.stored_cost);
    result.error = error();
    return result;
  }

 private:
  double error() const {
    const std::int64_t last = elements_ - 1;
    const std::set<std::int64_t> chosen{0, last / 3, last / 2, last};
    const Device reference("reference");
    const auto sample = [&](const Field& field, const Array& array) {
      if (field.uniform) return array.to(reference);
      Array part(reference, Type::F64, field.shape(std::ssize(chosen)));
      copy_elements(array, field.components.size(), chosen, part);
      return part;
    };
    std::vector<Array> samples;
    std::vector<Argument> arguments;
    for (std::size_t i = 0; const Field& field : problem_.inputs) {
      samples.push_back(sample(field, inputs_[i++]));
      arguments.emplace_back(field.name, samples.back().broadcast(field.shape(std::ssize(chosen))));
    }
    const Array expected = problem_.kernel(arguments);
    return relative_error(sample(problem_.output, output_).to_vector<double>(), expected.to_vector<double>());
  }

  const ElementCase& problem_;
  std::int64_t elements_;
  std::vector<Array> inputs_;
  Array output_;
  std::vector<Argument> arguments_;
};

}  // namespace

Shape Field::shape(std::int64_t elements) const {
  Shape whole = components;
  whole.push_back(elements);
  for (const std::int64_t extent : entries) whole.push_back(extent);
  return whole;
}

void prepare(const Harness& harness, std::span<const ElementCase> cases) {
  // Only strides shape the code, so a uniform field is all that has to be shown.
  const Array number = harness.poisoned({});
  std::vector<std::exception_ptr> failures(cases.size());
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < cases.size(); ++i) {
    try {
      std::vector<Argument> uniform;
      for (const Field& field : cases[i].inputs)
        if (field.uniform) uniform.emplace_back(field.name, number.broadcast(field.shape(2)));
      cases[i].kernel.prepare(uniform, harness.device());
    } catch (...) {
      failures[i] = std::current_exception();
    }
  }
  for (const auto& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

Record measure(const Harness& harness, const ElementCase& problem) {
  const std::int64_t n = problem.n;
  const Instance instance(harness, problem, harness.count_for(n * n * n, problem.cost.bytes));
  return instance.record(harness.seconds([&] { instance.call(); }));
}

Record measure_call(const Harness& harness, const ElementCase& problem) {
  const Instance instance(harness, problem, 1);
  const int calls = harness.is_interpreted() ? 1 : 1000;
  std::vector<double> samples(9);
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) instance.call();
    harness.device().wait();
    sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  }
  Record record = instance.record(median(samples));
  record.note = "one element, in cache";
  return record;
}

}  // namespace ricci::bench
