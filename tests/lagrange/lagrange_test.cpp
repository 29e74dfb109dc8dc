#include "ricci/fem/lagrange.hpp"

#include <numeric>
#include <set>

#include "fem/common.hpp"

namespace ricci::fem {
namespace {

using enum CellShape;

class OnShape : public testing::TestWithParam<CellShape> {
 protected:
  const CellShape shape = GetParam();
  const int dimension = reference_cell(shape).dimension;
  const bool is_simplex = shape == Triangle || shape == Tetrahedron;
  std::mt19937 engine{7};

  /// A box whose points are numbered at random, and whose cells are each turned or mirrored at random.
  LagrangeMesh shuffled_box() {
    const LagrangeMesh box = box_of(shape, {3, 2, 2}, Distortion::Vertices);
    std::vector<int> number(box.coordinates().shape()[0]);
    std::iota(number.begin(), number.end(), 0);
    std::shuffle(number.begin(), number.end(), engine);
    const Values old_points = box.coordinates().to_vector<double>();
    Values points(old_points.size());
    for (std::size_t i = 0; i < points.size(); ++i)
      points[number[i / dimension] * dimension + i % dimension] = old_points[i];
    const int corners = box.element().size();
    const std::vector<int> old_cells = box.cells().to_vector<int>();
    std::vector<int> cells, order(is_simplex ? corners : dimension);
    std::iota(order.begin(), order.end(), 0);
    for (int cell = 0; cell < box.size(); ++cell) {
      std::shuffle(order.begin(), order.end(), engine);
      const int flips = static_cast<int>(engine() % corners);
      for (int corner = 0; corner < corners; ++corner) {
        int from = is_simplex ? order[corner] : flips;
        for (int axis = 0; axis < dimension && !is_simplex; ++axis)
          from ^= (corner >> axis & 1) << order[axis];
        cells.push_back(number[old_cells[cell * corners + from]]);
      }
    }
    return {box.element(), View(points, box.coordinates().shape()), View(cells, box.cells().shape())};
  }

