// The forms of Kulkarni and Klöckner's study (arXiv:2506.17471), their costs, and what they should give.
#pragma once

#include <array>

#include "ricci/fem/form.hpp"
#include "ricci/roofline.hpp"

namespace ricci::bench {

struct FormCase {
  enum class Kind : std::uint8_t { Mass, Laplace, Helmholtz, Elasticity, Hyperelasticity };
  static constexpr std::array<std::string_view, 5> names{"mass", "laplace", "helmholtz", "elasticity",
                                                         "hyperelasticity"};

  Kind kind = Kind::Mass;
  int dimension = 3;
  int degree = 1;

  static int highest_published(int dimension) { return dimension == 2 ? 8 : 6; }
  fem::CellShape shape() const {
    return dimension == 2 ? fem::CellShape::Triangle : fem::CellShape::Tetrahedron;
  }
  int components() const { return kind >= Kind::Elasticity ? dimension : 1; }
  bool is_linear() const { return kind != Kind::Hyperelasticity; }
  /// Of the integrand of the action.
  int quadrature_degree() const;

  fem::FormDescription description(const fem::LagrangeSpace& space) const;
  fem::FormData data() const;

  /// Of the action, for each cell of a mesh with so many dofs and vertices to a cell.
  Cost cost(double dofs, double vertices) const;
  /// The same by the study's roofline, whose flops go against the rate of plain multiply-adds.
  std::optional<Cost> published_cost(double dofs, double vertices) const;

  /// The action at all components of these dofs, by plain loops and derivatives worked out on paper.
  std::vector<double> expected(const fem::LagrangeSpace& space, std::span<const double> u,
                               std::span<const double> du, const std::vector<std::int32_t>& dofs) const;
};

}  // namespace ricci::bench
