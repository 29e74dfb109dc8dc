#include "shapes/shape_source.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "shapes/collapse.hpp"

namespace ricci::fem {
namespace {

using enum Operation;

/// The tables of one axis of a factorised transform.
struct Axis {
  Basis rule;
  Matrix values;
};

Axis legendre_axis(int n) {
  const Matrix zero{n, n, std::vector<double>(static_cast<std::size_t>(n) * n)};
  Axis axis{{.derivative = zero}, zero};
  axis.values(0, 0) = axis.values(1, 0) = axis.values(1, 1) = 0.5;
  axis.values(0, 1) = -0.5;
  for (int p = 2; p < n; ++p) axis.values(p, p) = -(axis.values(p, p - 2) = (p - 1) / (4.0 * p - 2));
  for (int l = 0; l < n; ++l) {
    axis.rule.weights.push_back(2 / (2.0 * l + 1));
    for (int m = l + 1; m < n; m += 2) axis.rule.derivative(l, m) = 2 * l + 1;
  }
  return axis;
}

Axis axis_of(const ShapeProblem& problem, int axis) {
  const ModalBasis& basis = problem.basis;
  const AxisRule kind = rule_for(problem, axis);
  if (kind == AxisRule::Legendre) return legendre_axis(basis.modes);
  const Basis rule = kind == AxisRule::Own ? basis.rules[axis] : Basis::gauss(basis.modes);
  return {rule, axis_table(basis.shape, basis.modes, axis, rule.points)};
}

/// Entry (m, n) is the integral of row m of `a` times row n of `b`, and the transpose's too if they differ.
/// What is only rounding becomes 0, which the compiler skips.
Matrix symmetric_products(const Matrix& a, const Matrix& b, std::span<const double> weights) {
  Matrix products{a.rows, a.rows, std::vector<double>(static_cast<std::size_t>(a.rows) * a.rows)};
  for (int m = 0; m < a.rows; ++m)
    for (int n = 0; n <= m; ++n) {
      double sum = 0, magnitude = 0;
      for (int i = 0; i < a.columns; ++i) {
        const double one = a(m, i) * b(n, i), other = &a == &b ? 0 : b(m, i) * a(n, i);
        sum += weights[i] * (one + other);
        magnitude += weights[i] * (std::abs(one) + std::abs(other));
      }
      const bool is_rounding = std::abs(sum) < 16 * std::numeric_limits<double>::epsilon() * magnitude;
      products(m, n) = products(n, m) = is_rounding ? 0 : sum;
    }
  return products;
}

/// The transforms that the operators take, as expressions. Each adds the tables that it names.
class Transforms {
 public:
  Transforms(const ShapeProblem& problem, ShapeSource& source)
      : problem_(problem), basis_(problem.basis), source_(source) {}
  virtual ~Transforms() = default;

  virtual std::string backward() = 0;
  virtual std::string forward() = 0;
  virtual std::string gradient() = 0;
  virtual std::string forward_gradient() = 0;
  virtual std::string evaluate() = 0;
  virtual std::string integrate() = 0;

 protected:
  std::string table(const std::string& name, const Shape& shape, std::vector<double> entries) {
    source_.tables[name] = {shape, std::move(entries)};
    return name;
  }
  std::string table(const std::string& name, const Matrix& matrix) {
    return table(name, {matrix.rows, matrix.columns}, matrix.entries);
  }
  /// The table for a transposed transform.
  std::string weighted(const std::string& name, std::span<const double> weights) {
    if (problem_.is_deformed) return name;
    auto [shape, entries] = source_.tables.at(name);
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i] *= weights[i % weights.size()];
    return table(name + "w", shape, entries);
  }

  const ShapeProblem& problem_;
  const ModalBasis& basis_;
  ShapeSource& source_;
};

class Dense final : public Transforms {
 public:
  using Transforms::Transforms;

  std::string backward() override { return fmt::format("dense({}, ...)", table("B", values_)); }
  std::string forward() override { return fmt::format("dense_transposed({}, ...)", weighted_values()); }
  std::string gradient() override {
    const int count = basis_.point_count();
    Matrix identity{count, count, std::vector<double>(static_cast<std::size_t>(count) * count)};
    for (int i = 0; i < count; ++i) identity(i, i) = 1;
    return fmt::format("dense_gradient({}, ...)", stacked("G", slopes_of(identity)));
  }
  std::string forward_gradient() override {
    return fmt::format("dense_gradient_transposed({}, ...)", weighted_slopes());
  }
  std::string evaluate() override {
    return fmt::format("dense_evaluate({}, {}, ...)", table("B", values_), stacked("G", slopes_of(values_)));
  }
  std::string integrate() override {
    return fmt::format("dense_integrate({}, {}, ...)", weighted_values(), weighted_slopes());
  }

