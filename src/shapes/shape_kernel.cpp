#include "ricci/module.hpp"
#include "shapes/axes.hpp"
#include "shapes/shape_problem.hpp"
#include "shapes/shape_source.hpp"
#include "shapes/tuning_shares.hpp"
#include "support/fail.hpp"
#include "timing/harness.hpp"

namespace ricci::fem {

struct ShapeKernel::Layout {
  ShapeProblem problem;
  ShapeSource source;
};

namespace {

void require_shape(const View& array, const Shape& shape, std::string_view role,
                   const ShapeProblem& problem) {
  if (array.shape() != shape)
    fail("{} on a {} of {} modes: the {} must have the shape {}, not {}", name_of(problem.operation),
         name_of(problem.basis.shape), problem.basis.modes, role, to_string(shape), to_string(array.shape()));
}

}  // namespace

ShapeKernel::ShapeKernel(const ShapeProblem& problem, Method method) : method_(method) {
  if (std::ranges::count(problem.methods(), method) == 0)
    fail("the dense matrices of {} on a {} of {} modes would be too large", name_of(problem.operation),
         name_of(problem.basis.shape), problem.basis.modes);
  Layout layout{problem, source_for(problem, method)};
  std::vector<Argument> tables;
  for (const auto& [name, table] : layout.source.tables)
    tables.emplace_back(name, View(table.entries, table.shape));
  kernel_ = compile(layout.source.text).kernel().bind(tables);
  layout.source.tables.clear();
  layout_ = std::make_shared<const Layout>(std::move(layout));
}

const ShapeProblem& ShapeKernel::problem() const { return layout_->problem; }
const std::string& ShapeKernel::source() const { return layout_->source.text; }

ShapeKernel ShapeKernel::with_recipe(std::string_view recipe) const {
  ShapeKernel copy = *this;
  copy.kernel_ = kernel_.with_recipe(recipe);
  return copy;
}

std::vector<Argument> ShapeKernel::arguments(const Operands& operands) const {
  const auto& [problem, source] = *layout_;
  const auto& [factors, in, out, lambda] = operands;
  const std::int64_t cells = in.rank() < 2 ? 1 : in.shape()[in.rank() - 2];
  require_shape(in, problem.field_shape(input_of(problem.operation), cells), "input", problem);
  require_shape(out, problem.field_shape(output_of(problem.operation), cells), "output", problem);
  std::vector<Argument> all{{"u", split_axis(in, in.rank() - 1, source.in_axes)},
                            {"w", split_axis(out, out.rank() - 1, source.out_axes)}};
  if (problem.operation == Operation::Helmholtz) all.emplace_back("lambda", lambda);
  if (problem.operation == Operation::BwdTrans) return all;

  require_shape(factors, problem.factor_shape(cells), "factors", problem);
  const View at_points = problem.is_deformed ? split_axis(factors, 2, source.point_axes) : factors;
  all.emplace_back("g", split_axis(at_points, 1, source.factor_axes));
  return all;
}

void ShapeKernel::operator()(const Operands& operands) const { kernel_(arguments(operands)); }

void ShapeKernel::operator()(const Operands& operands, const Stream& stream) const {
  kernel_(arguments(operands), stream);
}

std::vector<Argument> ShapeKernel::numbers() const {
  if (layout_->problem.operation != Operation::Helmholtz) return {};
  return {{"lambda", 1.0}};
}

void ShapeKernel::prepare(Device device) const { kernel_.prepare(numbers(), device); }

std::string ShapeKernel::emit(std::string_view target, Stage stage) const {
  return kernel_.emit(numbers(), target, stage);
}

std::vector<ShapeKernel::Trial> ShapeKernel::tune(const ShapeProblem& problem, Device device,
                                                  const TuneOptions& options) {
  const std::vector<Method> methods = problem.methods();
  std::vector<ShapeKernel> kernels;
  std::vector<Trial> trials;
  TuningShares shares(options, methods.size());
  for (const Method method : methods) {
    const ShapeKernel& kernel = kernels.emplace_back(problem, method);
    TuneOptions share = shares.share(trials.size());
    if (share.note.empty()) share.note = fmt::format("{} {}", name_of(method), method_question(problem));
    trials.push_back(
        {method, shares.goes_on() ? kernel.kernel_.tune(kernel.numbers(), device, share) : TuneReport{}});
  }

  // The reports' times leave library calls out, and may be for different sizes.
  const timing::Harness harness(device, true);
  const std::int64_t cells = harness.count_for(problem.basis.point_count(), problem.cost(methods[0]).bytes);
  const Array in = harness.random(problem.field_shape(input_of(problem.operation), cells));
  const Array out = harness.poisoned(problem.field_shape(output_of(problem.operation), cells));
  const Array factors = harness.random(problem.factor_shape(cells));
  for (int round = 0; round < 2; ++round)
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const double seconds = harness.best_seconds([&] { kernels[i]({factors, in, out, 1}); });
      trials[i].seconds = round == 0 ? seconds : std::min(seconds, trials[i].seconds);
    }
  std::ranges::sort(trials, {}, &Trial::seconds);
  if (trials.size() > 1 && shares.goes_on())
    store_choice(method_question(problem), device, name_of(trials[0].method), trials[0].seconds);
  return trials;
}

}  // namespace ricci::fem
