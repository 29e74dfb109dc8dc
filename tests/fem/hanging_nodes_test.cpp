#include <numbers>

#include "fem/file_fixture.hpp"
#include "fem/shuffled.hpp"

namespace ricci::fem {
namespace {

using testing::HasSubstr;
using Cells = std::array<int, 3>;

/// Two unit boxes with vertices of their own, the second moved by `shift`. No cells along z make them
/// squares. Only the outer sides have labels, and those of `walls` between them: 1 for the first box's, 2 for
/// the second's.
Mesh two_blocks(Cells left, Cells right, int walls = 0, Point shift = {1, 0, 0}) {
  const auto block = [](Cells cells, int inner_side, bool is_wall) {
    Mesh mesh = cells[2] == 0 ? rectangle({cells[0], cells[1]}) : box(cells);
    std::erase_if(mesh.zones, [&](const ZoneFacet& zone) { return zone.facet == inner_side && !is_wall; });
    return mesh;
  };
  Mesh mesh = block(left, 1, (walls & 1) != 0);
  const Mesh second = block(right, 0, (walls & 2) != 0);
  const std::int64_t vertices = mesh.vertex_count();
  for (ZoneFacet zone : second.zones) {
    zone.element += static_cast<std::int32_t>(mesh.size());
    mesh.zones.push_back(zone);
  }
  for (Hexahedron element : second.elements) {
    for (std::int64_t& vertex : element.vertices) vertex += vertices;
    for (Point& corner : element.corners)
      for (int d = 0; d < 3; ++d) corner[d] += shift[d];
    mesh.elements.push_back(element);
  }
  return mesh;
}

/// Oblique, far from the origin, and with cells that are a thousand times as long as they are wide.
Mesh awkward(const Mesh& mesh) {
  return moved(mesh, [](const Point& p) {
    const auto [x, y, z] = p;
    return Point{50 + 0.6e-3 * x - 0.8 * y, 0.8e-3 * x + 0.6 * y, z};
  });
}

bool hangs(const Mesh& mesh) {
  try {
    Space(mesh, 1);
    return false;
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), HasSubstr("hanging nodes"));
    return true;
  }
}

TEST(HangingNodes, AreFoundHoweverTheBlocksDiffer) {
  for (unsigned seed = 0;
       const Mesh& mesh :
       {two_blocks({1, 1, 0}, {2, 2, 0}), two_blocks({3, 9, 0}, {1, 3, 0}), two_blocks({1, 1, 1}, {2, 2, 2}),
        two_blocks({2, 5, 4}, {2, 5, 8}), two_blocks({1, 2, 3}, {1, 3, 2}),
        two_blocks({1, 4, 4}, {1, 4, 4}, 0, {1, 0.125, 0}), two_blocks({1, 1, 1}, {2, 2, 2}, 1),
        two_blocks({1, 1, 1}, {2, 2, 2}, 2)}) {
    EXPECT_TRUE(hangs(mesh)) << seed;
    EXPECT_TRUE(hangs(shuffled(awkward(mesh), ++seed))) << seed;
  }
}

TEST(HangingNodes, AreFoundOnACurve) {
  Mesh mesh = moved(two_blocks({1, 1, 0}, {2, 2, 0}), [](const Point& p) {
    const auto [x, y, z] = p;
    const double angle = y * std::numbers::pi / 4;
    return Point{(1 + x) * std::cos(angle), (1 + x) * std::sin(angle), z};
  });
  mesh.curved_edges.push_back({0, 1, CurvedEdge::Arc{2}});
  EXPECT_TRUE(hangs(mesh));
  for (const std::int32_t element : {1, 3}) mesh.curved_edges.push_back({element, 3, CurvedEdge::Arc{-2}});
  EXPECT_TRUE(hangs(mesh));
}

TEST(HangingNodes, AreNotSeenInSlitsBafflesOrCopies) {
  Mesh bare = distorted_box({3, 4, 1});
  bare.zones.clear();
  const Mesh wedge = moved(two_blocks({2, 16, 2}, {2, 16, 2}, 0, {1 + 1e-9, 0, 0}), [](const Point& p) {
    const auto [x, y, z] = p;
    return Point{x > 1 ? x + 0.01 * y : x, y, z};
  });
  for (unsigned seed = 0;
       const Mesh& mesh :
       {two_blocks({2, 3, 0}, {4, 3, 0}), two_blocks({2, 3, 2}, {1, 3, 2}), wedge,
        two_blocks({1, 1, 1}, {2, 2, 2}, 3), two_blocks({1, 1, 1}, {2, 2, 2}, 0, {1.05, 0, 0}),
        two_blocks({1, 1, 1}, {2, 2, 2}, 0, {0, 0, 0}), bare, replicate(bare, 50),
        replicate(two_blocks({2, 3, 2}, {1, 3, 2}), 3)}) {
    EXPECT_FALSE(hangs(mesh)) << seed;
    EXPECT_FALSE(hangs(shuffled(awkward(mesh), ++seed))) << seed;
  }
}

struct HangingNodesInFiles : MeshFileTest {
  HangingNodesInFiles() : MeshFileTest(".nmsh") {}
};

TEST_F(HangingNodesInFiles, NameTheElementsAsTheFileDoes) {
  const Mesh mesh = two_blocks({1, 1, 0}, {1, 2, 0});
  expect_refusal(as_nmsh(mesh), "elements 1 and 2 touch at x = 1, y = 0.25");
  EXPECT_REFUSED(Space(mesh, 2), "counting from 0, elements 0 and 1 touch");
  EXPECT_EQ(read(as_nmsh(two_blocks({1, 1, 0}, {1, 2, 0}, 3))).size(), 3);
}

}  // namespace
}  // namespace ricci::fem
