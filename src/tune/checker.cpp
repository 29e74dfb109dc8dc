#include "tune/checker.hpp"

#include <cfloat>
#include <cmath>

#include "graph/rewrite.hpp"
#include "runtime/binding.hpp"
#include "support/fail.hpp"

namespace ricci::tune {
namespace {

/// Large results stay on their device. An entry's error is relative to its own size plus the mean size, so
/// that neither cancellation nor a few huge entries mislead.
constexpr std::string_view difference_text = R"(
kernel difference<T>(in found: T[N], in expected: T[N], out worst: f64, out unequal: f64) {
  fn magnitude(x) = where(abs(x * f64(1)) < 1e300, abs(x * f64(1)), 0)
  fn agree(a, b) = a == b or (a != a and b != b)
  mean = sum(i, magnitude(expected[i]) / N)
  fn error(a, b) = abs(a * f64(1) - b) / (magnitude(b) + mean)
  worst = maximum(i, where(agree(found[i], expected[i]), 0, error(found[i], expected[i])))
  unequal = sum(i, where(agree(found[i], expected[i]), 0.0, 1.0))
})";

/// Half the digits: schedules may sum in other orders, and made-up data may be ill-conditioned.
double tolerance_for(const graph::Program& program) {
  bool is_single = false;
  for (const graph::Tensor tensor : topological_order(program.roots()))
    graph::walk(expressions_of(tensor), [&](graph::Expr expr) { is_single |= expr->type == Type::F32; });
  return std::sqrt(is_single ? FLT_EPSILON : DBL_EPSILON);
}

std::vector<Array> copies_on(Device device, std::vector<Array> arrays) {
  for (Array& array : arrays) array = Array(device, array);
  return arrays;
}

}  // namespace

Checker::Checker(const Subject& subject, const runtime::Request& request, const graph::Program& program,
                 const Problem& full, const runtime::KernelSource& untuned)
    : difference_(subject.compile(std::string(difference_text)).with_recipe("")),
      tolerance_(tolerance_for(program)),
      full_(full),
      untuned_results_(copies_on(full.device(), full.results_of(*full.prepare(untuned)))) {
  ask_reference(subject, request, program);
  if (!small_) return;
  constexpr double hopeless = 0.01, margin = 8;
  const double error = error_on_small(untuned);
  if (!(error <= hopeless))
    fail(
        "even untuned, the results differ from those of reference by {:.1e}, so no candidate can be checked: "
        "give data on which the kernel is well-conditioned",
        error);
  tolerance_ = std::max(tolerance_, margin * error);
}

void Checker::ask_reference(const Subject& subject, const runtime::Request& request,
                            const graph::Program& program) try {
  const std::optional<Sizes> sizes = sizes_to_check(*request.signature, program, full_.sizes());
  if (!sizes) fail("it would take too long at these compile-time sizes");
  const Problem problem(request, program, *sizes, Device("reference"));
  reference_results_ =
      copies_on(full_.device(), problem.results_of(*problem.prepare(*subject.kernel.binding().source())));
  small_.emplace(request, program, *sizes, full_.device());
} catch (const Error& error) {
  unchecked_ = error.what();
}

double Checker::error_of(const std::vector<Array>& found, const std::vector<Array>& expected) const {
  double worst = 0;
  for (std::size_t array = 0; array < found.size(); ++array) {
    const Results results = difference_({{"found", found[array]}, {"expected", expected[array]}});
    const double error =
        results[is_float(part_type(found[array].type())) ? "worst" : "unequal"].to_vector<double>()[0];
    worst = std::isnan(error) ? error : std::max(worst, error);
  }
  return worst;
}

double Checker::error_on_small(const runtime::KernelSource& source) const {
  return error_of(small_->results_of(*small_->prepare(source)), reference_results_);
}

std::string Checker::fault_of(const runtime::KernelSource& candidate, runtime::PreparedCall& call) const {
  if (const double error = small_ ? error_on_small(candidate) : 0; !(error <= tolerance_))
    return fmt::format("it differs from reference by {:.1e}", error);
  if (const double error = error_of(full_.results_of(call), untuned_results_); !(error <= tolerance_))
    return fmt::format("it differs from the untuned code by {:.1e}", error);
  return {};
}

}  // namespace ricci::tune
