#include <cmath>

#include "ricci/fem/expansion.hpp"
#include "shapes/tuning_shares.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

/// The first and last addresses of each row of a field.
std::vector<std::pair<const double*, const double*>> stretches_of(const View& field) {
  std::vector<std::pair<const double*, const double*>> stretches;
  for (std::int64_t x = 0; x < (field.rank() == 1 ? 1 : field.shape()[0]); ++x) {
    const View row = field.rank() == 1 ? field : field[x];
    const double *first = row.data<double>(), *last = first + (row.size() - 1) * row.strides()[0];
    stretches.emplace_back(std::min(first, last), std::max(first, last));
  }
  return stretches;
}

/// Each kernel sees only its own group, and so not that it writes another's input.
void require_apart(const View& in, const View& out) {
  if (in.data() == out.data() && in.shape() == out.shape() && in.strides() == out.strides()) return;
  for (const auto& [first_in, last_in] : stretches_of(in))
    for (const auto& [first_out, last_out] : stretches_of(out))
      if (!std::less{}(last_in, first_out) && !std::less{}(last_out, first_in))
        fail("the output must be the very same array as the input, or lie apart from it");
}

double checked_lambda(Operation operation, double lambda) {
  if (!std::isfinite(lambda)) fail("lambda must be finite, not {}", lambda);
  if (lambda != 0 && operation != Operation::Helmholtz)
    fail("only Helmholtz has a lambda, and not {}", name_of(operation));
  return lambda;
}

}  // namespace

ShapeOperator::ShapeOperator(const Expansion& expansion, Operation operation, Device device,
                             const ShapeOptions& options)
    : expansion_(expansion),
      operation_(operation),
      device_(device),
      lambda_(checked_lambda(operation, options.lambda)) {
  for (int group = 0; group < std::ssize(expansion.groups()); ++group) {
    const auto [problem, factors] = expansion.factors(operation, group, options.coefficients);
    parts_.push_back({ShapeKernel(problem, options.method ? *options.method : problem.method_for(device)),
                      factors.to(device)});
  }
}

std::vector<Method> ShapeOperator::methods() const {
  std::vector<Method> all;
  for (const Part& part : parts_) all.push_back(part.kernel.method());
  return all;
}

ShapeOperator ShapeOperator::with_lambda(double lambda) const {
  ShapeOperator copy = *this;
  copy.lambda_ = checked_lambda(operation_, lambda);
  return copy;
}

Array ShapeOperator::operator()(const View& in) const {
  Array out(device_, Type::F64, expansion_.shape_of(output_of(operation_)));
  (*this)(in, out);
  return out;
}

void ShapeOperator::operator()(const View& in, const View& out) const { (*this)(in, out, device_.stream()); }

void ShapeOperator::operator()(const View& in, const View& out, const Stream& stream) const {
  for (int group = 0; const auto& [kernel, factors] : parts_) {
    const ShapeKernel::Operands operands{factors, expansion_.part(in, input_of(operation_), group),
                                         expansion_.part(out, output_of(operation_), group), lambda_};
    if (group++ == 0 && parts_.size() > 1 && in.size() > 0) require_apart(in, out);
    kernel(operands, stream);
  }
}

TaskGraph ShapeOperator::graph(const View& in, const View& out) const {
  TaskGraph tasks;
  (*this)(in, out, tasks.stream(device_));
  return tasks;
}

std::vector<std::vector<ShapeKernel::Trial>> ShapeOperator::tune(const TuneOptions& options) {
  TuningShares shares(options, parts_.size());
  std::vector<std::vector<ShapeKernel::Trial>> trials;
  for (Part& part : parts_) {
    if (!shares.goes_on()) break;
    trials.push_back(ShapeKernel::tune(part.kernel.problem(), device_, shares.share(trials.size())));
    part.kernel = ShapeKernel(part.kernel.problem(), trials.back()[0].method);
  }
  return trials;
}

}  // namespace ricci::fem
