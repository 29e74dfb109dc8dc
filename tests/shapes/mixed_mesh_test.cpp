#include <unistd.h>

#include <cmath>
#include <numeric>

#include "ricci/fem/expansion.hpp"
#include "support.hpp"

namespace ricci::fem {
namespace {

double volume_of(const MixedMesh& mesh) {
  const std::vector<double> weights = Expansion(mesh, 3, 5).weights().to_vector<double>();
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

std::vector<std::int32_t> vertices_of(const MixedMesh& mesh, const LabelledFacet& facet) {
  const CellGroup& group = mesh.groups[facet.group];
  std::vector<std::int32_t> vertices;
  for (const int vertex : reference_cell(group.shape).facets[facet.facet])
    vertices.push_back(group.nodes_of(facet.cell)[vertex]);
  std::ranges::sort(vertices);
  return vertices;
}

/// Each facet has two cells, or one and the label of the side of the unit box that it lies on.
void expect_closed_box(const MixedMesh& mesh) {
  verify(mesh);
  std::map<std::vector<std::int32_t>, int> uses;
  for (int group = 0; group < std::ssize(mesh.groups); ++group)
    for (std::int32_t cell = 0; cell < mesh.groups[group].size(); ++cell)
      for (int facet = 0; facet < std::ssize(reference_cell(mesh.groups[group].shape).facets); ++facet)
        ++uses[vertices_of(mesh, {group, cell, facet})];
  for (const LabelledFacet& facet : mesh.facets) {
    ++uses[vertices_of(mesh, facet)];
    for (const std::int32_t vertex : vertices_of(mesh, facet))
      EXPECT_EQ(mesh.points[vertex][(facet.label - 1) / 2], (facet.label - 1) % 2);
  }
  for (const auto& [vertices, count] : uses) EXPECT_EQ(count, 2);
  EXPECT_EQ(mesh.facet_names.at(2), "xmax");
}

TEST(MixedMesh, BoxesConform) {
  for (const Distortion distortion : {Distortion::None, Distortion::Vertices, Distortion::Curved}) {
    for (const CellShape shape : cell_shapes) expect_closed_box(box_of(shape, {3, 2, 2}, distortion));
    expect_closed_box(mixed_box(2, {3, 2}, distortion));
    expect_closed_box(mixed_box(3, {6, 2, 2}, distortion));
  }
  EXPECT_EQ(mixed_box(3, {3, 1, 1}).groups.size(), 4);
  EXPECT_REFUSED(box_of(CellShape::Prism, {1, 1, 0}), "at least one brick");
}

TEST(MixedMesh, NodeFunctionsReproducePolynomials) {
  for (const CellShape shape : cell_shapes)
    for (const int order : {1, 2}) {
      const ReferenceCell& cell = reference_cell(shape);
      const auto height = [](const Point& x) { return 0.5 + x[0] - 2 * x[1] + 3 * x[2]; };
      const std::vector<Point> nodes = cell.nodes(order);
      std::vector<Point> targets = nodes;
      targets.push_back({0.1, cell.dimension > 1 ? 0.2 : 0, cell.dimension > 2 ? 0.4 : 0});
      for (std::size_t target = 0; target < targets.size(); ++target) {
        const auto functions = node_functions(shape, order, targets[target]);
        NodeFunction sum;
        for (std::size_t node = 0; node < nodes.size(); ++node) {
          EXPECT_TRUE(target == nodes.size() || functions[node].value == (node == target ? 1 : 0));
          sum.value += std::pow(height(nodes[node]), order) * functions[node].value;
          for (int a = 0; a < 3; ++a)
            sum.gradient[a] += std::pow(height(nodes[node]), order) * functions[node].gradient[a];
        }
        EXPECT_NEAR(sum.value, std::pow(height(targets[target]), order), 1e-14);
        for (int a = 0; a < cell.dimension; ++a)
          EXPECT_NEAR(sum.gradient[a],
                      order * std::pow(height(targets[target]), order - 1) * (Point{1, -2, 3}[a]), 1e-13);
      }
    }
}

TEST(MixedMesh, ComesFromHexahedra) {
  expect_closed_box(to_mixed(distorted_box({3, 2, 2})));
  expect_closed_box(to_mixed(distorted_rectangle({3, 2})));
  EXPECT_EQ(to_mixed(box({3, 1, 1}, {true, false, false})).facets.size(), 12);

  // A parabola that bulges by h adds 2/3 h to a unit square.
  Mesh bent = rectangle({2, 1});
  bent.curved_edges.push_back({1, 1, CurvedEdge::Midpoint{{1.3, 0.5, 0}}});
  const MixedMesh mesh = separate_regular(to_mixed(bent));
  EXPECT_EQ(mesh.points.size(), 15);
  EXPECT_NEAR(volume_of(mesh), 1.2, 1e-14);
  expect_closed_box(mesh);
  const Expansion expansion(mesh, 2);
  ASSERT_EQ(expansion.groups().size(), 2);
  EXPECT_FALSE(expansion.groups()[0].is_deformed);
  EXPECT_TRUE(expansion.groups()[1].is_deformed);
}

TEST(MixedMesh, VerifyNamesTheFault) {
  const auto changed = [](void (*change)(MixedMesh&)) {
    MixedMesh mesh = mixed_box(2, {2, 1});
    change(mesh);
    verify(mesh);
  };
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.groups[1].nodes[4] = 6; }),
                 "triangle 1 of group 1 has node 6");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.groups[1].nodes.pop_back(); }),
                 "each cell needs a label and 3 nodes");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.points[3][1] = -1; }),
                 "quadrilateral 0 of group 0 is inverted");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.points[3][2] = 1; }), "z of point 3 is not 0");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.points[3][0] = NAN; }), "point 3 is not finite");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.groups[0].order = 3; }), "order 1 or 2");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.dimension = 3; }), "the mesh has 3 dimensions");
  EXPECT_REFUSED(changed([](auto& mesh) { mesh.facets[0].cell = 2; }), "does not exist");
}

