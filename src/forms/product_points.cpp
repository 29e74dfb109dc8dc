#include <fmt/ranges.h>

#include "forms/points.hpp"

namespace ricci::forms {
namespace {

using fem::LagrangeElement;

/// The slowest first, so reference axis k is the k-th from the end.
Axes axes_named(std::string_view letters, const std::vector<std::int64_t>& extents) {
  Axes axes;
  for (std::size_t place = letters.size() - extents.size(); const std::int64_t extent : extents)
    axes.push_back({{letters[place++]}, extent});
  return axes;
}

/// An array [rows, extents], of which `at` spells an entry.
struct Box {
  std::vector<std::int64_t> extents;
  std::function<std::string(const Axes&)> at;
};

/// The sum that applies a matrix, or its transpose, along one axis.
Box along(Writer& out, const Box& box, std::size_t axis, const Matrix& matrix, bool transposes) {
  const std::string table = out.table("B", matrix.view());
  Box result{box.extents, [=](const Axes& axes) {
               Axes summed = axes;
               summed[axis].index = "l";
               const std::string& kept = axes[axis].index;
               return fmt::format("sum(l, {} * {})",
                                  entry(table, transposes ? Words{"l", kept} : Words{kept, "l"}),
                                  box.at(summed));
             }};
  result.extents[axis] = transposes ? matrix.columns : matrix.rows;
  return result;
}

Box operator+(const Box& a, const Box& b) {
  if (!a.at) return b;
  return {a.extents, [=](const Axes& axes) { return a.at(axes) + " + " + b.at(axes); }};
}

Box whole(const std::string& name, const Axes& rows, std::vector<std::int64_t> extents) {
  return {std::move(extents), [=](const Axes& axes) { return entry(name, rows + axes); }};
}

std::string name_for(Writer& out, std::string_view stem, const Axes& rows, const Box& box) {
  const Axes axes = axes_named("kji", box.extents);
  return out.define(stem, rows + axes, box.at(axes));
}

Box stored(Writer& out, std::string_view stem, const Axes& rows, const Box& box) {
  return whole(name_for(out, stem, rows, box), rows, box.extents);
}

class ProductPoints final : public Points {
 public:
  ProductPoints(const fem::QuadratureRule& rule, bool is_on_facet)
      : lines_(rule.points.columns, rule.line_points), weights_(rule.weights), is_on_facet_(is_on_facet) {
    if (is_on_facet) lines_.front() = {0.0};
    for (const std::vector<double>& line : lines_) extents_.push_back(std::ssize(line));
  }

  Axes axes() const override { return axes_named("kji", extents_); }

  std::vector<Samples> evaluate(Writer& out, const Sampling& sampling, const Axes& rows,
                                const std::string& dofs) const override {
    const LagrangeElement& element = sampling.element;
    const bool collocates = can_collocate(element);
    std::vector<Samples> samples;
    for (const Derivative derivative : sampling.derivatives) {
      Box box = whole(dofs, rows, std::vector<std::int64_t>(lines_.size(), element.degree() + 1));
      for (std::size_t axis = 0; axis < lines_.size(); ++axis) {
        if (axis > 0) box = stored(out, "g", rows, box);
        box = along(out, box, axis, factor(element, axis, collocates ? 0 : derivative), false);
      }
      if (collocates && derivative > 0)
        box = along(out, stored(out, "g", rows, box), axis_of(derivative), slopes_at_points(), false);
      samples.push_back({name_for(out, "g", rows, box)});
    }
    return samples;
  }

  std::string integrate(Writer& out, const Testing& testing, const Axes& rows,
                        const std::string& factors) const override {
    const Axes terms = axis_unless_single("a", std::ssize(testing.terms));
    const std::string weighted =
        out.define("f", rows + terms + axes(),
                   out.table("W", {1, 0, weights_}, axes()) + " * " + entry(factors, rows + terms + axes()));
    std::vector<std::pair<Term, Box>> parts;
    for (const Term& term : testing.terms) {
      const Axes leading = terms.empty() ? rows : rows + Axes{{std::to_string(parts.size())}};
      parts.emplace_back(term, whole(weighted, leading, extents_));
    }
    if (can_collocate(testing.element) && !testing.terms.front().second) {
      Box total;
      for (const auto& [term, box] : parts)
        total = total + (term.derivative == 0
                             ? box
                             : along(out, box, axis_of(term.derivative), slopes_at_points(), true));
      parts = {{Term{}, stored(out, "r", rows, total)}};
    }
    return name_for(out, "r", rows, collect(out, testing, rows, parts, 0));
  }

 private:
  std::size_t axis_of(Derivative derivative) const { return lines_.size() - derivative; }

  Matrix factor(const LagrangeElement& element, std::size_t axis, Derivative derivative) const {
    return axis_of(derivative) == axis ? element.line_slopes(lines_[axis])
                                       : element.line_values(lines_[axis]);
  }

  Matrix factor(const Testing& testing, std::size_t axis, const Term& term) const {
    Matrix matrix = factor(testing.element, axis, term.derivative);
    if (term.second) matrix = entrywise_product(matrix, factor(testing.element, axis, *term.second));
    if (!term.crosses || axis > 0) return matrix;
    // The sides share whole layers.
    const std::vector<int>& order = testing.element.product_order();
    for (int layer = 0; layer < matrix.columns; ++layer)
      matrix(0, layer) *= testing.is_shared[order[layer * order.size() / matrix.columns]];
    return matrix;
  }

  /// Whether the values at the points give the slopes there, at less cost. More points would lose accuracy.
  bool can_collocate(const LagrangeElement& element) const {
    const std::int64_t points = extents_.back(), nodes = element.degree() + 1;
    return !is_on_facet_ && points >= nodes &&
           points <= std::min<std::int64_t>(nodes + 2, fem::max_lagrange_degree + 1);
  }

  Matrix slopes_at_points() const {
    const std::vector<double>& line = lines_.back();
    Matrix grid{0, 2};
    for (const double y : line)
      for (const double x : line) grid = stacked({grid, {1, 2, {x, y}}});
    return LagrangeElement(fem::CellShape::Quadrilateral, static_cast<int>(line.size()) - 1, grid)
        .line_slopes(line);
  }

  /// Applies the transposed factors from `axis` on. Terms with the same factor there are added before it.
  Box collect(Writer& out, const Testing& testing, const Axes& rows,
              const std::vector<std::pair<Term, Box>>& parts, std::size_t axis) const {
    Box total;
    std::map<std::vector<double>, std::vector<std::pair<Term, Box>>> groups;
    for (const auto& part : parts) {
      if (axis == lines_.size())
        total = total + part.second;
      else
        groups[factor(testing, axis, part.first).entries].push_back(part);
    }
    for (const auto& [entries, group] : groups)
      total = total + along(out, stored(out, "r", rows, collect(out, testing, rows, group, axis + 1)), axis,
                            factor(testing, axis, group.front().first), true);
    return total;
  }

  std::vector<std::vector<double>> lines_;
  std::vector<std::int64_t> extents_;
  std::vector<double> weights_;
  bool is_on_facet_;
};

}  // namespace

Axes node_axes(const LagrangeElement& element, bool is_factorised) {
  if (!is_factorised) return {{"i", element.size()}};
  return axes_named("kji", std::vector<std::int64_t>(element.dimension(), element.degree() + 1));
}

std::unique_ptr<Points> product_points(const fem::QuadratureRule& rule, bool is_on_facet) {
  return std::make_unique<ProductPoints>(rule, is_on_facet);
}

}  // namespace ricci::forms
