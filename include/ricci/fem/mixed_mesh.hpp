// Meshes with cells of any shape. Cells, vertices, edges and facets count from 0.
#pragma once

#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

enum class CellShape : std::uint8_t {
  Segment,
  Quadrilateral,
  Triangle,
  Hexahedron,
  Tetrahedron,
  Prism,
  Pyramid
};

inline constexpr std::array cell_shapes{CellShape::Segment,    CellShape::Quadrilateral, CellShape::Triangle,
                                        CellShape::Hexahedron, CellShape::Tetrahedron,   CellShape::Prism,
                                        CellShape::Pyramid};

/// "segment", "quadrilateral" and so on.
const char* name_of(CellShape shape);
/// The Error for another word lists the names.
CellShape cell_shape_named(std::string_view name);

/// A cell with vertex 0 at the origin and edges of length 1 along the axes, numbered as in Basix. The
/// vertices of a quadrilateral, whether a cell or a facet, are in tensor order and do not go round.
struct ReferenceCell {
  int dimension = 0;
  double volume = 0;
  std::vector<Point> vertices;
  std::vector<std::array<int, 2>> edges;
  std::vector<std::vector<int>> facets;  ///< the vertices of each

  /// For each node of a geometry of order 1 or 2, the vertices whose mean it is. The vertices come first.
  /// Order 2 adds the middles of the edges, of the quadrilateral faces, and of a hexahedron.
  std::vector<std::vector<int>> node_vertices(int order) const;
  /// Where those nodes lie.
  std::vector<Point> nodes(int order) const;
};

const ReferenceCell& reference_cell(CellShape shape);

struct NodeFunction {
  double value = 0;
  Point gradient{};
};

/// At one reference point, the function of each node that is 1 there and 0 at the other nodes. A pyramid's
/// are rational, and at its apex their gradients are the limits along the line from the middle of its base.
std::vector<NodeFunction> node_functions(CellShape shape, int order, const Point& point);

/// Cells of one shape.
struct CellGroup {
  CellShape shape = CellShape::Hexahedron;
  int order = 1;                    ///< of the geometry: 1 or 2
  std::vector<std::int32_t> nodes;  ///< [cells, nodes_per_cell()], as places among the mesh's points
  std::vector<int> labels;          ///< one for each cell; 0 where there is none

  std::int64_t size() const { return std::ssize(labels); }
  int nodes_per_cell() const;
  std::span<const std::int32_t> nodes_of(std::int64_t cell) const {
    const std::size_t count = nodes.size() / labels.size();
    return std::span(nodes).subspan(cell * count, count);
  }
};

struct LabelledFacet {
  int group = 0;
  std::int32_t cell = 0;
  int facet = 0;
  int label = 0;
};

/// Cells that share a node are joined there. Their Jacobians are positive.
struct MixedMesh {
  int dimension = 3;
  std::vector<Point> points;  ///< their coordinates beyond the dimension are 0
  std::vector<CellGroup> groups;
  /// A facet is listed once for each of its labels, and from one side only if it lies inside the mesh.
  std::vector<LabelledFacet> facets;
  /// Of the labels that have a name.
  std::map<int, std::string> cell_names, facet_names;

  /// The count of cells in all groups.
  std::int64_t size() const;
};

/// Throws an Error that names the first point, cell or facet that breaks the rules above.
void verify(const MixedMesh& mesh);

/// Reads a Gmsh file with cells of any shapes, of order 1 or 2, or whatever else read_mesh() does. There is a
/// group for each shape and order, with its cells in the file's order. Labels are physical groups; of
/// several, a cell keeps the first.
MixedMesh read_mixed_mesh(const std::filesystem::path& file);
/// Of order 2 if anything is curved, so that arcs and spheres are only interpolated. Periodic facets become
/// facets without a label.
MixedMesh to_mixed(const Mesh& mesh);
/// Splits each group into its affine cells and the others, since operators are faster on the former.
MixedMesh separate_regular(MixedMesh mesh);

enum class Distortion : std::uint8_t {
  None,
  Vertices,  ///< interior vertices move at random, and edges stay straight
  Curved     ///< a smooth map, which keeps the box, bends cells of order 2
};

/// The unit interval, square or cube, cut into equal bricks along as many axes as the shape has. A brick
/// makes 2 triangles or prisms, or 6 tetrahedra or pyramids. The sides have the labels 1 to 6 and the names
/// xmin, xmax, ymin, ymax, zmin and zmax.
MixedMesh box_of(CellShape shape, std::array<int, 3> bricks, Distortion distortion = Distortion::None);
/// The same in 2 or 3 dimensions, with shapes that change along x. Three bricks that way give all of them.
MixedMesh mixed_box(int dimension, std::array<int, 3> bricks, Distortion distortion = Distortion::None);

}  // namespace ricci::fem
