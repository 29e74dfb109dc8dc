#include "forms/integral_data.hpp"

#include "support/fail.hpp"

namespace ricci::forms {
namespace {

int highest_degree(const fem::FormDescription& form) {
  int degree = 1;
  for (const auto* field : {&form.test, &form.unknown})
    if (*field) degree = std::max(degree, (*field)->space.element().degree());
  for (const fem::Field& field : form.coefficients) degree = std::max(degree, field.space.element().degree());
  return degree;
}

fem::QuadratureRule rule_of(const fem::LagrangeMesh& mesh, const fem::FormDescription& form,
                            const fem::Integral& integral) {
  const bool is_on_facets = integral.over != fem::Over::Cells;
  const fem::CellShape shape = is_on_facets ? fem::ReferenceFacets(mesh.shape()).shape : mesh.shape();
  fem::QuadratureRule rule =
      integral.rule
          ? fem::QuadratureRule::from_points(shape, integral.rule->points, integral.rule->weights)
          : fem::QuadratureRule::of_degree(shape, integral.degree.value_or(2 * highest_degree(form)));
  if (!is_on_facets) return rule;
  fem::Matrix in_cell{rule.size(), mesh.dimension(),
                      std::vector<double>(rule.weights.size() * mesh.dimension())};
  for (int point = 0; point < rule.size(); ++point)
    for (int axis = 0; axis < rule.points.columns; ++axis) in_cell(point, axis) = rule.points(point, axis);
  rule.points = std::move(in_cell);
  return rule;
}

}  // namespace

FieldData data_of(const fem::Field& field, std::string name) {
  return {field.space.element(), field.space.dofs(), field.components, field.space.size(), std::move(name)};
}

IntegralData::IntegralData(const fem::LagrangeMesh& mesh, const fem::FormDescription& form,
                           const fem::Integral& integral)
    : integrand(mesh, form, integral),
      entities(mesh, integral, form.test ? form.test->space.dofs() : mesh.cells()),
      rule(rule_of(mesh, form, integral)),
      is_on_facets(integral.over != fem::Over::Cells),
      is_factorised(mesh.element().is_product() && !rule.line_points.empty()) {}

const Array& IntegralData::dofs_of(const FieldData& field) {
  auto found = dofs_.find(field.dofs.data());
  if (found == dofs_.end()) {
    Shape shape{entities.size()};
    for (const Axis& axis :
         axis_unless_single("s", entities.sides()) + node_axes(field.element, is_factorised))
      shape.push_back(axis.extent);
    found = dofs_
                .emplace(field.dofs.data(),
                         entities.dofs(field.element, field.dofs, is_factorised).reshape(shape))
                .first;
  }
  return found->second;
}

}  // namespace ricci::forms
