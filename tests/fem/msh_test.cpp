// Damaged files, and what today's Gmsh does not write. tests/python/test_gmsh.py reads what it does.
#include "fem/file_fixture.hpp"

namespace ricci::fem {
namespace {

// Two unit squares side by side, periodic along x. Only the transformation says which nodes are joined.
const std::string version2 = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
1
1 7 "the floor"
$EndPhysicalNames
$Nodes
6
1 0 0 0
2 1 0 0
3 2 0 0
4 0 1 0
5 1 1 0
900 2 1 0
$EndNodes
$Elements
5
11 1 2 7 1 1 2
12 1 2 0 2 3 900
13 1 2 0 4 4 1
14 3 2 0 1 1 2 5 4
15 3 2 0 1 2 3 900 5
$EndElements
$Periodic
1
1 2 4
Affine 1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1
0
$EndPeriodic
)";

const std::string version4 = R"($MeshFormat
4.1 0 8
$EndMeshFormat
$PhysicalNames
1
1 7 "the floor"
$EndPhysicalNames
$Entities
1 3 0 0
1 0 0 0 0
1 0 0 0 2 0 0 1 -7 0
2 2 0 0 2 1 0 0 0
4 0 0 0 0 1 0 0 1 -1
$EndEntities
$Nodes
4 6 1 900
0 1 0 1
1
0 0 0
1 4 0 1
4
0 1 0
1 2 0 2
3
900
2 0 0
2 1 0
2 1 0 2
2
5
1 0 0
1 1 0
$EndNodes
$Elements
2 3 11 15
1 1 1 1
11 1 2
2 1 3 2
14 1 2 5 4
15 2 3 900 5
$EndElements
$Periodic
1
1 2 4
16 1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1
0
$EndPeriodic
)";

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size())
    text.replace(at, old.size(), with);
  return text;
}

/// One unit square in version 2.2.
std::string binary_square(bool is_big_endian) {
  std::string bytes = "$MeshFormat\n2.2 1 8\n";
  const auto put = [&](auto... values) {
    ((append(bytes, values), is_big_endian ? std::reverse(bytes.end() - sizeof values, bytes.end()) : void()),
     ...);
  };
  put(1);
  bytes += "\n$EndMeshFormat\n$Nodes\n4\n";
  put(1, 0.0, 0.0, 0.0, 2, 1.0, 0.0, 0.0, 3, 1.0, 1.0, 0.0, 4, 0.0, 1.0, 0.0);
  bytes += "\n$EndNodes\n$Elements\n1\n";
  put(3, 1, 0, 1, 1, 2, 3, 4);
  return bytes + "\n$EndElements";
}

class Msh : public MeshFileTest {
 protected:
  Msh() : MeshFileTest(".msh") {}

  void expect(const std::string& text, const std::string& old, const std::string& with,
              const std::string& words) const {
    expect_refusal(replaced(text, old, with), words);
  }
};

TEST_F(Msh, ReadsTextHoweverItIsSaved) {
  const Mesh expected = moved(rectangle({2, 1}, {true, false}), [](const Point& p) {
    return Point{2 * p[0], p[1], p[2]};
  });
  for (const std::string& text : {version2, version4})
    for (const std::string& saved :
         {text, "\xEF\xBB\xBF" + replaced(text, "\n", " \r\n\r\n"), text.substr(0, text.size() - 1),
          "$Comments\n$Nodes\n$EndComments\n" + replaced(text, " 0 ", "\t+0  ")}) {
      const Mesh mesh = read(saved);
      EXPECT_EQ(nodes_of(mesh, 1), nodes_of(expected, 1));
      EXPECT_EQ(connectivity_of(mesh), connectivity_of(expected));
      EXPECT_EQ(joints_of(mesh), joints_of(expected));
      EXPECT_EQ(boundary_sizes(mesh), (std::map<int, std::int64_t>{{0, 3}, {7, 1}}));
      EXPECT_EQ(boundary_labels(mesh, "the floor"), std::vector{7});
    }
}

TEST_F(Msh, ReadsEitherByteOrder) {
  for (const bool is_big_endian : {false, true})
    EXPECT_EQ(nodes_of(read(binary_square(is_big_endian)), 1), nodes_of(rectangle({1, 1}), 1));
}

TEST_F(Msh, NamesAPlaceWhereverItIsCutShort) {
  const std::string binary = binary_square(false);
  for (std::size_t length = 24; length < binary.size(); ++length)
    expect_refusal(binary.substr(0, length), "byte");
  for (const std::string& text : {version2, version4})
    for (std::size_t length = 0; length < text.size() - 1; ++length)
      if (const auto cut = text.substr(0, length);
          !cut.ends_with("$EndElements") && !cut.ends_with("$EndElements\n"))
        expect_refusal(cut, "line");
}

TEST_F(Msh, RefusesCountsThatLie) {
  expect(version2, "$Nodes\n6", "$Nodes\n999999999999", "from line 10, 999999999999 nodes need at least");
  expect(version2, "$Nodes\n6", "$Nodes\n7", "at line 16, '$EndNodes' stands where a node's tag should");
  expect(version2, "$Elements\n5", "$Elements\n4", "at line 23, '15' stands where $EndElements should");
  expect(version4, "2 1 3 2\n", "2 1 3 2000000000\n", "2000000000 elements need at least");
  expect(version4, "4 6 1 900", "4 7 1 900", "after 6 nodes, but it announced 7");
  expect(binary_square(false), "$Nodes\n4", "$Nodes\n2000000000", "2000000000 nodes need");
}

TEST_F(Msh, NamesTheLineOrTheElement) {
  expect(version4, "\n", "\r", "at line 1, lines end in CR alone");
  expect(version4, "4.1", "4", "at line 2, the version is 4,");
  expect(version2, "3 2 0 0", "3 2,5 0 0", "at line 12, '2,5' stands where a coordinate should");
  expect(version2, "3 2 0 0", "3 nan 0 0", "at line 12, a coordinate is not finite");
  expect(version2, "3 2 0 0", "3 2 0", "at line 12, the line ends before a coordinate");
  expect(version2, "3 2 0 0", "2 2 0 0", "node 2 twice");
  expect(version2, "1 2 5 4", "1 2 5 4 3", "at line 22, the line goes on too long");
  expect(version2, "1 2 5 4", "1 2 5 8", "at line 22, element 14 has node 8");
  expect(version2, "14 3 2", "14 6 2", "at line 22, element 14 is a prism");
  expect(version2, "2 3 900 5", "2 5 900 3", "element 15 is inverted");
  expect(version2, "2 3 900 5", "2 5 4 1", "elements 14 and 15 overlap");
  expect(version2, "7 1 1 2", "7 1 1 3", "element 11, of physical group 7, is no facet");
  expect(version2, "Affine 1 0 0 2", "Affine 1 0 0 3", "the node at (2, 0, 0) has no partner");
  expect(version2, "0\n$EndPeriodic", "2\n3 4\n900 1\n$EndPeriodic", "elements 15 and 14 are periodic, but");
  expect(version2, "0\n$EndPeriodic", "2\n3 1\n900 5\n$EndPeriodic", "element 15 to nodes that are no facet");
}

}  // namespace
}  // namespace ricci::fem
