// Generated meshes, the placing of nodes, the meshes of other projects, and what write_vtu refuses.
#include "fem/file_fixture.hpp"

namespace ricci::fem {
namespace {

TEST(Box, LabelsTheSidesThatAreNotPeriodic) {
  const Mesh mesh = distorted_box({2, 3, 1}, {false, true, true});
  EXPECT_EQ(boundary_sizes(mesh), (std::map<int, std::int64_t>{{1, 3}, {2, 3}}));
  EXPECT_EQ(boundary_labels(mesh, "xmax"), boundary_labels(mesh, "2"));
  EXPECT_REFUSED(boundary_labels(mesh, "ymin"), "no boundary 'ymin'; it has 1 (xmin), 2 (xmax)");
  for (const ZoneFacet& zone : mesh.zones)
    for (int c = 0; c < 4; ++c) {
      Point corner = mesh.elements[zone.element].corners[facet_corners[zone.facet][c]];
      EXPECT_EQ(corner[zone.facet / 2], zone.facet % 2);
      corner[zone.facet / 2] = 1 - zone.facet % 2;
      if (zone.kind != ZoneFacet::Kind::Periodic) continue;
      EXPECT_EQ(mesh.elements[zone.partner_element].corners[zone.partner_corners[c]], corner);
    }
}

TEST(Box, InTwoDimensionsHasOneLayerOfNodes) {
  const Mesh mesh = distorted_rectangle({3, 4});
  EXPECT_EQ(mesh.vertex_count(), 20);
  EXPECT_EQ(node_coordinates(mesh, 2).shape(), (Shape{3, 12, 1, 3, 3}));
  EXPECT_NEAR(volume_of(mesh, 2), 1, 1e-15);
}

TEST(Kershaw, SqueezesItsEndsOppositeWays) {
  const Mesh mesh = kershaw({6, 2, 2}, 0.25);
  EXPECT_NEAR(volume_of(mesh, 2), 1, 1e-15);
  const std::array middles{0.125, 0.875, 0.5, 0.125, 0.875, 0.875};
  for (int layer = 0; layer < 6; ++layer)
    EXPECT_THAT(mesh.elements[layer].corners[7],
                close_to({(layer + 1) / 6.0, middles[layer], middles[layer]}, 1e-15));
}

TEST(NodePlacer, GivesAnyElementsAlone) {
  const Mesh mesh = demo_mesh();
  const NodePlacer placer(mesh, 3);
  const std::vector<std::int32_t> chosen{284, 0};
  EXPECT_FALSE(placer.is_straight(284));
  EXPECT_TRUE(placer.is_straight(0));
  const Array some = node_coordinates(mesh, 3, chosen);
  const Values all = nodes_of(mesh, 3);
  for (int row = 0; row < 6; ++row)
    EXPECT_THAT(std::span(some.data<double>() + 64 * row, 64),
                testing::ElementsAreArray(&all[64 * (row / 2 * mesh.size() + chosen[row % 2])], 64));
  EXPECT_REFUSED(node_coordinates(mesh, 3, std::vector{288}), "no element 288");
}

TEST(Vtu, LeavesNothingWhenItRefuses) {
  const std::filesystem::path folder = testing::TempDir() + "ricci-vtu-" + std::to_string(getpid());
  create_directories(folder / "taken.vtu");
  const Array nodes = node_coordinates(box({2, 1, 1}), 2);
  const auto file = folder / "a.vtu";
  EXPECT_REFUSED(write_vtu(file, nodes[0]), "not f64[2,3,3,3]");
  EXPECT_REFUSED(write_vtu(file, nodes, {{"u", nodes[0][0]}}), "the field 'u' must be f64[2,3,3,3]");
  EXPECT_REFUSED(write_vtu(file, nodes, {{"u", nodes}, {"u", nodes}}), "two fields are named 'u'");
  EXPECT_REFUSED(write_vtu(file, nodes, {{"u\n", nodes}}), "control character");
  EXPECT_REFUSED(write_vtu(folder / "taken.vtu", nodes), "cannot write");
  EXPECT_EQ(test::count_files(folder), 1);
  remove_all(folder);
}

/// How far apart neighbours put the middle of an edge or a facet that they share, at worst.
double widest_crack(const Mesh& mesh) {
  const NodePlacer placer(mesh, 2);
  std::vector<Point> nodes(placer.nodes_per_element());
  std::map<std::set<std::int64_t>, Point> middles;
  double widest = 0;
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    placer.place(e, nodes);
    for (int node = 0; node < std::ssize(nodes); ++node) {
      std::set<std::int64_t> around;
      for (int c = 0; c < 8; ++c)
        if (node % 3 != 2 - c % 2 * 2 && node / 3 % 3 != 2 - c / 2 % 2 * 2 && node / 9 != 2 - c / 4 * 2)
          around.insert(mesh.elements[e].vertices[c]);
      const Point &here = nodes[node], &there = middles.try_emplace(around, here).first->second;
      widest = std::max(widest, std::hypot(here[0] - there[0], here[1] - there[1], here[2] - there[2]));
    }
  }
  return widest;
}

TEST(RealMeshes, HaveTheClassesAndVolumesThatAnIndependentReaderFinds) {
  const std::filesystem::path folder = RICCI_REAL_MESHES;
  if (!std::filesystem::exists(folder))
    GTEST_SKIP() << "The example meshes of Neko and Nek5000 are not in " << folder;
  constexpr int unknown = -1;
  struct Expected {
    const char* file;
    int elements, curved, affine;
    double volume, tolerance = 1e-9;
  };
  for (const auto& expected : {Expected{"small_test_cyl.nmsh", 336, 48, 240, 7195.2878434407},
                               {"cylinder.nmsh", 1824, 96, 1344, 7195.2878434407},
                               {"cyl_boundary_layer.nmsh", 6939, 252, 5679, 29.992146059793},
                               {"tgv_512.nmsh", 512, 0, 512, 512},
                               {"poisson_128.nmsh", 128, 0, 128, 512},
                               {"2d_cylinder.nmsh", 722, 18, unknown, unknown},
                               {"hemi.re2", 2042, 328, 1292, 378.259, 1e-6},
                               {"ethier.re2", 32, 24, 0, 4.1252937010545},
                               {"rbc.re2", 3520, 3520, 0, 0.78539736099276},
                               {"mv_cyl_2d_v001.re2", 150, 0, unknown, unknown}}) {
    SCOPED_TRACE(expected.file);
    const Mesh mesh = read_mesh(folder / expected.file);
    const Geometry geometry(node_coordinates(mesh, 7));
    EXPECT_EQ(geometry.size(), expected.elements);
    EXPECT_EQ(geometry.curved.size(), expected.curved);
    // The files label their whole boundaries, so any other would be a vertex that was not merged.
    EXPECT_FALSE(boundary_sizes(mesh).contains(0));
    EXPECT_LT(widest_crack(mesh), 1e-6);
    if (expected.affine == unknown) continue;
    EXPECT_EQ(geometry.affine.size(), expected.affine);
    EXPECT_NEAR(geometry.volume / expected.volume, 1, expected.tolerance);
  }
}

}  // namespace
}  // namespace ricci::fem