  Matrix random_points(int columns) const { return {5, columns, random_values(5L * columns, 3, 0, 0.33)}; }
};

/// A function of a space at reference points of one cell.
Values sample(const LagrangeSpace& space, const Values& u, int cell, const Matrix& table) {
  const std::vector<int> dofs = space.dofs()[cell].to_vector<int>();
  Values values(table.rows);
  for (int q = 0; q < table.rows; ++q)
    for (int i = 0; i < table.columns; ++i) values[q] += table(q, i) * u[dofs[i]];
  return values;
}

TEST_P(OnShape, RulesIntegrateMonomials) {
  for (int degree = 0; degree <= (dimension == 2 ? 30 : 22); ++degree) {
    const QuadratureRule rule = QuadratureRule::of_degree(shape, degree);
    for (int trial = 0; trial < 6; ++trial) {
      std::vector<int> powers(dimension);
      for (int left = degree; left > 0; --left) ++powers[trial < dimension ? trial : engine() % dimension];
      if (!is_simplex) powers[trial % dimension] = degree;
      double sum = 0, exact = is_simplex ? 1 / std::tgamma(degree + dimension + 1) : 1;
      for (const int power : powers) exact *= is_simplex ? std::tgamma(power + 1) : 1.0 / (power + 1);
      for (int q = 0; q < rule.size(); ++q) {
        double term = rule.weights[q];
        for (int axis = 0; axis < dimension; ++axis) term *= std::pow(rule.points(q, axis), powers[axis]);
        sum += term;
      }
      EXPECT_NEAR(sum / exact, 1, 1e-13) << degree;
    }
    EXPECT_GT(std::ranges::min(rule.weights), 0);
  }
}

TEST_P(OnShape, ElementsReproducePolynomials) {
  const Matrix points = random_points(dimension);
  for (int degree = 0; degree <= (dimension == 2 ? max_lagrange_degree : 9); ++degree) {
    const LagrangeElement element(shape, degree);
    const auto base = [&](const Matrix& at, int row) {
      return 0.2 + 0.3 * at(row, 0) - 0.7 * at(row, 1) + (dimension == 3 ? 0.5 * at(row, 2) : 0);
    };
    const Matrix values = element.values(points), gradients = element.gradients(points);
    for (int q = 0; q < points.rows; ++q)
      for (int axis = -1; axis < dimension; ++axis) {
        double sum = 0;
        for (int i = 0; i < element.size(); ++i)
          sum += (axis < 0 ? values(q, i) : gradients(axis * points.rows + q, i)) *
                 std::pow(base(element.nodes(), i), degree);
        const double chain = axis < 0 ? base(points, q) : degree * std::array{0.3, -0.7, 0.5}[axis];
        EXPECT_NEAR(sum, chain * std::pow(base(points, q), degree - 1), 1e-13) << degree;
      }
  }
}

TEST(LagrangeElement, FactorsAreExactlySymmetric) {
  for (int degree = 1; degree <= 8; ++degree)
    for (const int exactness : {2 * degree, 2 * degree + 2}) {
      const LagrangeElement element(Quadrilateral, degree);
      const Values points = QuadratureRule::of_degree(Quadrilateral, exactness).line_points;
      const Values values = element.line_values(points).entries, slopes = element.line_slopes(points).entries;
      for (std::size_t i = 0; i < values.size(); ++i) {
        EXPECT_EQ(values[i], values[values.size() - 1 - i]);
        EXPECT_EQ(slopes[i], -slopes[values.size() - 1 - i]);
      }
    }
}

TEST_P(OnShape, FunctionsAreContinuousAcrossFacets) {
  const LagrangeMesh mesh = shuffled_box();
  const ReferenceFacets facets(shape);
  const Matrix points = random_points(dimension - 1);
  std::set<int> orientations;
  for (const int degree : {1, 2, 3, 5}) {
    // The nodes come backwards, as a user may have them.
    Matrix nodes = LagrangeElement(shape, degree).nodes();
    nodes.entries = nodes.view().slice(0, nodes.rows - 1, -1, -1).to_vector<double>();
    const LagrangeSpace space(mesh, LagrangeElement(shape, degree, nodes));
    EXPECT_EQ(space.size(), (3 * degree + 1) * std::pow(2 * degree + 1, dimension - 1));
    const Values u = random_values(space.size(), degree);
    for (const auto& [sides, orientation] : mesh.interior_facets()) {
      const auto trace = [&](CellFacet side, int turn) {
        return sample(space, u, side.cell, space.element().values(facets.embed(points, side.facet, turn)));
      };
      EXPECT_THAT(trace(sides[0], 0), close_to(trace(sides[1], orientation), 1e-12));
      orientations.insert(orientation);
    }
    EXPECT_EQ(LagrangeSpace(mesh, space.element(), space.dofs()).size(), space.size());
  }
  EXPECT_GE(orientations.size(), std::min<std::size_t>(facets.orientations.size(), 6));
  EXPECT_EQ(2 * mesh.interior_facets().size() + mesh.exterior_facets().size(), mesh.size() * facets.size());
}

TEST_P(OnShape, NormalsObeyTheDivergenceTheorem) {
  const ReferenceFacets facets(shape);
  const QuadratureRule rule = QuadratureRule::of_degree(facets.shape, 1);
  for (int axis = 0; axis < dimension; ++axis) {
    double flux = 0;
    for (int facet = 0; facet < facets.size(); ++facet)
      flux += rule.weights[0] * (1 + facets.embed(rule.points, facet)(0, axis)) * facets.normals(facet, axis);
    EXPECT_NEAR(flux, reference_cell(shape).volume, 1e-15);
  }
}

TEST_P(OnShape, BoundaryDofsLieOnTheirSides) {
  const LagrangeMesh mesh = box_of(shape, {2, 3, 2}, Distortion::Vertices);
  EXPECT_TRUE(LagrangeMesh(box_of(shape, {2, 3, 2})).is_affine());
  EXPECT_EQ(mesh.is_affine(), is_simplex);
  EXPECT_FALSE(LagrangeMesh(box_of(shape, {2, 3, 2}, Distortion::Curved)).is_affine());
  const LagrangeSpace space(mesh, 4);
  const Values x = space.interpolate([](const Point& point) { return point[0]; }).to_vector<double>();
  std::vector<int> right;
  for (int dof = 0; dof < space.size(); ++dof)
    if (x[dof] == 1) right.push_back(dof);
  EXPECT_EQ(space.boundary_dofs(std::array{2}), right);
  EXPECT_EQ(space.size() - space.boundary_dofs().size(), dimension == 2 ? 7 * 11 : 7 * 11 * 7);
  EXPECT_EQ(mesh.exterior_facets(std::array{1, 2, 3, 4, 5, 6, 1}), mesh.exterior_facets());
  EXPECT_REFUSED(space.boundary_dofs(std::array{9}), "label 9");

  const InteriorFacet inner = mesh.interior_facets()[3];
  const auto found =
      mesh.with_labels({.facets = {inner.sides[1]}, .of_facets = {8}}).interior_facets(std::array{8});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].sides, inner.sides);
}

