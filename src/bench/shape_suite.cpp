#include "bench/shape_suite.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "bench/shape_reference.hpp"
#include "support/fail.hpp"

namespace ricci::bench {
namespace {

using fem::ShapeKernel;
using fem::ShapeProblem;

constexpr double lambda = 1.5;

std::int64_t entries_in(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

struct Contender {
  fem::Method method;
  std::optional<std::string> recipe;
  std::optional<ShapeKernel> kernel;
};

struct Case {
  std::string name;
  ShapeProblem problem;
  Cost cost;  ///< of one cell, by the cheaper method
  std::int64_t cells = 0;
  std::vector<Contender> contenders;

  std::vector<Shape> shapes(std::int64_t count) const {
    return {problem.factor_shape(count), problem.field_shape(input_of(problem.operation), count),
            problem.field_shape(output_of(problem.operation), count)};
  }
};

/// One cell's entries of a field or of the factors, on the host.
std::vector<double> entries_of(const View& array, bool has_components, std::int64_t cell) {
  std::vector<double> entries;
  for (std::int64_t x = 0; array.size() > 0 && x < (has_components ? array.shape()[0] : 1); ++x) {
    const std::vector<double> part = (has_components ? array[x] : array)[cell].to_vector<double>();
    entries.insert(entries.end(), part.begin(), part.end());
  }
  return entries;
}

class Suite {
 public:
  Suite(const timing::Harness& harness, const Selection& selection, const std::vector<std::string>& methods)
      : harness_(harness), selection_(selection) {
    for (const std::string& name : methods) methods_.push_back(fem::method_named(name));
    std::vector<int> all_modes = selection.orders;
    if (all_modes.empty()) all_modes = selection.quick ? std::vector{4} : std::vector{3, 4, 5, 6, 7, 8};
    for (const fem::Operation operation : fem::operations)
      for (const fem::CellShape shape : fem::cell_shapes)
        for (const bool is_deformed : {false, true})
          for (const int modes : all_modes) add({operation, {shape, modes}, is_deformed});
    if (cases_.empty()) fail("no case has such a name{}", methods.empty() ? "" : " and method");
    compile();
  }

  std::size_t size() const { return cases_.size(); }

  std::vector<Record> measure(std::size_t number) {
    Case& chosen = cases_[number];
    const ShapeKernel::Operands operands = operands_for(chosen);
    if (selection_.tuning) {
      const fem::Method winner =
          ShapeKernel::tune(chosen.problem, harness_.device(), *selection_.tuning)[0].method;
      for (auto& [method, recipe, kernel] : chosen.contenders)
        if (!recipe) kernel.emplace(chosen.problem, method = methods_.empty() ? winner : method);
    }
    const auto sample = [&](const auto& of_cell) {
      std::vector<double> entries;
      for (const std::int64_t cell : {std::int64_t{0}, chosen.cells / 2, chosen.cells - 1})
        std::ranges::copy(of_cell(cell), std::back_inserter(entries));
      return entries;
    };
    const ShapeReference reference(chosen.problem);
    const std::vector<double> expected = sample([&](std::int64_t cell) {
      return reference(entries_of(operands.factors, false, cell),
                       entries_of(operands.in, operands.in.rank() == 3, cell), lambda);
    });
    const auto found = [&](std::int64_t cell) {
      return entries_of(operands.out, operands.out.rank() == 3, cell);
    };

    std::vector<Record> records;
    const auto cells = static_cast<double>(chosen.cells);
    for (const Contender& contender : std::exchange(chosen.contenders, {})) {
      harness_.poison(operands.out);
      Record record{chosen.name,
                    chosen.problem.basis.modes,
                    chosen.cells,
                    chosen.cells * chosen.problem.basis.point_count(),
                    harness_.seconds([&] { (*contender.kernel)(operands); }),
                    {chosen.cost.bytes * cells, chosen.cost.flops * cells}};
      record.error = relative_error(sample(found), expected);
      record.note = name_of(contender.method);
      record.recipe = contender.recipe;
      if (!methods_.empty()) record.method = record.note;
      records.push_back(std::move(record));
    }
    return records;
  }

 private:
  void add(const ShapeProblem& problem) {
    Case added{fmt::format("{}/{}/{}", name_of(problem.operation), name_of(problem.basis.shape),
                           problem.is_deformed ? "deformed" : "regular"),
               problem, problem.cost(fem::Method::Factorised)};
    if (!selection_.includes(added.name)) return;
    added.cost.flops = std::min(added.cost.flops, problem.cost(fem::Method::Dense).flops);
    // Counted by the words that move, so that a case with few of them to a point is not over in microseconds.
    added.cells = harness_.count_for(
        harness_.dictates_size() ? problem.basis.point_count() : std::llround(added.cost.bytes / 16),
        added.cost.bytes);
    for (const fem::Method method :
         methods_.empty() ? std::vector{problem.method_for(harness_.device())} : methods_) {
      if (std::ranges::count(problem.methods(), method) == 0) continue;
      for (const std::string& recipe : selection_.recipes) added.contenders.push_back({method, recipe});
      if (selection_.recipes.empty() || selection_.tuning) added.contenders.push_back({method});
    }
    if (!added.contenders.empty()) cases_.push_back(std::move(added));
  }

  void compile() {
    std::vector<std::pair<const ShapeProblem*, Contender*>> all;
    for (Case& each : cases_)
      for (Contender& contender : each.contenders) all.emplace_back(&each.problem, &contender);
    in_parallel(all.size(), [&](std::size_t i) {
      auto& [method, recipe, kernel] = *all[i].second;
      kernel.emplace(*all[i].first, method);
      if (recipe) kernel = kernel->with_recipe(*recipe);
      if (!harness_.is_interpreted()) kernel->prepare(harness_.device());
    });
  }

  /// All cases take their factors, inputs and outputs from the starts of three arrays.
  ShapeKernel::Operands operands_for(const Case& chosen) {
    for (std::size_t i = pool_.size(); i < 3; ++i) {
      std::int64_t longest = 1;
      for (const Case& each : cases_) longest = std::max(longest, entries_in(each.shapes(each.cells)[i]));
      pool_.push_back(harness_.random({longest}));
    }
    const std::vector<Shape> shapes = chosen.shapes(chosen.cells);
    const auto take = [&](int i) { return pool_[i].slice(0, 0, entries_in(shapes[i])).reshape(shapes[i]); };
    return {take(0), take(1), take(2), lambda};
  }

  const timing::Harness& harness_;
  Selection selection_;
  std::vector<fem::Method> methods_;
  std::vector<Case> cases_;
  std::vector<Array> pool_;
};

}  // namespace

std::vector<Job> shape_suite(const timing::Harness& harness, const Selection& selection,
                             const std::vector<std::string>& methods) {
  const auto suite = std::make_shared<Suite>(harness, selection, methods);
  std::vector<Job> jobs;
  for (std::size_t number = 0; number < suite->size(); ++number)
    jobs.emplace_back([=] { return suite->measure(number); });
  return jobs;
}

}  // namespace ricci::bench
