#include "devices.hpp"
#include "fem/sampled.hpp"
#include "fem/shuffled.hpp"

namespace ricci::fem {
namespace {

using testing::HasSubstr;

/// Affine, trilinear and curved elements, turned every way.
Mesh mixed_mesh() {
  Mesh mesh = box({4, 2, 2});
  for (Hexahedron& element : mesh.elements)
    for (Point& corner : element.corners)
      if (corner == Point{0.25, 0.5, 0.5}) corner = {0.28, 0.46, 0.55};
  mesh = shuffled(mesh, 4);
  mesh.centre_nodes.push_back({5, {}});
  for (const Point& corner : mesh.elements[5].corners)
    for (int d = 0; d < 3; ++d) mesh.centre_nodes[0].point[d] += (corner[d] + 0.01) / 8;
  return mesh;
}

class AssembledOperator : public test::DeviceTest {
 protected:
  Values apply(const Operator& matrix, const Values& u) const {
    const Array w = Array::full(device, Type::F64, matrix.shape(), std::nan(""));
    matrix.apply(Array(device, View(u, matrix.shape())), w);
    return w.to_vector<double>();
  }

  /// By the operator on elements, and a plain loop.
  static Values assembled_by_hand(const Space& space, const Values& h1, const Values& h2,
                                  std::span<const double> u) {
    const auto nodes = space.nodes().to_vector<std::int32_t>();
    const Shape shape = space.field_shape();
    Values field, local(nodes.size()), w(u.size());
    for (const std::int32_t node : nodes) field.push_back(u[node]);
    Helmholtz(Geometry(space.mesh(), space.order()), Device("reference"), View(h1, shape), View(h2, shape))
        .apply(View(field, shape), View(local, shape));
    for (std::size_t point = 0; point < nodes.size(); ++point) w[nodes[point]] += local[point];
    return w;
  }

  void expect_as_by_hand(const Space& space, int components, bool atomics) const {
    const Shape shape = space.field_shape();
    const Values h1 = random_values(space.nodes().size(), 1, 1, 2),
                 h2 = random_values(space.nodes().size(), 2, 1, 2),
                 u = random_values(components * space.size(), 3);
    Values expected;
    for (int c = 0; c < components; ++c)
      for (const double entry :
           assembled_by_hand(space, h1, h2, std::span(u).subspan(c * space.size(), space.size())))
        expected.push_back(entry);
    const Array own_h1(device, View(h1, shape)), own_h2(device, View(h2, shape));
    EXPECT_THAT(apply(Operator(space, device,
                               {.h1 = own_h1, .h2 = own_h2, .components = components, .atomics = atomics}),
                      u),
                close_to(expected, 1e-14));
  }
};

TEST_P(AssembledOperator, AddsUpWhatTheElementsGive) {
  expect_as_by_hand(Space(mixed_mesh(), 3), 1, false);
  expect_as_by_hand(Space(shuffled(distorted_box({2, 2, 3}, {true, false, true}), 1), 2), 3, true);
  expect_as_by_hand(Space(shuffled(distorted_rectangle({5, 4}, {false, true}), 2), 4), 1, false);
  expect_as_by_hand(Space(box({1, 2, 3}), 1), 1, false);
}

TEST_P(AssembledOperator, GivesTheSameInPatches) {
  expect_as_by_hand(Space(distorted_box({3, 4, 2}, {false, true, true}), 2, PatchShape{2, 2, 2}), 1, false);
  expect_as_by_hand(Space(box({7, 2, 3}), 1, PatchShape{3, 1, 2}), 2, true);
  expect_as_by_hand(Space(distorted_rectangle({5, 6}), 3, PatchShape{2, 3, 1}), 1, false);
}

TEST_P(AssembledOperator, IntegratesPolynomialsExactlyAtGaussPoints) {
  const Space space(shuffled(distorted_box({2, 2, 2}), 5), 2);
  const Values u = sampled(space, [](double x, double y, double z) { return x * y + z; });
  EXPECT_NEAR(dot(u, apply(Operator(space, device, {.h1 = 0.0, .h2 = 2.0, .gauss_points = 4}), u)),
              2 * (1. / 9 + 1. / 4 + 1. / 3), 1e-14);
  const Array x = quadrature_coordinates(space, 4).to(device);
  EXPECT_NEAR(dot(u, apply(Operator(space, device, {.h1 = x[0], .gauss_points = 4}), u)),
              1. / 6 + 1. / 4 + 1. / 2, 1e-13);

  const Space plane(distorted_rectangle({3, 2}), 2);
  const Values v = sampled(plane, [](double x, double y, double /*z*/) { return x * y; });
  EXPECT_NEAR(dot(v, apply(Operator(plane, device, {.h2 = 1.0, .gauss_points = 4}), v)), 2. / 3 + 1. / 9,
              1e-14);
}

TEST_P(AssembledOperator, HasTheDiagonalOfItsColumns) {
  for (const auto& [mesh, gauss_points] :
       {std::pair{distorted_box({2, 2, 2}), 4}, {distorted_rectangle({3, 2}), 0}}) {
    const Space space(mesh, 2, {2, 1, 1});
    const Operator matrix(space, device, {.h2 = 3.0, .gauss_points = gauss_points});
    const Values diagonal = matrix.diagonal().to_vector<double>();
    for (std::int64_t node = 0; node < space.size(); node += 6) {
      Values unit(space.size());
      unit[node] = 1;
      EXPECT_NEAR(apply(matrix, unit)[node] / diagonal[node], 1, 1e-14);
    }
  }
}

TEST_P(AssembledOperator, RefusesWrongVectorsAndWritesNothing) {
  const Space space(box({1, 1, 2}), 2);
  const Operator matrix(space, device, {.atomics = true});
  const Array u = Array::full(device, Type::F64, {space.size() + 1}, 2);
  const View first = u.slice(0, 0, space.size()), second = u.slice(0, 1, space.size() + 1);
  EXPECT_THAT(test::error_of([&] { matrix.apply(u, first); }),
              HasSubstr("u is f64[46], but a vector of this operator is f64[45]"));
  EXPECT_THAT(test::error_of([&] { matrix.apply(first, first); }), HasSubstr("overlap"));
  EXPECT_THAT(test::error_of([&] { matrix.apply(first, second); }), HasSubstr("overlap"));
  EXPECT_THAT(u.to_vector<double>(), testing::Each(2));
  EXPECT_THAT(test::error_of([&] { Operator(space, device, {.gauss_points = 2}); }),
              HasSubstr("3 to 64 Gauss points"));
  EXPECT_THAT(test::error_of([&] { Operator(space, device, {.h1 = u}); }), HasSubstr("need f64[2,3,3,3]"));
}

RICCI_TEST_ON(AssembledOperator, test::all_devices());

}  // namespace
}  // namespace ricci::fem
