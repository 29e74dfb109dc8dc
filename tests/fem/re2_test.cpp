#include <numbers>

#include "fem/file_fixture.hpp"

namespace ricci::fem {
namespace {

using std::numbers::pi;
using Names = std::map<int, std::string>;

class Re2 : public MeshFileTest {
 protected:
  Re2() : MeshFileTest(".RE2") {}

  Mesh through_file(const Mesh& mesh) const { return read(Re2Writer()(mesh)); }

  static constexpr std::size_t header_bytes = 84, element_bytes = 200, record_bytes = 64;
};

TEST_F(Re2, KeepsEverythingInEachVersionAndByteOrder) {
  Mesh flat = distorted_rectangle({3, 2}, {false, true});
  flat.curved_edges = {{0, 3, CurvedEdge::Arc{2}}, {2, 1, CurvedEdge::Midpoint{{1.05, 0.25, 0}}}};
  for (Mesh mesh : {flat, distorted_box({1, 2, 3}, {true, true, false}), demo_mesh(), sixth_of_a_shell(2)})
    for (int form = 0; form < 8; ++form) {
      SCOPED_TRACE(form);
      mesh.boundary_names.clear();
      const Mesh found = read(Re2Writer(1 + form / 2, form % 2 == 1)(mesh));
      EXPECT_THAT(nodes_of(found, 2), close_to(nodes_of(mesh, 2), form < 2 ? 1e-6 : 0));
      EXPECT_EQ(connectivity_of(found), connectivity_of(mesh));
      EXPECT_EQ(found.vertex_count(), mesh.vertex_count());
      EXPECT_EQ(joints_of(found), joints_of(mesh));
      EXPECT_EQ(boundary_sizes(found), boundary_sizes(mesh));
    }
}

TEST_F(Re2, CodesNameBoundaries) {
  Mesh mesh = box({1, 1, 1});
  mesh.boundary_names = {{1, "v"}, {3, "W"}, {4, "W"}, {5, "SYM"}, {6, "E"}};
  mesh = through_file(mesh);
  EXPECT_EQ(mesh.boundary_names, (Names{{0, "unlabelled"}, {1, "SYM"}, {3, "W"}, {4, "v"}}));
  EXPECT_EQ(boundary_sizes(mesh), (std::map<int, std::int64_t>{{0, 1}, {1, 1}, {2, 1}, {3, 2}, {4, 1}}));
  EXPECT_EQ(mesh.zones[0].kind, ZoneFacet::Kind::Inlet);
}

TEST_F(Re2, NumbersBesideCodesAreLabels) {
  Mesh mesh = rectangle({1, 1});
  mesh.boundary_names.clear();
  std::string bytes = Re2Writer()(mesh);
  while (bytes.find("MSH") != std::string::npos) bytes.replace(bytes.find("MSH"), 3, "W  ");
  EXPECT_EQ(boundary_labels(read(bytes), "W"), (std::vector{1, 2, 3, 4}));
}

TEST_F(Re2, ASolidTakesItsBoundaryFromTheSecondField) {
  Mesh mesh = box({2, 1, 1});
  for (auto& [label, name] : mesh.boundary_names) name = "W";
  std::string bytes = Re2Writer()(mesh), second = bytes.substr(header_bytes + 2 * element_bytes + 8);
  std::ranges::replace(second, 'W', 't');
  bytes += second;
  EXPECT_EQ(read(bytes).boundary_names, (Names{{1, "W"}}));
  EXPECT_EQ(read(with(bytes, 25, '1')).boundary_names, (Names{{1, "t"}}));
}

TEST_F(Re2, MergesNoisyVerticesOfAnySize) {
  // The cells' widths span nine orders of magnitude.
  const Mesh graded = moved(box({30, 3, 3}), [](const Point& p) {
    return Point{std::exp2(-30 * (1 - p[0])), p[1], p[2]};
  });
  Mesh noisy = graded;
  const Values noise = random_values(24 * noisy.size(), 1);
  for (std::size_t next = 0; Hexahedron & element : noisy.elements)
    for (Point& corner : element.corners)
      for (const double size = corner[0]; double& coordinate : corner)
        coordinate += 5e-4 * size * noise[next++];
  EXPECT_EQ(connectivity_of(through_file(noisy)), connectivity_of(graded));
}

TEST_F(Re2, SphericalFacesLieOnTheirSpheres) {
  Mesh shell = through_file(sixth_of_a_shell(2));
  EXPECT_NEAR(volume_of(shell, 13), 4 * pi / 3 * (8 - 1) / 6, 1e-11);
  // An edge that is also given a curve still follows the sphere.
  const Values before = nodes_of(shell, 4);
  shell.curved_edges.push_back({0, 0, CurvedEdge::Arc{3}});
  EXPECT_THAT(nodes_of(shell, 4), close_to(before, 1e-15));
  std::get<CurvedFacet::Sphere>(shell.curved_facets[1].shape).radius = 3;
  expect_refusal(Re2Writer()(shell), "face 6 of element 1 has a corner 2");
}

TEST_F(Re2, JoinsSectorsThatAreTurnedByAnyAngle) {
  for (const double angle : {0.3, pi / 2, pi, 1.7 * pi}) {
    SCOPED_TRACE(angle);
    const Mesh sector = moved(box({2, 8, 2}, {false, true, false}), [&](const Point& p) {
      return Point{(1 + p[0]) * std::cos(angle * p[1]), (1 + p[0]) * std::sin(angle * p[1]), p[2]};
    });
    EXPECT_EQ(joints_of(through_file(sector)), joints_of(sector));
  }
}

TEST_F(Re2, NamesAByteWhereverItIsCutShort) {
  const std::string bytes = Re2Writer()(sixth_of_a_shell(1));
  for (std::size_t length = 0; length < bytes.size(); length += 4)
    expect_refusal(bytes.substr(0, length), "byte");
}

TEST_F(Re2, NamesWhatIsWrong) {
  Mesh mesh = sixth_of_a_shell(1);
  const std::string bytes = Re2Writer()(mesh);
  constexpr std::size_t curves_at = header_bytes + element_bytes, zones_at = curves_at + 8 + 2 * record_bytes;
  expect_refusal(with(bytes, 4, '5'), "starts with '#v005'");
  expect_refusal(std::string(bytes).replace(5, 9, "200000001"),
                 "from byte 84, 200000001 elements need 40000000200 bytes");
  expect_refusal(with(bytes, 16, 'x'), "at byte 14, the dimension is 'x'");
  expect_refusal(with(bytes, 80, 1.0F), "at byte 80, the mark is not 6.54321");
  expect_refusal(with(bytes, header_bytes + 8, HUGE_VAL), "at byte 92, a corner of element 1 is not finite");
  expect_refusal(with(bytes, curves_at, 2e9), "2000000000 curves need");
  expect_refusal(with(bytes, curves_at, 0.5), "the count of curves is 0.5");
  expect_refusal(with(bytes, curves_at + 16, 6.0), "of element 1 has a corner");
  expect_refusal(with(bytes, curves_at + record_bytes, 'x'), "kind 'x'");
  expect_refusal(with(bytes, zones_at + 8, 2.0), "a boundary's element is 2");
  expect_refusal(with(bytes, zones_at + record_bytes, 0x202050), "the periodic partner's element is 0");
  mesh.curved_facets.push_back(mesh.curved_facets[0]);
  expect_refusal(Re2Writer()(mesh), "face 5 of element 1 is curved twice");

  expect_refusal(Re2Writer()(replicate(rectangle({2, 1}), 2)), "overlap");
  mesh = rectangle({2, 1});
  mesh.elements[1].corners[3] = {0.6, 0.1, 0};
  expect_refusal(Re2Writer()(mesh), "element 2 is inverted");
}

}  // namespace
}  // namespace ricci::fem
