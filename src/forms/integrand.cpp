#include "forms/integrand.hpp"

#include "forms/tables.hpp"
#include "ricci/symbolic.hpp"
#include "support/fail.hpp"

namespace ricci::forms {
namespace {

using fem::Tensor;

/// The element's polynomials at a point.
std::vector<double> weights_at(const fem::LagrangeElement& element, const fem::Point& point) {
  const int dimension = element.dimension();
  return cleaned(element.values({1, dimension, {point.begin(), point.begin() + dimension}})).entries;
}

/// What gives the slope of an affine function along an axis.
std::vector<double> weights_of_slope(const fem::LagrangeElement& element, int axis) {
  fem::Point end{};
  end[axis] = 1;
  std::vector<double> weights = weights_at(element, end);
  for (std::size_t node = 0; const double weight : weights_at(element, {})) weights[node++] -= weight;
  return weights;
}

void require_shape(const Tensor& factor, const Shape& shape, std::string_view name) {
  if (factor.shape() != shape)
    fail("an integrand's {} has the shape {}, but that of the test function's is {}", name,
         to_string(factor.shape()), to_string(shape));
}

bool is_zero(const Tensor& factor) {
  return std::ranges::all_of(factor.entries(), [](const Lazy& entry) { return number_in(entry) == 0.0; });
}

void require_fit(const Tensor& value, const Tensor& gradient, const std::optional<fem::Field>& test) {
  Shape shape = test && test->components > 1 ? Shape{test->components} : Shape{};
  if (!is_zero(value)) require_shape(value, shape, "value");
  if (is_zero(gradient)) return;
  if (!test) fail("the integrand of a functional has only a value");
  shape.push_back(test->space.element().dimension());
  require_shape(gradient, shape, "gradient");
}

void add_all(std::set<int>& set, const std::set<int>& others) { set.insert(others.begin(), others.end()); }

}  // namespace

Integrand::Integrand(const fem::LagrangeMesh& mesh, const fem::FormDescription& form,
                     const fem::Integral& integral) {
  const int dimension = mesh.dimension(), sides = integral.over == fem::Over::InteriorFacets ? 2 : 1;
  std::vector<Tensor> constants;
  for (int k = 0; k < form.constants; ++k) constants.emplace_back(add_symbol({.component = k}));

  std::array<fem::AtPoint, 2> points;
  std::array<Tensor, 2> inverses;
  Tensor measure = 1;
  for (int side = 0; side < sides; ++side) {
    fem::AtPoint& at = points[side];
    const auto map = function_at(Coordinates, mesh.element(), dimension, side, mesh.is_affine());
    at.x = map.value;
    at.jacobian = map.reference_gradient;
    at.vertices = vertices_of(mesh.element(), side);
    at.constants = constants;
    inverses[side] = inverse(at.jacobian);
    const auto function = [&](int number, const fem::Field& field) {
      auto made = function_at(number, field.space.element(), field.components, side, false);
      made.gradient = dot(made.reference_gradient, inverses[side]);
      return made;
    };
    if (form.unknown) at.u = function(Unknown, *form.unknown);
    for (int number = FirstCoefficient; const fem::Field& field : form.coefficients)
      at.coefficients.push_back(function(number++, field));

    const Tensor volume = det(at.jacobian), inward = transpose(cofactors(at.jacobian))[dimension - 1];
    const Tensor area = sqrt(dot(inward, inward));
    if (integral.over != fem::Over::Cells) at.normal = inward / where(volume < 0, area, -area);
    if (side == 0 && !integral.is_pulled_back)
      measure = integral.over == fem::Over::Cells ? abs(volume) : area;
    if (sides == 2) at.other = &points[1 - side];
  }

  const fem::TestFactors factors = integral.integrand(points[0]);
  for (int side = 0; side < 2; ++side) {
    const Tensor& value = side == 0 ? factors.value : factors.other_value;
    Tensor gradient = side == 0 ? factors.gradient : factors.other_gradient;
    if (is_zero(value) && is_zero(gradient)) continue;
    if (side == 1 && (sides == 1 || !form.test))
      fail("only a test function on interior facets has an other_value and an other_gradient");
    require_fit(value, gradient, form.test);
    if (!integral.is_pulled_back && !is_zero(gradient))
      gradient = dot(gradient, measure * transpose(inverses[side]));
    add_outputs(side, form.test ? form.test->components : 1, measure * value, gradient);
  }
}

Lazy Integrand::add_symbol(Symbol symbol) {
  const int number = static_cast<int>(symbols_.size());
  const bool varies = symbol.kind == Symbol::Kind::Varying;
  Node node{ricci::symbol(), number, {.reads = {number}, .varies = varies, .is_linear = varies}};
  if (symbol.field == Unknown) node.dependence.moves = {number};
  symbols_.push_back(std::move(symbol));
  numbers_.emplace(node.value.node().get(), nodes_.size());
  return nodes_.emplace_back(std::move(node)).value;
}

fem::FunctionAtPoint Integrand::function_at(int number, const fem::LagrangeElement& element, int components,
                                            int side, bool is_affine) {
  using enum Symbol::Kind;
  const bool is_flat = element.degree() == 0;
  is_affine |= element.degree() == 1 && !element.is_product();
  std::vector<Tensor> values, gradients;
  for (int c = 0; c < components; ++c) {
    values.emplace_back(is_flat ? add_symbol({Cellwise, number, side, c, 0, {1.0}})
                                : add_symbol({Varying, number, side, c}));
    std::vector<Tensor> slopes;
    for (int axis = 0; axis < element.dimension(); ++axis)
      slopes.emplace_back(
          is_flat     ? Lazy(0.0)
          : is_affine ? add_symbol({Cellwise, number, side, c, 1 + axis, weights_of_slope(element, axis)})
                      : add_symbol({Varying, number, side, c, 1 + axis}));
    gradients.push_back(Tensor::of(slopes));
  }
  if (components == 1) return {values[0], {}, gradients[0]};
  return {Tensor::of(values), {}, Tensor::of(gradients)};
}

Tensor Integrand::vertices_of(const fem::LagrangeElement& element, int side) {
  std::vector<Tensor> vertices;
  for (const fem::Point& vertex : fem::reference_cell(element.shape()).vertices) {
    const std::vector<double> weights = weights_at(element, vertex);
    std::vector<Tensor> place;
    for (int c = 0; c < element.dimension(); ++c)
      place.emplace_back(add_symbol({Symbol::Kind::Cellwise, Coordinates, side, c, 0, weights}));
    vertices.push_back(Tensor::of(place));
  }
  return Tensor::of(vertices);
}

void Integrand::add_outputs(int side, int components, const Tensor& value, const Tensor& gradient) {
  for (const Tensor* factor : {&value, &gradient}) {
    if (is_zero(*factor)) continue;
    const int each = static_cast<int>(factor->entries().size()) / components;
    for (int place = 0; place < each * components; ++place) {
      const Lazy& entry = factor->entries()[place];
      if (number_in(entry) == 0.0) continue;
      outputs_.push_back({side, place / each, factor == &value ? 0 : 1 + place % each,
                          entry.type() == Type::F64 ? entry : entry.astype(Type::F64)});
      analyse(outputs_.back().value);
    }
  }
}

// Formulas may be far deeper than the stack.
void Integrand::analyse(const Lazy& root) {
  const auto is_known = [&](const Lazy& value) { return numbers_.contains(value.node().get()); };
  for (std::vector pending{root}; !pending.empty();) {
    const Lazy value = pending.back();
    const std::size_t count = pending.size();
    if (!is_known(value))
      for (const Lazy& operand : operands_of(value))
        if (!is_known(operand)) pending.push_back(operand);
    if (pending.size() > count) continue;
    pending.pop_back();
    if (is_known(value)) continue;
    if (value.rank() > 0 || (operands_of(value).empty() && !number_in(value)))
      fail("an integrand may use only numbers, and pointwise operations on the scalars of its own AtPoint");
    nodes_.push_back({value, -1, dependence_of(value)});
    numbers_.emplace(value.node().get(), nodes_.size() - 1);
  }
}

Dependence Integrand::dependence_of(const Lazy& value) const {
  std::vector<const Dependence*> operands;
  Dependence result;
  for (const Lazy& operand : operands_of(value)) {
    const Dependence& own = *operands.emplace_back(&node_of(operand).dependence);
    add_all(result.reads, own.reads);
    add_all(result.moves, own.moves);
    add_all(result.slope_reads, own.slope_reads);
    result.varies |= own.varies;
  }
  const std::string_view name = operation_of(value);
  if (name == "add" || name == "subtract" || name == "negative" || name == "positive") {
    result.is_linear = std::ranges::all_of(operands, &Dependence::is_linear);
  } else if (name == "multiply" || name == "divide") {
    const Dependence &a = *operands[0], &b = *operands[1];
    result.is_linear = (a.is_linear && !b.varies) || (name == "multiply" && b.is_linear && !a.varies);
    if (!a.moves.empty()) add_all(result.slope_reads, b.reads);
    if (!b.moves.empty()) add_all(result.slope_reads, name == "divide" ? result.reads : a.reads);
  } else if (name == "where") {
    result.is_linear = !operands[0]->varies && operands[1]->is_linear && operands[2]->is_linear;
    if (!result.moves.empty()) add_all(result.slope_reads, operands[0]->reads);
  } else if (!result.moves.empty()) {
    result.slope_reads = result.reads;
  }
  return result;
}

std::vector<const Integrand::Node*> Integrand::needed_by(std::vector<Lazy> values) const {
  std::set<std::size_t> numbers;
  while (!values.empty()) {
    const Lazy value = values.back();
    values.pop_back();
    if (numbers.insert(number_of(value)).second)
      for (const Lazy& operand : operands_of(value)) values.push_back(operand);
  }
  std::vector<const Node*> needed;
  for (const std::size_t number : numbers) needed.push_back(&nodes_[number]);
  return needed;
}

bool Integrand::varies(const std::set<int>& symbols) const {
  return std::ranges::any_of(symbols,
                             [&](int number) { return symbols_[number].kind == Symbol::Kind::Varying; });
}

}  // namespace ricci::forms
