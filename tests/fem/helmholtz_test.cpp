#include "devices.hpp"
#include "fem/common.hpp"
#include "ricci/module.hpp"

namespace ricci::fem {
namespace {

/// Two sheared elements of each class, interleaved, with no factor zero.
Mesh mixed_mesh() {
  Mesh mesh = box({3, 2, 1});
  for (auto& element : mesh.elements)
    for (auto& [x, y, z] : element.corners)
      std::tie(x, y, z) = std::tuple{x + 0.2 * y + 0.1 * z, y + 0.3 * z, z + 0.4 * x};
  for (const int e : {1, 2, 3, 5})
    for (int d = 0; d < 3; ++d) mesh.elements[e].corners[(e + 3 * d) % 8][d] += 0.03;
  for (const int e : {2, 3}) mesh.curved_edges.push_back({e, e, CurvedEdge::Arc{2}});
  return mesh;
}

class HelmholtzOperator : public test::DeviceTest {
 protected:
  Array field(const Values& values) const { return {device, View(values, geometry.field_shape())}; }

  Values apply(const Helmholtz& helmholtz, const Values& u) const {
    const Array w = Array::full(device, Type::F64, geometry.field_shape(), std::nan(""));
    helmholtz.apply(field(u), w);
    return w.to_vector<double>();
  }

  const Array coordinates = node_coordinates(mixed_mesh(), 4);
  const Geometry geometry{coordinates};
  const std::int64_t points = coordinates[0].size();
  const Values ones = Values(points, 1), u = random_values(points, 1), v = random_values(points, 2);
  const Array h1 = field(random_values(points, 3, 1, 2)), h2 = field(random_values(points, 4, 1, 2));
};

TEST_P(HelmholtzOperator, ConstantsAreTheLaplaciansNullSpace) {
  EXPECT_THAT(apply(Helmholtz(geometry, device), ones), testing::Each(testing::DoubleNear(0, 1e-14)));
}

TEST_P(HelmholtzOperator, ALinearFieldHasTheEnergyOfItsSlope) {
  Values linear(points);
  const auto* xyz = coordinates.data<double>();
  for (std::int64_t p = 0; p < points; ++p)
    linear[p] = xyz[p] - 2 * xyz[points + p] + 3 * xyz[2 * points + p];
  EXPECT_NEAR(dot(linear, apply(Helmholtz(geometry, device, 2.5), linear)) / geometry.volume, 2.5 * 14,
              1e-12);
}

TEST_P(HelmholtzOperator, TheMassOfOneIsTheVolume) {
  EXPECT_NEAR(dot(ones, apply(Helmholtz(geometry, device, 0.0, 3.0), ones)), 3 * geometry.volume, 1e-14);
}

TEST_P(HelmholtzOperator, IsSymmetricAndPositive) {
  const Helmholtz helmholtz(geometry, device, h1, h2);
  const double energy = dot(u, apply(helmholtz, u));
  EXPECT_GT(energy, 0);
  EXPECT_NEAR(dot(u, apply(helmholtz, v)), dot(v, apply(helmholtz, u)), 1e-15 * energy);
}

TEST_P(HelmholtzOperator, EveryClassAgreesWithStoredFactors) {
  ASSERT_THAT(geometry.affine.elements, testing::ElementsAre(0, 4));
  ASSERT_THAT(geometry.trilinear.elements, testing::ElementsAre(1, 5));
  const Array factors = stored_factors(coordinates);
  const Array stiffness = standard("helmholtz")
                              .kernel("laplace_stored")({{"D", geometry.basis.derivative.view()},
                                                         {"g", Array(device, factors.slice(0, 0, 6))},
                                                         {"h1", h1},
                                                         {"u", field(u)}});
  Values expected = stiffness.to_vector<double>();
  const Values mass = factors[6].to_vector<double>(), coefficient = h2.to_vector<double>();
  for (std::int64_t p = 0; p < points; ++p) expected[p] += coefficient[p] * mass[p] * u[p];
  EXPECT_THAT(apply(Helmholtz(geometry, device, h1, h2), u), close_to(expected, 1e-14));
}

TEST_P(HelmholtzOperator, CoordinatesGiveTheSameLaplacian) {
  const Array xyz(device, coordinates);
  const Array w = standard("helmholtz")
                      .kernel("laplace_coordinates")({{"D", geometry.basis.derivative.view()},
                                                      {"weights", View(geometry.basis.weights)},
                                                      {"x", xyz[0]},
                                                      {"y", xyz[1]},
                                                      {"z", xyz[2]},
                                                      {"h1", h1},
                                                      {"u", field(u)}});
  EXPECT_THAT(w.to_vector<double>(), close_to(apply(Helmholtz(geometry, device, h1), u), 1e-13));
}

TEST_P(HelmholtzOperator, ClassesMayBeEmpty) {
  const Geometry affine(node_coordinates(box({3, 2, 1}), 4));
  EXPECT_NEAR(dot(ones, apply(Helmholtz(affine, device, 0.0, 1.0), ones)), 1, 1e-14);
}

TEST_P(HelmholtzOperator, RefusesAFieldOfAnotherMesh) {
  const Array larger = Array::zeros(device, Type::F64, {7, 5, 5, 5});
  EXPECT_REFUSED(Helmholtz(geometry, device).apply(larger, larger), "[7,5,5,5]");
}

RICCI_TEST_ON(HelmholtzOperator, test::all_devices());
INSTANTIATE_TEST_SUITE_P(WithWideWarps, HelmholtzOperator, testing::Values(Device("sim:64")),
                         test::kind_of_device);

}  // namespace
}  // namespace ricci::fem