  /// In the order of a regular cell's factors.
  std::string reference_matrices() {
    std::vector<Matrix> matrices{symmetric_products(values_, values_, basis_.weights)};
    if (problem_.operation == Helmholtz) {
      const std::vector<Matrix> slopes = slopes_of(values_);
      for (const Matrix& slope : slopes) matrices.push_back(symmetric_products(slope, slope, basis_.weights));
      for (int a = 0; a < basis_.dimension(); ++a)
        for (int b = a + 1; b < basis_.dimension(); ++b)
          matrices.push_back(symmetric_products(slopes[a], slopes[b], basis_.weights));
    }
    return stacked("K", matrices);
  }

 private:
  std::string weighted_values() { return weighted(table("B", values_), basis_.weights); }
  std::string weighted_slopes() { return weighted(stacked("G", slopes_of(values_)), basis_.weights); }

  std::vector<Matrix> slopes_of(const Matrix& f) const {
    const auto coordinates = problem_.is_deformed ? CellCoordinates::Collapsed : CellCoordinates::Cartesian;
    std::vector<Matrix> slopes;
    for (int axis = 0; axis < basis_.dimension(); ++axis)
      slopes.push_back(basis_.derivative(f, axis, coordinates));
    return slopes;
  }

  std::string stacked(const std::string& name, const std::vector<Matrix>& matrices) {
    std::vector<double> entries;
    for (const Matrix& matrix : matrices)
      entries.insert(entries.end(), matrix.entries.begin(), matrix.entries.end());
    return table(name, {std::ssize(matrices), matrices[0].rows, matrices[0].columns}, std::move(entries));
  }

  Matrix values_ = basis_.values();
};

class Factorised final : public Transforms {
 public:
  Factorised(const ShapeProblem& problem, ShapeSource& source) : Transforms(problem, source) {
    for (int axis = 0; axis < basis_.dimension(); ++axis) axes_.push_back(axis_of(problem, axis));
  }

  std::string backward() override {
    return call(name_of(basis_.shape), [&](int a) { return values(a); });
  }
  std::string forward() override {
    return call(name_of(basis_.shape) + transposed,
                [&](int a) { return weighted(values(a), axes_[a].rule.weights); });
  }
  std::string gradient() override {
    const std::string plain = call(gradient_name(), [&](int a) { return derivative(a); });
    return has_chain() ? fmt::format("composed({}, {}, ...)", chain(""), plain) : plain;
  }
  std::string forward_gradient() override {
    return fmt::format("composed({}, {}, ...)", forward(), gradient_transposed());
  }
  std::string evaluate() override {
    return fmt::format("collocated_evaluate({}, {}, ...)", backward(), gradient());
  }
  std::string integrate() override {
    return fmt::format("collocated_integrate({}, {}, ...)", forward(), gradient_transposed());
  }

 private:
  inline static const std::string transposed = "_transposed";

  std::string call(const std::string& function, const std::function<std::string(int)>& table_of_axis) const {
    std::string text = function + "(";
    for (int axis = 0; axis < basis_.dimension(); ++axis) text += table_of_axis(axis) + ", ";
    return text + "...)";
  }

  /// Axes that are alike share their tables.
  int first_like(int axis) const {
    int first = 0;
    while (axes_[first].values.entries != axes_[axis].values.entries) ++first;
    return first;
  }

  std::string values(int axis) { return table(fmt::format("A{}", first_like(axis)), axes_[axis].values); }
  std::string derivative(int axis) {
    return table(fmt::format("D{}", first_like(axis)), axes_[axis].rule.derivative);
  }
  /// Leaves the weights to forward().
  std::string weak_derivative(int axis) {
    if (problem_.is_deformed) return derivative(axis);
    auto [points, weights, D] = axes_[axis].rule;
    for (int l = 0; l < D.rows; ++l)
      for (int i = 0; i < D.columns; ++i) D(l, i) *= weights[l] / weights[i];
    return table(fmt::format("D{}w", first_like(axis)), D);
  }

  std::string gradient_name() const { return fmt::format("gradient{}", basis_.dimension()); }
  std::string gradient_transposed() {
    const std::string plain = call(gradient_name() + transposed, [&](int a) { return weak_derivative(a); });
    return has_chain() ? fmt::format("composed({}, {}, ...)", plain, chain(transposed)) : plain;
  }

  bool has_chain() const {
    return !problem_.is_deformed && collapse_count(basis_.shape, basis_.dimension() - 1) > 0;
  }
  std::string chain(const std::string& suffix) {
    std::string narrow, rising;
    for (int axis = 0; axis < basis_.dimension(); ++axis) {
      std::vector<double> s, h;
      for (const double z : axes_[axis].rule.points) {
        s.push_back((1 + z) / 2);
        h.push_back(2 / (1 - z));
      }
      if (collapses(basis_.shape, basis_.dimension() - 1, axis))
        narrow += table(fmt::format("s{}", axis), {std::ssize(s)}, s) + ", ";
      if (collapse_count(basis_.shape, axis) > 0)
        rising += table(fmt::format("h{}", axis), {std::ssize(h)}, h) + ", ";
    }
    return fmt::format("{}_chain{}({}{}...)", name_of(basis_.shape), suffix, narrow, rising);
  }

