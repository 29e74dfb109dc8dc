#include <limits>
#include <numbers>
#include <numeric>
#include <set>

#include "fem/common.hpp"

namespace ricci::fem {
namespace {

using testing::ElementsAre;

Geometry geometry_of(const Mesh& mesh, int order = 4) { return Geometry(node_coordinates(mesh, order)); }

std::array<std::int64_t, 3> class_sizes(const Geometry& geometry) {
  return {geometry.affine.size(), geometry.trilinear.size(), geometry.curved.size()};
}

Values all_data(const Geometry& geometry, ElementKind kind) {
  return geometry.data(kind, geometry.elements_of(kind)).to_vector<double>();
}

std::size_t vertex_count(const Mesh& mesh) {
  std::set<std::int64_t> vertices;
  for (const auto& element : mesh.elements) vertices.insert(element.vertices.begin(), element.vertices.end());
  return vertices.size();
}

TEST(Geometry, BoxesFillTheUnitCube) {
  const Geometry regular = geometry_of(box({3, 5, 7})), distorted = geometry_of(distorted_box({3, 5, 7}));
  EXPECT_THAT(class_sizes(regular), ElementsAre(105, 0, 0));
  EXPECT_THAT(class_sizes(distorted), ElementsAre(0, 105, 0));
  EXPECT_NEAR(regular.volume, 1, 1e-15);
  EXPECT_NEAR(distorted.volume, 1, 1e-15);
  EXPECT_EQ(vertex_count(box({3, 5, 7})), 4 * 6 * 8);
}

TEST(Geometry, TheDemoMeshHasEveryClassAndTheVolumeOfItsShape) {
  const Geometry geometry = geometry_of(demo_mesh(), 9);
  EXPECT_THAT(class_sizes(geometry), ElementsAre(224, 32, 32));
  EXPECT_NEAR(geometry.volume, 2 * (16 * 8 - std::numbers::pi), 1e-12);
  EXPECT_EQ(vertex_count(demo_mesh()), 3 * (17 * 9 - 9 + 2 * 16));
}

TEST(Geometry, AMidpointOnAnyEdgeAddsAParabolicWedge) {
  for (int edge = 0; edge < 12; ++edge) {
    Mesh mesh = box({1, 1, 1});
    const Point start = mesh.elements[0].corners[edge_corners[edge][0]],
                end = mesh.elements[0].corners[edge_corners[edge][1]];
    Point middle{(start[0] + end[0]) / 2, (start[1] + end[1]) / 2, (start[2] + end[2]) / 2};
    double& across = middle[start[0] == end[0] ? 0 : 1];
    across += across == 0 ? -0.3 : 0.3;
    mesh.curved_edges.push_back({0, edge, CurvedEdge::Midpoint{middle}});
    EXPECT_NEAR(geometry_of(mesh).volume, 1 + 0.3 * (2.0 / 3) / 2, 1e-15) << "edge " << edge;
  }
}

TEST(Geometry, APositiveArcBulgesToTheRight) {
  const double segment = std::numbers::pi / 6 - std::sqrt(3.0) / 4;
  for (int edge = 0; edge < 4; ++edge)
    for (const double radius : {1.0, -1.0}) {
      Mesh mesh = box({1, 1, 1});
      mesh.curved_edges = {{0, edge, CurvedEdge::Arc{radius}}, {0, edge + 4, CurvedEdge::Arc{radius}}};
      EXPECT_NEAR(geometry_of(mesh, 11).volume, 1 + radius * segment, 1e-14) << "edge " << edge;
    }
}

TEST(Geometry, ClassesHoldOnlyToRounding) {
  const auto after_moving = [](int node, double ulp) {
    const Array coordinates = node_coordinates(box({1, 1, 1}), node == 0 ? 1 : 2);
    coordinates.data<double>()[node] += ulp * std::numeric_limits<double>::epsilon();
    return class_sizes(Geometry(coordinates));
  };
  const int corner = 0, centre = 13;
  EXPECT_THAT(after_moving(corner, 4), ElementsAre(1, 0, 0));
  EXPECT_THAT(after_moving(corner, 128), ElementsAre(0, 1, 0));
  EXPECT_THAT(after_moving(centre, 4), ElementsAre(1, 0, 0));
  EXPECT_THAT(after_moving(centre, 16), ElementsAre(0, 0, 1));
}

TEST(Geometry, StoredMassesSumToTheVolume) {
  const Array coordinates = node_coordinates(demo_mesh(), 3);
  const Values mass = stored_factors(coordinates)[6].to_vector<double>();
  EXPECT_NEAR(std::accumulate(mass.begin(), mass.end(), 0.0L) / Geometry(coordinates).volume, 1, 1e-14);
}

TEST(Geometry, AcceptsSeparateArraysForEachCoordinate) {
  const Array together = node_coordinates(distorted_box({2, 2, 2}), 3);
  const Array x(Device::host(), together[0]), y(Device::host(), together[1]), z(Device::host(), together[2]);
  EXPECT_EQ(all_data(Geometry(View::stack({x, y, z})), ElementKind::Trilinear),
            all_data(Geometry(together), ElementKind::Trilinear));
}

TEST(Geometry, CopiesKeepTheirClassesAndShareNoVertices) {
  const Mesh copies = replicate(demo_mesh(), 3);
  EXPECT_THAT(class_sizes(geometry_of(copies)), ElementsAre(3 * 224, 3 * 32, 3 * 32));
  EXPECT_EQ(vertex_count(copies), 3 * vertex_count(demo_mesh()));
}

TEST(Geometry, NamesAnInvertedElement) {
  Mesh dented = box({3, 1, 1}), folded = dented;
  dented.elements[2].corners[7] = {0.7, 0.1, 0.1};
  folded.curved_edges.push_back({1, 0, CurvedEdge::Midpoint{{0.5, 2, 0}}});
  EXPECT_REFUSED(geometry_of(dented), "element 2 (counting from 0) is inverted");
  EXPECT_REFUSED(geometry_of(folded), "element 1 (counting from 0) is inverted");
  EXPECT_REFUSED(stored_factors(node_coordinates(dented, 2)), "element 2");
}

TEST(Geometry, RefusesWhatDescribesNoMesh) {
  Mesh tight = box({1, 1, 1}), stray = tight;
  tight.curved_edges.push_back({0, 0, CurvedEdge::Arc{0.4}});
  stray.curved_edges.push_back({5, 0, CurvedEdge::Arc{2}});
  EXPECT_REFUSED(geometry_of(tight), "no arc of radius 0.4");
  EXPECT_REFUSED(geometry_of(stray), "element 5");
  EXPECT_REFUSED(geometry_of(box({1, 1, 1}), 0), "order");
  EXPECT_REFUSED(box({4, 0, 4}), "4x0x4");
  EXPECT_REFUSED(replicate(demo_mesh(), 0), "copies");
  EXPECT_REFUSED(Geometry(Array::zeros(Device::host(), Type::F64, {3, 2, 4, 4})), "f64[3,2,4,4]");
}

}  // namespace
}  // namespace ricci::fem