/// A square, and a triangle on its right, in the plane z = 2.
MixedMesh read_house(const std::vector<std::string>& elements, const std::string& roof = "2 0.5 2") {
  std::string text =
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n2\n1 4 \"eaves\"\n2 9 "
      "\"roof\"\n$EndPhysicalNames\n"
      "$Nodes\n5\n1 0 0 2\n2 1 0 2\n3 1 1 2\n4 0 1 2\n5 " +
      roof + "\n$EndNodes\n$Elements\n" + std::to_string(elements.size());
  for (const std::string& element : elements) text += "\n" + element;
  const std::filesystem::path file = testing::TempDir() + "ricci-house-" + std::to_string(getpid()) + ".msh";
  test::write_file(file, text + "\n$EndElements\n");
  const std::shared_ptr<void> removal(nullptr, [&](void* /*nothing*/) { std::filesystem::remove(file); });
  return read_mixed_mesh(file);
}

TEST(MixedMesh, ReadsGmshsLabelsAndTurnsSurfacesOver) {
  const MixedMesh mesh =
      read_house({"1 1 2 4 1 3 2", "2 3 2 0 1 1 2 3 4", "3 2 2 9 2 2 3 5", "4 2 2 8 2 2 3 5"});
  EXPECT_EQ(mesh.dimension, 2);
  EXPECT_EQ(mesh.size(), 2);
  EXPECT_NEAR(volume_of(mesh), 1.5, 1e-14);
  EXPECT_EQ(mesh.cell_names.at(mesh.groups.at(1).labels.at(0)), "roof");
  ASSERT_EQ(mesh.facets.size(), 1);
  EXPECT_EQ(mesh.facet_names.at(mesh.facets[0].label), "eaves");
  for (const std::int32_t vertex : vertices_of(mesh, mesh.facets[0])) EXPECT_EQ(mesh.points[vertex][0], 1);
}

TEST(MixedMesh, RefusesAGmshFileByItsElement) {
  const std::string square = "2 3 2 0 1 1 2 3 4", triangle = "7 2 2 0 1 2 5 3";
  EXPECT_REFUSED(read_house({square, "6 2 2 0 1 2 3 5"}), "element 6 is inverted or flat");
  EXPECT_REFUSED(read_house({square, triangle}, "2 0.5 3"), "element 7 leaves z = 2");
  EXPECT_REFUSED(read_house({square, triangle, "8 2 2 0 1 5 3 2"}), "elements 2, 7 and 8 share a facet");
  EXPECT_REFUSED(read_house({square, "3 1 2 4 1 1 3"}), "element 3, of physical group 4, is no facet");
  EXPECT_REFUSED(read_house({square, "3 1 2 4 1 2 5"}), "element 3, of physical group 4, is no facet");
  EXPECT_REFUSED(read_house({"5 2 2 0 1 2 6 3"}), "element 5 has node 6");
  EXPECT_REFUSED(read_house({"5 21 2 0 1 1 2 3 4 5 1 2 3 4 5"}),
                 "element 5 is a triangle of order 3 or more");
  EXPECT_REFUSED(read_house({"5 15 2 0 1 1"}), "it has no cells");
}

}  // namespace
}  // namespace ricci::fem
