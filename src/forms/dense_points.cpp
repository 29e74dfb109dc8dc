#include <fmt/ranges.h>

#include <cmath>

#include "forms/points.hpp"

namespace ricci::forms {
namespace {

using fem::LagrangeElement;
using fem::QuadratureRule;

std::vector<Matrix> tables_of(const Sampling& sampling, const Matrix& points) {
  const std::vector<Matrix> all = tabulated(sampling.element, points);
  std::vector<Matrix> tables;
  for (const Derivative derivative : sampling.derivatives) tables.push_back(all[derivative]);
  return tables;
}

std::vector<Matrix> tables_of(const Testing& testing, const Matrix& points) {
  const std::vector<Matrix> all = tabulated(testing.element, points);
  std::vector<Matrix> tables;
  for (const Term& term : testing.terms) {
    Matrix& table = tables.emplace_back(all[term.derivative]);
    if (term.second) table = entrywise_product(table, all[*term.second]);
    if (term.crosses) table = transposed(scaled(transposed(table), testing.is_shared));
  }
  return tables;
}

/// Defines result[rows, kept] = sum(summed, table[table_axes] * operand[rows, operand_axes]).
std::string contract(Writer& out, std::string_view stem, const Axes& kept, const Axes& summed,
                     const std::string& table, const std::string& operand) {
  return out.define(stem, kept,
                    fmt::format("sum({}, {} * {})", fmt::join(indices_of(summed), ", "), table, operand));
}

std::vector<Samples> each_of(const std::string& name, std::size_t count) {
  std::vector<Samples> samples;
  for (std::size_t a = 0; a < count; ++a)
    samples.push_back({name, count > 1 ? Words{std::to_string(a)} : Words{}});
  return samples;
}

/// From [rows, nodes] to [rows, tables, points].
std::string spread(Writer& out, const std::vector<Matrix>& tables, const Axes& rows,
                   const std::string& dofs) {
  const Axes points = axis_unless_single("a", std::ssize(tables)) + Axes{{"q", tables[0].rows}};
  const Axes nodes{{"i", tables[0].columns}};
  return contract(out, "g", rows + points, nodes, out.table("B", cleaned(stacked(tables)), points + nodes),
                  entry(dofs, rows + nodes));
}

/// The transpose of spread().
std::string collect(Writer& out, const std::vector<Matrix>& tables, const Axes& rows,
                    const std::string& factors) {
  const Axes points = axis_unless_single("a", std::ssize(tables)) + Axes{{"q", tables[0].rows}};
  const Axes nodes{{"i", tables[0].columns}};
  return contract(out, "r", rows + nodes, points, out.table("B", cleaned(stacked(tables)), points + nodes),
                  entry(factors, rows + points));
}

class DensePoints final : public Points {
 public:
  explicit DensePoints(QuadratureRule rule) : rule_(std::move(rule)) {}

  Axes axes() const override { return {{"q", rule_.size()}}; }

  std::vector<Samples> evaluate(Writer& out, const Sampling& sampling, const Axes& rows,
                                const std::string& dofs) const override {
    const std::size_t count = sampling.derivatives.size();
    const auto lower = sampling.derivatives.front() > 0 ? element_of_slopes(sampling.element) : std::nullopt;
    if (!lower) return each_of(spread(out, tables_of(sampling, rule_.points), rows, dofs), count);
    const std::string slopes = spread(out, tables_of(sampling, lower->nodes()), rows, dofs);
    return each_of(spread(out, {lower->values(rule_.points)}, rows + slope_axis(count), slopes), count);
  }

  std::string integrate(Writer& out, const Testing& testing, const Axes& rows,
                        const std::string& factors) const override {
    const auto is_slope = [](const Term& term) { return term.derivative > 0 && !term.second; };
    const auto lower =
        std::ranges::all_of(testing.terms, is_slope) ? element_of_slopes(testing.element) : std::nullopt;
    if (lower) {
      const std::string slopes = collect(out, {scaled(lower->values(rule_.points), rule_.weights)},
                                         rows + slope_axis(testing.terms.size()), factors);
      return collect(out, tables_of(testing, lower->nodes()), rows, slopes);
    }
    std::vector<Matrix> tables = tables_of(testing, rule_.points);
    for (Matrix& table : tables) table = scaled(table, rule_.weights);
    return collect(out, tables, rows, factors);
  }