TEST_P(OnShape, DofsComeInTheOrderOfTheCells) {
  int next = 0;
  const LagrangeSpace space(shuffled_box(), 3);
  const int inside = is_simplex ? 3 - dimension : 1 << dimension;
  const auto shared = static_cast<int>(space.size() - inside * space.mesh().size());
  for (int cell = 0; cell < space.mesh().size(); ++cell) {
    std::vector<int> dofs = space.dofs()[cell].to_vector<int>();
    for (int node = inside; node-- > 0; dofs.pop_back())
      EXPECT_EQ(dofs.back(), shared + cell * inside + node);
    next += static_cast<int>(std::ranges::count_if(dofs, [&](int dof) { return dof >= next; }));
    EXPECT_LT(std::ranges::max(dofs), next);
  }
  EXPECT_EQ(next, shared);
}

TEST_P(OnShape, SortingKeepsLabelsAndBringsNeighboursTogether) {
  MixedMesh box = box_of(shape, {8, 8, 8});
  CellGroup& group = box.groups[0];
  for (int cell = 0; cell < group.size(); ++cell) group.labels[cell] = group.nodes_of(cell)[0];
  const LagrangeMesh mesh = LagrangeMesh(box).sorted_for_locality();
  const Values points = mesh.coordinates().to_vector<double>();
  const std::vector<int> nodes = mesh.cells().to_vector<int>();
  for (int cell = 0; cell < mesh.size(); ++cell)
    for (int axis = 0; axis < dimension; ++axis) {
      const double first = points[nodes[cell * mesh.element().size()] * dimension + axis];
      EXPECT_EQ(first, box.points[mesh.labels().of_cells[cell]][axis]);
      // Rows of the box's own order would span all of it.
      const int leader = cell - cell % 16;
      EXPECT_LE(std::abs(first - points[nodes[leader * mesh.element().size()] * dimension + axis]), 0.5);
    }
  const std::vector<int> top = LagrangeSpace(mesh, mesh.element(), mesh.cells()).boundary_dofs(std::array{4});
  EXPECT_EQ(top.size(), dimension == 2 ? 9 : 81);
  for (const int dof : top) EXPECT_EQ(points[dof * dimension + 1], 1);
}

INSTANTIATE_TEST_SUITE_P(Lagrange, OnShape, testing::Values(Triangle, Quadrilateral, Tetrahedron, Hexahedron),
                         [](const auto& test) { return name_of(test.param); });

TEST(Lagrange, NamesWhatIsWrongWithAUsersArrays) {
  const Values square{0, 0, 1, 0, 0, 1, 1, 1, 2, 3};
  const auto mesh_of = [&](CellShape shape, const std::vector<int>& cells) {
    const LagrangeElement element(shape, 1);
    return LagrangeMesh(element, View(square, {5, 2}),
                        View(cells, {std::ssize(cells) / element.size(), element.size()}));
  };
  EXPECT_REFUSED(mesh_of(Triangle, {0, 1, 5}), "cells[0,2] is 5");
  EXPECT_REFUSED(mesh_of(Triangle, {0, 1, -1}), "cells[0,2] is -1");
  EXPECT_REFUSED(mesh_of(Triangle, {0, 1, 2, 1, 1, 2}), "cell 1 has one vertex twice");
  EXPECT_REFUSED(mesh_of(Quadrilateral, {0, 1, 3, 2}), "not go round");
  EXPECT_REFUSED(mesh_of(Triangle, {0, 1, 2, 1, 2, 3, 1, 2, 4}).exterior_facets(), "all share one facet");
  EXPECT_REFUSED(std::ignore = LagrangeMesh(mixed_box(2, {3, 1, 1})), "2 kinds");
  EXPECT_REFUSED(std::ignore = LagrangeElement(Prism, 1), "prism");
  EXPECT_REFUSED(std::ignore = LagrangeElement(Triangle, 1, {3, 2, {0, 0, 0.5, 0.5, 1, 1}}),
                 "do not determine");

  const LagrangeMesh mesh = mesh_of(Triangle, {0, 1, 2, 3, 2, 1});
  EXPECT_REFUSED(std::ignore = LagrangeSpace(mesh, 0), "continuous space needs");
  EXPECT_REFUSED(std::ignore = LagrangeSpace(mesh, {Triangle, 1, {3, 2, {0.1, 0.1, 0.8, 0.1, 0.1, 0.8}}}),
                 "continuous space");
  EXPECT_REFUSED(
      std::ignore = LagrangeSpace(mesh, mesh.element(), View(std::vector{0, 1, 2, 3, 1, 2}, {2, 3})),
      "lie apart");
  EXPECT_REFUSED(mesh.find_facets(View(std::vector{0, 3}, {1, 2})), "facets[0]");
  EXPECT_EQ(mesh.find_facets(View(std::vector{1, 3}, {1, 2})), (std::vector<CellFacet>{{1, 1}}));
}

}  // namespace
}  // namespace ricci::fem
