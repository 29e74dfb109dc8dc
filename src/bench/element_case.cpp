#include "bench/element_case.hpp"

#include <chrono>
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

/// One way to run a case.
struct Contender {
  Contender(const ElementCase& problem, std::optional<std::string> knobs) : recipe(std::move(knobs)) {
    kernel = recipe ? problem.kernel.with_recipe(*recipe) : problem.kernel;
    if (!problem.einsum) return;
    const Einsum plain(problem.einsum->subscripts);
    einsum = recipe ? plain.with_recipe(*recipe) : plain;
  }

  std::optional<std::string> recipe;
  Kernel kernel;
  std::optional<Einsum> einsum;
};

/// A case with its arrays.
class Instance {
 public:
  Instance(const timing::Harness& harness, const ElementCase& problem, std::int64_t elements)
      : harness_(harness), problem_(problem), elements_(elements) {
    for (const Field& field : problem.inputs)
      inputs_.push_back(
          add(field, [&](const Shape& shape) { return harness.random(shape, field.centres, field.spread); }));
    output_ =
        add(problem.output, [&](const Shape& shape) { return Array(harness.device(), Type::F64, shape); });
    if (problem.einsum) {
      operands_ = {arrays_.emplace_back(harness.device(), problem.einsum->matrix)};
      operands_.insert(operands_.end(), inputs_.begin(), inputs_.end());
    }
  }

  void call(const Contender& contender) const {
    if (contender.einsum)
      (*contender.einsum)(operands_, output_);
    else
      contender.kernel(arguments_);
  }

  /// Says what each launch was given.
  std::string tune(const Contender& contender, const TuneOptions& options) const {
    const TuneReport report = contender.einsum
                                  ? contender.einsum->tune(operands_, harness_.device(), options)
                                  : contender.kernel.tune(arguments_, harness_.device(), options);
    std::string text;
    for (const TuneReport::Launch& launch : report.launches)
      text += (text.empty() ? "tuned: " : "; ") + launch.recipe;
    return text;
  }

  /// Wipes out an earlier contender's result.
  void poison_output() const {
    if (!problem_.output.separate) return harness_.poison(output_);
    for (std::int64_t slice = 0; slice < output_.shape()[0]; ++slice) harness_.poison(output_[slice]);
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

  const timing::Harness& harness_;
  const ElementCase& problem_;
  std::int64_t elements_;
  std::vector<Array> arrays_;  ///< own what the views borrow
  std::vector<View> inputs_;
  View output_;
  std::vector<Argument> arguments_;

  std::vector<View> operands_;
};

std::int64_t element_count(const timing::Harness& harness, const ElementCase& problem) {
  return problem.elements > 0 && !harness.dictates_size()
             ? problem.elements
             : harness.count_for(problem.points, problem.cost.bytes);
}

struct Entrant {
  const ElementCase* problem;
  Contender contender;
};

void compile(const timing::Harness& harness, const std::vector<Entrant>& entrants) {
  // So many elements are a run-time size to an einsum too, so the code is that of the timed call.
  constexpr std::int64_t few = 257;
  in_parallel(entrants.size(), [&](std::size_t i) {
    const ElementCase& problem = *entrants[i].problem;
    Instance(harness, problem, std::min(few, element_count(harness, problem))).call(entrants[i].contender);
  });
}

std::vector<Record> measure(const timing::Harness& harness, const ElementCase& problem,
                            const std::vector<Contender>& contenders,
                            const std::optional<TuneOptions>& tuning) {
  const Instance instance(harness, problem, element_count(harness, problem));
  std::vector<Record> records;
  for (const Contender& contender : contenders) {
    const std::string note = tuning && !contender.recipe ? instance.tune(contender, *tuning) : "";
    instance.poison_output();
    records.push_back(instance.record(harness.seconds([&] { instance.call(contender); })));
    records.back().recipe = contender.recipe;
    records.back().note = note;
  }
  return records;
}

}  // namespace

Shape Field::shape(std::int64_t elements) const {
  Shape whole = components;
  whole.push_back(elements);
  for (const std::int64_t extent : entries) whole.push_back(extent);
  return whole;
}

std::vector<Job> element_jobs(const timing::Harness& harness, std::span<const ElementCase> cases,
                              const Selection& selection) {
  std::vector<Job> jobs;
  std::vector<Entrant> entrants;
  for (const ElementCase& problem : cases) {
    std::vector<Contender> contenders;
    for (const std::string& recipe : selection.recipes) contenders.emplace_back(problem, recipe);
    if (contenders.empty() || selection.tuning) contenders.emplace_back(problem, std::nullopt);
    for (const Contender& contender : contenders) entrants.push_back({&problem, contender});
    jobs.emplace_back([&harness, problem, contenders, tuning = selection.tuning] {
      return measure(harness, problem, contenders, tuning);
    });
  }
  if (!harness.is_interpreted()) compile(harness, entrants);
  return jobs;
}

Record measure_call(const timing::Harness& harness, const ElementCase& problem) {
  const Instance instance(harness, problem, 1);
  const Contender contender(problem, std::nullopt);
  instance.poison_output();
  const int calls = harness.is_interpreted() ? 1 : 1000;
  std::vector<double> samples(9);
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) instance.call(contender);
    harness.device().wait();
    sample = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  }
  Record record = instance.record(timing::median(samples));
  record.note = "one element, in cache";
  return record;
}

}  // namespace ricci::bench