 private:
  static Axes slope_axis(std::size_t count) {
    return axis_unless_single("a", static_cast<std::int64_t>(count));
  }

  /// The element that holds a simplex's slopes, if the way through its nodes is clearly the shorter.
  std::optional<LagrangeElement> element_of_slopes(const LagrangeElement& element) const {
    if (element.is_product() || element.degree() < 2) return std::nullopt;
    const double n = element.size(), q = rule_.size(),
                 m = n * element.degree() / (element.degree() + element.dimension());
    if (m * (n + q) > 0.85 * n * q) return std::nullopt;
    return LagrangeElement(element.shape(), element.degree() - 1);
  }

  QuadratureRule rule_;
};

/// Each is a combination of the rule's points, by a row of `sampling` and one of `testing`. Without
/// `sampling`, the samples are the dofs themselves.
class MadeUpPoints final : public Points {
 public:
  MadeUpPoints(Matrix points, std::optional<Matrix> sampling, Matrix testing)
      : points_(std::move(points)), sampling_(std::move(sampling)), testing_(std::move(testing)) {}

  Axes axes() const override { return {{"q", testing_.rows}}; }

  std::vector<Samples> evaluate(Writer& out, const Sampling& sampling, const Axes& rows,
                                const std::string& dofs) const override {
    if (!sampling_) return {{dofs}};
    return each_of(spread(out, combined(*sampling_, tables_of(sampling, points_)), rows, dofs),
                   sampling.derivatives.size());
  }

  std::string integrate(Writer& out, const Testing& testing, const Axes& rows,
                        const std::string& factors) const override {
    return collect(out, combined(testing_, tables_of(testing, points_)), rows, factors);
  }

 private:
  static std::vector<Matrix> combined(const Matrix& combinations, std::vector<Matrix> tables) {
    for (Matrix& table : tables) table = product(combinations, table);
    return tables;
  }

  Matrix points_;
  std::optional<Matrix> sampling_;
  Matrix testing_;
};

Matrix with_scaled_columns(const Matrix& matrix, std::span<const double> factors) {
  return transposed(scaled(transposed(matrix), factors));
}

/// An orthonormal basis of the tables' columns, each point times its factor.
Matrix span_of(std::vector<Matrix> tables, std::span<const double> factors) {
  for (Matrix& table : tables) table = transposed(scaled(table, factors));
  return orthonormal_rows(stacked(tables));
}

}  // namespace

std::unique_ptr<Points> dense_points(const QuadratureRule& rule) {
  return std::make_unique<DensePoints>(rule);
}

std::unique_ptr<Points> single_point(const QuadratureRule& rule) {
  return std::make_unique<MadeUpPoints>(rule.points, std::nullopt, Matrix{1, rule.size(), rule.weights});
}

// With W = R S, the sums are (R T)' (S B). A projection onto the span of either factor leaves them as they
// are.
std::unique_ptr<Points> fewest_points(const QuadratureRule& rule, const std::vector<Sampling>& samplings,
                                      const Testing& testing) {
  std::vector<double> roots, signed_roots;
  for (const double weight : rule.weights)
    signed_roots.push_back(std::copysign(roots.emplace_back(std::sqrt(std::abs(weight))), weight));
  std::vector<Matrix> sampled;
  for (const Sampling& sampling : samplings)
    for (Matrix& table : tables_of(sampling, rule.points)) sampled.push_back(std::move(table));
  const Matrix of_samples = span_of(sampled, roots),
               of_tests = span_of(tables_of(testing, rule.points), signed_roots);
  const Matrix& basis = of_tests.rows < of_samples.rows ? of_tests : of_samples;

  const int dofs = sampled[0].columns,
            tested = testing.element.size() * static_cast<int>(testing.terms.size());
  if (sampled.size() == 1 && dofs * tested <= basis.rows * (dofs + tested))
    return std::make_unique<MadeUpPoints>(rule.points, std::nullopt,
                                          transposed(scaled(sampled[0], rule.weights)));
  if (basis.rows == 0) return dense_points(rule);
  return std::make_unique<MadeUpPoints>(rule.points, with_scaled_columns(basis, roots),
                                        with_scaled_columns(basis, signed_roots));
}

}  // namespace ricci::forms