  std::vector<Axis> axes_;
};

/// A call of the operator on cell e.
std::string formula(const ShapeProblem& problem, Transforms& t) {
  switch (problem.operation) {
    case BwdTrans: return fmt::format("bwd_trans({}, u[e])", t.backward());
    case IProductWRTBase: return fmt::format("iproduct_wrt_base({}, g[e], u[e])", t.forward());
    case PhysDeriv: return fmt::format("phys_deriv({}, g[e], u[e])", t.gradient());
    case IProductWRTDerivBase:
      return fmt::format("iproduct_wrt_deriv_base({}, g[e], u[:,e])", t.forward_gradient());
    case Mass: return fmt::format("mass({}, {}, g[e], u[e])", t.backward(), t.forward());
    default:
      return fmt::format("helmholtz({}, {}, {}, lambda, g[e], u[e])", problem.basis.dimension(), t.evaluate(),
                         t.integrate());
  }
}

std::string formula(const ShapeProblem& problem, Method method, ShapeSource& source) {
  if (method == Method::Factorised) {
    Factorised transforms(problem, source);
    return formula(problem, transforms);
  }
  Dense transforms(problem, source);
  if (problem.is_deformed || (problem.operation != Mass && problem.operation != Helmholtz))
    return formula(problem, transforms);
  return fmt::format("reference_matrices({}, {}, g[e], u[e])", transforms.reference_matrices(),
                     problem.operation == Mass ? "1" : "lambda");
}

Shape axes_of(const ModalBasis& basis, FieldKind kind, Method method) {
  const bool is_modal = kind == FieldKind::Coefficients;
  if (method == Method::Dense || (is_modal && collapse_count(basis.shape, basis.dimension() - 1) > 0))
    return {is_modal ? basis.size() : basis.point_count()};
  Shape axes;
  for (int axis = basis.dimension() - 1; axis >= 0; --axis)
    axes.push_back(is_modal ? basis.modes : basis.rules[axis].size());
  return axes;
}

}  // namespace

AxisRule rule_for(const ShapeProblem& problem, int axis) {
  const CellShape shape = problem.basis.shape;
  const bool is_polynomial =
      !problem.is_deformed && (problem.operation == Mass || problem.operation == Helmholtz);
  if (!is_polynomial || collapse_count(shape, axis) > 0) return AxisRule::Own;
  const bool has_chain =
      problem.operation == Helmholtz && collapses(shape, problem.basis.dimension() - 1, axis);
  return has_chain ? AxisRule::Gauss : AxisRule::Legendre;
}

ShapeSource source_for(const ShapeProblem& problem, Method method) {
  const ModalBasis& basis = problem.basis;
  const FieldKind in = input_of(problem.operation), out = output_of(problem.operation);
  ShapeSource source{.point_axes = axes_of(basis, FieldKind::Values, method),
                     .in_axes = axes_of(basis, in, method),
                     .out_axes = axes_of(basis, out, method)};
  source.factor_axes = in == FieldKind::Vectors || out == FieldKind::Vectors
                           ? Shape{basis.dimension(), basis.dimension()}
                           : Shape{problem.factor_shape(0)[1]};

  const std::string value = formula(problem, method, source);
  // A table may have served only to make its weighted form.
  std::erase_if(source.tables,
                [&](const auto& table) { return value.find(table.first + ",") == std::string::npos; });

  std::string parameters;
  for (const auto& [name, table] : source.tables)
    parameters += fmt::format("const {}: f64[{}], ", name, fmt::join(table.shape, ","));
  if (problem.operation == Helmholtz) parameters += "in lambda: f64, ";
  if (problem.operation != BwdTrans)
    parameters +=
        fmt::format("in g: f64[E,{}{}], ", fmt::join(source.factor_axes, ","),
                    problem.is_deformed ? fmt::format(",{}", fmt::join(source.point_axes, ",")) : "");
  const auto array = [&](FieldKind kind, const Shape& axes) {
    return fmt::format("f64[{}E,{}]", kind == FieldKind::Vectors ? fmt::format("{},", basis.dimension()) : "",
                       fmt::join(axes, ","));
  };
  source.text = fmt::format(
      "import shapes\n\nkernel {}_{}({}in u: {}, out w: {}) {{\n  for e < E {{ w[{}e] = {} }}\n}}\n",
      name_of(problem.operation), name_of(basis.shape), parameters, array(in, source.in_axes),
      array(out, source.out_axes), out == FieldKind::Vectors ? ":," : "", value);
  return source;
}

}  // namespace ricci::fem
