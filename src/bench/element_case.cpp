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
      : problem_(problem), elements_(elements) {
    for (const Field& field : problem.inputs)
      inputs_.push_back(
          add(field, [&](const Shape& shape) { return harness.random(shape, field.centres, field.spread); }));
    output_ = add(problem.output, [&](const Shape& shape) { return harness.poisoned(shape); });
    if (problem.einsum) {
      einsum_.emplace(problem.einsum->subscripts);
      operands_ = {arrays_.emplace_back(harness.device(), problem.einsum->matrix)};
      operands_.insert(operands_.end(), inputs_.begin(), inputs_.end());
    }
  }

  void call() const {
    if (einsum_)
      (*einsum_)(operands_, output_);
    else
      problem_.kernel(arguments_);
  }

  Record record(double seconds) const {
    const auto for_all = [&](Cost each) {
      return Cost{each.bytes * static_cast<double>(elements_), each.flops * static_cast<double>(elements_)};
    };
    Record result{problem_.name, problem_.order,        elements_, elements_ * problem_.points,
                  seconds,       for_all(problem_.cost)};
    if (problem_.stored_cost) result.stored_cost = for_all(*problem_.stored_cost);
    result.error = error();
    return result;
  }

 private:
  View add(const Field& field, const std::function<Array(const Shape&)>& make) {
    const Shape shape = field.shape(elements_);
    View whole;
    if (field.separate) {
      std::vector<View> slices(shape[0]);
      for (View& slice : slices) slice = arrays_.emplace_back(make(std::span(shape).subspan(1)));
      whole = View::stack(slices);
    } else {
      whole = arrays_.emplace_back(make(field.uniform ? Shape{} : shape)).broadcast(shape);
    }
    arguments_.emplace_back(field.name, whole);
    return whole;
  }

  double error() const {
    const std::int64_t last = elements_ - 1;
    const std::set<std::int64_t> chosen{0, last / 3, last / 2, last};
    const auto sample = [&](const Field& field, const View& whole) {
      Array part(Device("reference"), Type::F64, field.shape(std::ssize(chosen)));
      copy_elements(whole, field.components.size(), chosen, part);
      return part;
    };
    std::vector<Array> samples;
    std::vector<Argument> arguments;
    for (std::size_t i = 0; const Field& field : problem_.inputs)
      arguments.emplace_back(field.name, samples.emplace_back(sample(field, inputs_[i++])));
    const Array expected = problem_.kernel(arguments);
    return relative_error(sample(problem_.output, output_).to_vector<double>(), expected.to_vector<double>());
  }

  const ElementCase& problem_;
  std::int64_t elements_;
  std::vector<Array> arrays_;  ///< own what the views borrow
  std::vector<View> inputs_;
  View output_;
  std::vector<Argument> arguments_;
  std::optional<Einsum> einsum_;
  std::vector<View> operands_;
};

std::int64_t element_count(const Harness& harness, const ElementCase& problem) {
  return problem.elements > 0 && !harness.dictates_size()
             ? problem.elements
             : harness.count_for(problem.points, problem.cost.bytes);
}

void compile(const Harness& harness, std::span<const ElementCase> cases) {
  // So many elements are a run-time size to an einsum too, so the code is that of the timed call.
  constexpr std::int64_t few = 257;
  std::vector<std::exception_ptr> failures(cases.size());
#pragma omp parallel for schedule(dynamic)
  for (std::size_t i = 0; i < cases.size(); ++i) {
    try {
      Instance(harness, cases[i], std::min(few, element_count(harness, cases[i]))).call();
    } catch (...) {
      failures[i] = std::current_exception();
    }
  }
  for (const auto& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

}  // namespace

Shape Field::shape(std::int64_t elements) const {
  Shape whole = components;
  whole.push_back(elements);
  for (const std::int64_t extent : entries) whole.push_back(extent);
  return whole;
}

std::vector<Job> element_jobs(const Harness& harness, std::span<const ElementCase> cases) {
  if (!harness.is_interpreted()) compile(harness, cases);
  std::vector<Job> jobs;
  for (const ElementCase& problem : cases)
    jobs.emplace_back([&harness, problem] {
      const Instance instance(harness, problem, element_count(harness, problem));
      return instance.record(harness.seconds([&] { instance.call(); }));
    });
  return jobs;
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
