// The sizes and costs of a problem, and the choice of its method.
#include <fmt/format.h>

#include <set>

#include "shapes/collapse.hpp"
#include "shapes/names.hpp"
#include "shapes/shape_problem.hpp"
#include "shapes/shape_source.hpp"

namespace ricci::fem {
namespace {

using enum Operation;

constexpr std::array operation_names{"BwdTrans", "IProductWRTBase", "PhysDeriv", "IProductWRTDerivBase",
                                     "Mass",     "Helmholtz"};
constexpr std::array method_names{"factorised", "dense"};

int factor_count(Operation operation, int d) {
  return std::array{0, 1, d * d, d * d, 1, 1 + d * (d + 1) / 2}[static_cast<int>(operation)];
}

bool uses_reference_matrices(const ShapeProblem& problem) {
  return !problem.is_deformed && (problem.operation == Mass || problem.operation == Helmholtz);
}

/// The flops of each step. An entry of a table takes two, or one if the table has even-odd symmetry.
struct Steps {
  double points = 1, transform = 0, gradient = 0;
};

Steps factorised_steps(const ShapeProblem& problem) {
  const ModalBasis& basis = problem.basis;
  const double n = basis.modes;
  Steps steps;
  double gradient_per_point = 0;
  for (int axis = basis.dimension() - 1; axis >= 0; --axis) {
    const AxisRule rule = rule_for(problem, axis);
    const double count = rule == AxisRule::Own ? basis.rules[axis].size() : n;
    const int narrowed = collapse_count(basis.shape, axis);
    std::set<ModeIndex> terms;
    for (ModeIndex mode : basis.indices) {
      std::fill(mode.begin() + axis + 1, mode.end(), 0);
      terms.insert(mode);
    }
    const double per_term = rule == AxisRule::Legendre ? 3 : narrowed > 0 ? 2 * count : count;
    steps.transform += static_cast<double>(terms.size()) * per_term * steps.points;
    gradient_per_point += rule == AxisRule::Legendre ? 2 : narrowed > 0 ? 2 * count : count;
    if (!problem.is_deformed) gradient_per_point += 3 * narrowed;
    steps.points *= count;
  }
  steps.gradient = gradient_per_point * steps.points;
  return steps;
}

double dense_entries(const ShapeProblem& problem) {
  const double modes = problem.basis.size(), points = problem.basis.point_count(),
               d = problem.basis.dimension();
  if (uses_reference_matrices(problem))
    return factor_count(problem.operation, problem.basis.dimension()) * modes * modes;
  switch (problem.operation) {
    case PhysDeriv: return d * points * points;
    case IProductWRTDerivBase: return d * modes * points;
    case Helmholtz: return (d + 1) * modes * points;
    default: return modes * points;
  }
}

double flops_of(const ShapeProblem& problem, Method method) {
  const int d = problem.basis.dimension(), operation = static_cast<int>(problem.operation);
  const double product = d * (2 * d - 1),
               per_point = std::array{0.0, 1.0, product, product, 1.0, product + 2}[operation];
  const double passes = problem.operation == Mass || problem.operation == Helmholtz ? 2 : 1;
  if (method == Method::Dense)
    return uses_reference_matrices(problem)
               ? 2 * dense_entries(problem)
               : 2 * passes * dense_entries(problem) + per_point * problem.basis.point_count();
  const Steps steps = factorised_steps(problem);
  const bool has_gradient = factor_count(problem.operation, 2) > 1;
  return passes *
             ((problem.operation == PhysDeriv ? 0 : steps.transform) + (has_gradient ? steps.gradient : 0)) +
         per_point * steps.points;
}

/// Dense products run nearer the peak than factorised ones, most of all on tensor cores.
Method untuned_method(const ShapeProblem& problem, Device device) {
  const Cost dense = problem.cost(Method::Dense), factorised = problem.cost(Method::Factorised);
  if (device.is_host()) return dense.flops <= 2 * factorised.flops ? Method::Dense : Method::Factorised;
  // Triangular sums load their coefficients, so on a GPU they lose to larger matrices than plain ones do.
  const bool is_collapsed = collapse_count(problem.basis.shape, problem.basis.dimension() - 1) > 0;
  const bool fits_a_block =
      uses_reference_matrices(problem) ||
      (problem.basis.point_count() <= 256 && dense.flops <= (is_collapsed ? 32000 : 8000));
  const bool is_cheap = dense.flops <= (is_collapsed ? 8 : 4) * std::max(factorised.flops, 2 * dense.bytes);
  return fits_a_block && is_cheap ? Method::Dense : Method::Factorised;
}

}  // namespace

const char* name_of(Operation operation) { return operation_names.at(static_cast<int>(operation)); }
const char* name_of(Method method) { return method_names.at(static_cast<int>(method)); }
Operation operation_named(std::string_view name) {
  return named<Operation>(name, operation_names, "operator");
}
Method method_named(std::string_view name) { return named<Method>(name, method_names, "method"); }

FieldKind input_of(Operation operation) {
  if (operation == IProductWRTDerivBase) return FieldKind::Vectors;
  return operation == IProductWRTBase || operation == PhysDeriv ? FieldKind::Values : FieldKind::Coefficients;
}

FieldKind output_of(Operation operation) {
  return operation == BwdTrans    ? FieldKind::Values
         : operation == PhysDeriv ? FieldKind::Vectors
                                  : FieldKind::Coefficients;
}

Shape ShapeProblem::field_shape(FieldKind kind, std::int64_t cells) const {
  if (kind == FieldKind::Vectors) return {basis.dimension(), cells, basis.point_count()};
  return {cells, kind == FieldKind::Values ? basis.point_count() : basis.size()};
}

Shape ShapeProblem::factor_shape(std::int64_t cells) const {
  Shape shape{cells, factor_count(operation, basis.dimension())};
  if (is_deformed) shape.push_back(basis.point_count());
  return shape;
}

std::vector<Method> ShapeProblem::methods() const {
  if (dense_entries(*this) > 1 << 18) return {Method::Factorised};
  return {Method::Factorised, Method::Dense};
}

Cost ShapeProblem::cost(Method method) const {
  double words = 0;
  for (const Shape& shape :
       {factor_shape(1), field_shape(input_of(operation), 1), field_shape(output_of(operation), 1)})
    words += static_cast<double>(entries_in(shape));
  return {sizeof(double) * words, flops_of(*this, method)};
}

std::string method_question(const ShapeProblem& problem) {
  return fmt::format("method of {}/{}/{} modes={} points={}", name_of(problem.operation),
                     name_of(problem.basis.shape),
                     problem.is_deformed && problem.operation != BwdTrans ? "deformed" : "regular",
                     problem.basis.modes, problem.basis.rules[0].size());
}

Method ShapeProblem::method_for(Device device) const {
  const std::vector<Method> possible = methods();
  if (possible.size() == 1) return possible[0];
  const std::optional<std::string> stored = stored_choice(method_question(*this), device);
  for (const Method method : possible)
    if (stored == name_of(method)) return method;
  return untuned_method(*this, device);
}

}  // namespace ricci::fem
