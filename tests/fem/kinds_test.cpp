// The kinds of geometry: which elements take each, and that all give the same operator.
#include <numbers>
#include <numeric>

#include "devices.hpp"
#include "fem/common.hpp"
#include "ricci/einsum.hpp"
#include "ricci/fem/borrowed_helmholtz.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {
namespace {

using enum ElementKind;
using testing::ElementsAre;
using Elements = std::vector<std::int32_t>;

enum Sample : std::int32_t { Brick, Sheared, Prism, Twisted, Pipe, ParabolicPipe, Dented, LeaningPipe };

/// One element for each Sample.
Mesh sample_mesh() {
  Mesh mesh = box({4, 2, 1});
  for (const int e : {Sheared, LeaningPipe})
    for (auto& [x, y, z] : mesh.elements[e].corners) x += 0.1 * z;
  for (const int e : {Prism, Pipe})
    for (const int corner : {3, 7}) mesh.elements[e].corners[corner][0] += 0.05;
  for (int d = 0; d < 3; ++d) mesh.elements[Twisted].corners[3 * d + 1][d] += 0.03;
  for (const int e : {Pipe, LeaningPipe})
    for (const int edge : {1, 5}) mesh.curved_edges.push_back({e, edge, CurvedEdge::Arc{1}});
  const auto bend = [&](int e, int edge, const Point& shift) {
    Point middle = shift;
    for (const int corner : edge_corners[edge])
      for (int d = 0; d < 3; ++d) middle[d] += mesh.elements[e].corners[corner][d] / 2;
    mesh.curved_edges.push_back({e, edge, CurvedEdge::Midpoint{middle}});
  };
  for (const int edge : {0, 4}) bend(ParabolicPipe, edge, {0.01, 0.04, 0});
  for (const int edge : {0, 5, 10}) bend(Dented, edge, {0.01, 0.02, -0.03});
  return mesh;
}

std::vector<ElementKind> kinds_of(const Geometry& geometry) {
  std::vector<ElementKind> kinds(geometry.size());
  for (std::int32_t e = 0; e < geometry.size(); ++e) kinds[e] = geometry.kind_of(e);
  return kinds;
}

Values helmholtz_of(const Geometry& geometry, ElementKind kind, const Elements& elements) {
  const Basis& rule = geometry.quadrature;
  const std::int64_t q = rule.size(), count = geometry.size();
  const Values u = random_values(count * q * q * q, 1);
  Values w(u.size());
  standard("helmholtz")
      .kernel("helmholtz_class")({{"kind", static_cast<int>(kind)},
                                  {"D", rule.derivative.view()},
                                  {"depth_D", rule.derivative.view()},
                                  {"x", View(rule.points)},
                                  {"weights", View(rule.weights)},
                                  {"depth_weights", View(rule.weights)},
                                  {"with_mass", 1},
                                  {"elements", View(elements)},
                                  {"data", padded(geometry.data(kind, elements))},
                                  {"h1", 1.0},
                                  {"h2", 300.0},
                                  {"u", View(u, {1, count, q, q, q})},
                                  {"w", View(w, {1, count, q, q, q})}},
                                 Device("reference").stream());
  return w;
}

TEST(Kinds, AnElementTakesTheCheapest) {
  const Mesh mesh = sample_mesh();
  for (const int order : {3, 4, 7, 12}) {
    const Geometry geometry(mesh, order);
    EXPECT_THAT(kinds_of(geometry),
                ElementsAre(Affine, Affine, Extruded, Trilinear, Extruded, Extruded, Quadratic, Stored));
    EXPECT_EQ(kinds_of(Geometry(node_coordinates(mesh, order))), kinds_of(geometry));
    EXPECT_THAT(geometry.trilinear.elements, ElementsAre(Prism, Twisted));
    EXPECT_EQ(geometry.curved.size(), 4);
  }
  EXPECT_EQ(Geometry(mesh, 1).curved.size(), 0);
  EXPECT_EQ(Geometry(mesh, 2).kind_of(LeaningPipe), Quadratic);
}

TEST(Kinds, DoNotDependOnWhereTheMeshLies) {
  const Array nodes = node_coordinates(sample_mesh(), 5);
  const auto before = kinds_of(Geometry(nodes));
  double *const x = nodes[0].data<double>(), *const z = nodes[2].data<double>();
  for (std::int64_t p = 0; p < nodes[0].size(); ++p)
    std::tie(x[p], z[p]) = std::pair{0.6 * x[p] - 0.8 * z[p] + 30, 0.8 * x[p] + 0.6 * z[p]};
  EXPECT_EQ(kinds_of(Geometry(nodes)), before);
}

TEST(Kinds, HoldOnlyToRounding) {
  for (const int e : {Pipe, Dented})
    for (int d = 0; d < 3; ++d) {
      const Array nodes = node_coordinates(sample_mesh(), 3);
      nodes[d][e].data<double>()[21] += 1e-14;
      EXPECT_EQ(Geometry(nodes).kind_of(e), Stored);
    }
}

TEST(Kinds, SeveralElementsShareTheCheapestThatFitsAll) {
  const Geometry geometry(sample_mesh(), 4);
  const auto common = [&](const Elements& elements) { return geometry.common_kind(elements); };
  EXPECT_EQ(common({Brick, Prism, Pipe}), Extruded);
  EXPECT_EQ(common({Sheared, Prism}), Trilinear);
  EXPECT_EQ(common({Twisted, ParabolicPipe}), Quadratic);
  EXPECT_EQ(common({Sheared, Pipe}), Stored);
  EXPECT_REFUSED(geometry.data(Extruded, Elements{Pipe, Sheared}),
                 "element 1 (counting from 0) is not extruded");
  EXPECT_REFUSED(common({8}), "no element 8");
}

TEST(Kinds, AllGiveTheSameOperatorAtGaussPoints) {
  const Geometry geometry(sample_mesh(), 3, Basis::gauss(5));
  for (const auto& [kind, elements] : {std::pair{Affine, Elements{Sheared, Brick}},
                                       {Extruded, {Brick, Prism, Pipe, ParabolicPipe}},
                                       {Trilinear, {Brick, Sheared, Prism, Twisted}},
                                       {Quadratic, {Sheared, Twisted, ParabolicPipe, Dented}}})
    EXPECT_THAT(helmholtz_of(geometry, kind, elements),
                close_to(helmholtz_of(geometry, Stored, elements), 1e-14))
        << name_of(kind);
}

TEST(Quadrature, SeesTheMapThatTheNodesInterpolate) {
  // The same polynomials, at the nodes of a higher order, need no interpolation.
  const Mesh mesh = sample_mesh();
  const Geometry geometry(mesh, 3, Basis::gauss_lobatto(6));
  const Matrix refine = geometry.basis.interpolation_to(geometry.quadrature.points);
  const Array coarse = node_coordinates(mesh, 3);
  const Array fine = einsum("kc,jb,ia,decba->dekji", {refine.view(), refine.view(), refine.view(), coarse});
  const Array expected = stored_factors(fine);
  for (std::int32_t e = 0; e < geometry.size(); ++e)
    EXPECT_THAT(geometry.data(Stored, Elements{e}).to_vector<double>(),
                close_to(expected.slice(1, e, e + 1).to_vector<double>(), 1e-13));
  EXPECT_NEAR(geometry.volume, Geometry(fine).volume, 1e-14);
}

TEST(Quadrature, GivesTheVolumeOfItsOwnRule) {
  for (const Basis& rule : {Basis::gauss(1), Basis::gauss_lobatto(2), Basis::gauss(4)}) {
    const Geometry geometry(sample_mesh(), 2, rule);
    double sum = 0;
    for (std::int32_t e = 0; e < geometry.size(); ++e) {
      const Values mass = geometry.data(Stored, Elements{e})[0][6].to_vector<double>();
      sum = std::accumulate(mass.begin(), mass.end(), sum);
    }
    EXPECT_NEAR(geometry.volume, sum, 1e-14);
  }
}

TEST(Quadrature, NamesAnElementThatFoldsAtACornerAlone) {
  Mesh mesh = box({1, 1, 2});
  mesh.elements[1].corners[7] = {0.65, 0.65, 0.82};
  EXPECT_REFUSED(Geometry(mesh, 1, Basis::gauss(2)), "element 1 (counting from 0) is inverted");
}

TEST(Quadrature, IsRefusedWhereItCannotServe) {
  const Mesh mesh = box({1, 1, 1});
  EXPECT_REFUSED(Geometry(mesh, 2, Basis{}), "one weight for each");
  EXPECT_REFUSED(Geometry(mesh, 2, Basis{{-1, 0.5}, {1, 1}}), "symmetric");
  EXPECT_REFUSED(Geometry(mesh, 0), "order");
  EXPECT_REFUSED(Helmholtz(Geometry(mesh, 2, Basis::gauss(3)), Device::host()), "another quadrature");
}

class KindsOnDevices : public test::DeviceTest {};

TEST_P(KindsOnDevices, AgreeWithStoredFactors) {
  const Array nodes = node_coordinates(sample_mesh(), 4), factors(device, stored_factors(nodes));
  const Geometry geometry(nodes);
  const auto field = [&](int seed) {
    return Array(device, View(random_values(nodes[0].size(), seed, 1, 2), geometry.field_shape()));
  };
  const Array h1 = field(1), h2 = field(2), u = field(3), w = field(4), in_place = field(3);
  const StoredGeometry stored{geometry.basis.derivative.view(), factors.slice(0, 0, 6), factors[6]};
  BorrowedHelmholtz borrowed;
  borrowed.apply(stored, h1, h2, u, w, device.stream());
  const Values expected = w.to_vector<double>();

  Helmholtz(geometry, device, h1, h2).apply(in_place, in_place);
  EXPECT_THAT(in_place.to_vector<double>(), close_to(expected, 1e-13));
  const Array from_snapshot = field(4);
  EXPECT_EQ(borrowed.fix(stored, nodes).curved, 4);
  borrowed.apply(stored, h1, h2, u, from_snapshot, device.stream());
  EXPECT_THAT(from_snapshot.to_vector<double>(), close_to(expected, 1e-13));
}

TEST_P(KindsOnDevices, APlaneMeshIsOneExtrudedLayer) {
  Mesh mesh = distorted_rectangle({3, 2});
  mesh.curved_edges.push_back({0, 0, CurvedEdge::Arc{1.0 / 3}});
  const Geometry geometry(mesh, 9);
  ASSERT_EQ(geometry.field_shape(), (Shape{6, 1, 10, 10}));
  EXPECT_THAT(kinds_of(geometry), testing::Each(Extruded));
  const double area = 1 + (std::numbers::pi / 6 - std::sqrt(3.0) / 4) / 9;
  EXPECT_NEAR(geometry.volume, area, 1e-13);

  const Array nodes = node_coordinates(mesh, 9);
  EXPECT_NEAR(Geometry(nodes).volume, area, 1e-13);
  Values u = nodes[0].to_vector<double>();
  for (std::size_t p = 0; p < u.size(); ++p) u[p] -= 2 * nodes[1].data<double>()[p];
  const auto energy = [&](const Helmholtz& helmholtz, const Values& values) {
    const Array w(device, Type::F64, geometry.field_shape());
    helmholtz.apply(Array(device, View(values, w.shape())), w);
    return std::inner_product(values.begin(), values.end(), w.to_vector<double>().begin(), 0.0);
  };
  EXPECT_NEAR(energy(Helmholtz(geometry, device), u), 5 * area, 1e-12);
  EXPECT_NEAR(energy(Helmholtz(geometry, device, 1.0, 3.0), Values(u.size(), 1)), 3 * area, 1e-12);
}

RICCI_TEST_ON(KindsOnDevices, test::all_devices());

}  // namespace
}  // namespace ricci::fem
