#include "fem/file_fixture.hpp"

namespace ricci::fem {
namespace {

using Kind = ZoneFacet::Kind;

constexpr std::size_t header_bytes = 8, element_bytes = 228, zone_bytes = 36;

class Nmsh : public MeshFileTest {
 protected:
  Nmsh() : MeshFileTest(".nmsh") {
    const auto is_periodic = [](const ZoneFacet& zone) { return zone.kind == Kind::Periodic; };
    std::stable_partition(sample.zones.begin(), sample.zones.end(), is_periodic);
    sample.curved_edges = {{0, 0, CurvedEdge::Arc{2}}, {1, 9, CurvedEdge::Midpoint{{1.1, 0, 0.5}}}};
    bytes = as_nmsh(sample);
  }

  static constexpr std::size_t zones_at = header_bytes + 2 * element_bytes,
                               curves_at = zones_at + 4 + 10 * zone_bytes;
  Mesh sample = box({2, 1, 1}, {true, false, false});
  std::string bytes;
};

TEST_F(Nmsh, KeepsCornersZonesAndCurves) {
  for (const Mesh& mesh : {sample, replicate(sample, 2), box({1, 1, 1}), distorted_box({3, 3, 11}),
                           demo_mesh(), distorted_rectangle({3, 2})})
    EXPECT_EQ(as_nmsh(read(as_nmsh(mesh))), as_nmsh(mesh));
  EXPECT_EQ(replicate(read(bytes), 2).zones[10].partner_element, 3);
}

TEST_F(Nmsh, IgnoresTrailingBytes) { EXPECT_EQ(as_nmsh(read(bytes + std::string(999, 'x'))), bytes); }

TEST_F(Nmsh, NamesAByteWhereverItIsCutShort) {
  for (std::size_t length = 0; length < bytes.size(); length += 7)
    expect_refusal(bytes.substr(0, length), "byte");
}

TEST_F(Nmsh, RefusesCountsThatLie) {
  expect_refusal(with(bytes, 0, 2'000'000'000), "from byte 8, 2000000000 elements need 456000000000 bytes");
  expect_refusal(with(bytes, 0, -1), "count of elements is -1");
  expect_refusal(with(bytes, zones_at, 2'000'000'000), "2000000000 zone facets need");
  expect_refusal(with(bytes, curves_at, -5), "count of curved elements is -5");
}

TEST_F(Nmsh, SaysWhatElseAFileIs) {
  expect_refusal(with(bytes, 4, 3 << 24), "big-endian");
  expect_refusal("$MeshFormat\n", "no .nmsh file");
  EXPECT_REFUSED(read_nmsh("absent.nmsh"), "absent.nmsh");
  EXPECT_REFUSED(read_nmsh(testing::TempDir()), "cannot read");
}

TEST_F(Nmsh, NamesABadRecord) {
  expect_refusal(with(bytes, header_bytes + element_bytes + 8, std::nan("")),
                 "corner of element 2 is not finite");
  expect_refusal(with(bytes, zones_at + 4, 3), "at byte 468, a zone's element is 3");
  expect_refusal(with(bytes, zones_at + 4 + 8, 3), "periodic with facet 2 of element 3");
  expect_refusal(with(bytes, zones_at + 4 + 32, 8), "a zone's type is 8");
  expect_refusal(with(bytes, curves_at + 4, 0), "a curved element is 0");
  expect_refusal(with(bytes, bytes.size() - 4, 1), "edge 12 of element 2 has kind 1");
  for (Point& corner : sample.elements[1].corners) corner[2] = -corner[2];
  expect_refusal(as_nmsh(sample), "element 2 is inverted");
}

TEST_F(Nmsh, ClosesGapsBetweenVertexIds) {
  for (const int factor : {2, 100'000'000}) {
    Mesh sparse = sample;
    for (Hexahedron& element : sparse.elements)
      for (std::int64_t& vertex : element.vertices) vertex *= factor;
    EXPECT_EQ(as_nmsh(read(as_nmsh(sparse))), bytes);
  }
}

TEST_F(Nmsh, NamesLegacyZonesAndWhatIsLeftOut) {
  Mesh mesh = box({1, 1, 1});
  mesh.zones = {{Kind::Outlet, 0, 1},
                {Kind::Labelled, 0, 2, 1},
                {Kind::Wall, 0, 3},
                {Kind::Wall, 0, 4},
                {Kind::Wall, 0, 4}};
  mesh = read(as_nmsh(mesh));
  EXPECT_EQ(mesh.boundary_names, (std::map<int, std::string>{{0, "unlabelled"}, {2, "wall"}, {3, "outlet"}}));
  EXPECT_EQ(boundary_sizes(mesh), (std::map<int, std::int64_t>{{0, 2}, {1, 1}, {2, 2}, {3, 1}}));
}

TEST_F(Nmsh, FollowsTheIdsOfATwistedPeriodicZone) {
  Mesh cube = box({1, 1, 1}, {false, false, true});
  cube.zones.erase(cube.zones.begin(), cube.zones.begin() + 4);
  const std::size_t ids_at = header_bytes + element_bytes + 4 + 16;
  const std::string twisted =
      with(with(as_nmsh(cube), ids_at, std::array{1, 2, 3, 4}), ids_at + zone_bytes, std::array{4, 1, 2, 3});
  EXPECT_EQ(read(twisted).zones[0].partner_corners, (std::array{5, 7, 4, 6}));
  EXPECT_EQ(read(twisted).zones[1].partner_corners, (std::array{2, 0, 3, 1}));
}

TEST_F(Nmsh, RefusesElementsThatDisagree) {
  const auto expect = [&](const std::string& words, const auto& spoil) {
    Mesh mesh = sample;
    spoil(mesh);
    expect_refusal(as_nmsh(mesh), words);
  };
  expect("elements 1 and 2 put vertex 2 in places that are 0.125 apart",
         [](Mesh& mesh) { mesh.elements[1].corners[0][0] += 0.125; });
  expect("elements 1 and 3 overlap", [](Mesh& mesh) { mesh.elements.push_back(mesh.elements[0]); });
  expect("element 1 lies inside the mesh", [](Mesh& mesh) { mesh.zones[0].facet = 1; });
  expect("element 2 has two partners", [](Mesh& mesh) { mesh.zones[1].partner_facet = 2; });
  expect("element 1 is its own partner", [](Mesh& mesh) { mesh.zones[0] = {Kind::Periodic, 0, 0, 0, 0, 0}; });
  expect("elements 1 and 2 are periodic, but no translation or rotation",
         [](Mesh& mesh) { mesh.elements[1].corners[7][2] = 2; });
  expect("edge 1 of element 1 spans 0.5, so it is no arc of radius 0.2",
         [](Mesh& mesh) { mesh.curved_edges[0].shape = CurvedEdge::Arc{0.2}; });
}

}  // namespace
}  // namespace ricci::fem
