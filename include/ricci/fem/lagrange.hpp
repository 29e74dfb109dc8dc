// Lagrange elements on triangles, tetrahedra, quadrilaterals and hexahedra, and their spaces on a mesh.
//
// Reference cells, with their vertices, edges and facets, are those of Basix: the unit simplex, square or
// cube. A list of points is a Matrix with a row for each, and a column for each dimension.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ricci/array.hpp"
#include "ricci/fem/basis.hpp"
#include "ricci/fem/mixed_mesh.hpp"

namespace ricci::fem {

inline constexpr int max_lagrange_degree = 15;
inline constexpr int max_quadrature_degree = 127;

/// Points and weights on a reference cell, which may also be a segment.
struct QuadratureRule {
  Matrix points;
  std::vector<double> weights;  ///< they add up to the cell's measure
  /// If the points of a segment, square or cube are all the products of these, x fastest. Otherwise empty.
  std::vector<double> line_points;

  /// Exact for polynomials of this degree: in all variables together on a simplex, and otherwise in each.
  static QuadratureRule of_degree(CellShape shape, int degree);
  /// Checks a user's rule. If it is a product, it is put in the order of `line_points`.
  static QuadratureRule from_points(CellShape shape, Matrix points, std::vector<double> weights);

  int size() const { return points.rows; }
};

/// What the facets of a cell have in common.
struct ReferenceFacets {
  explicit ReferenceFacets(CellShape cell);

  CellShape cell;
  CellShape shape;
  /// The cell's vertices on each facet.
  std::vector<std::vector<int>> vertices;
  /// The symmetries of a facet: 2, 6 or 8, of which the first is the identity. In orientation o, vertex k of
  /// the reference facet lies at the cell's vertices[facet][orientations[o][k]].
  std::vector<std::vector<int>> orientations;
  /// A row for each facet: its outward normal, whose length is its measure over that of the reference facet.
  /// So n ds = |det J| J^-T normal dX, for a map with the Jacobian J.
  Matrix normals;

  int size() const { return static_cast<int>(vertices.size()); }
  /// Where points of the reference facet lie in the cell.
  Matrix embed(const Matrix& points, int facet, int orientation = 0) const;
};

/// The polynomials that are 1 at one node and 0 at the others. Copies share all.
class LagrangeElement {
 public:
  /// Gauss-Lobatto points along each axis, or Isaac's recursive nodes on a simplex. They come in the order of
  /// Basix: vertices, edges, faces, interior. Degree 0 has its node in the middle.
  LagrangeElement(CellShape shape, int degree);
  /// At a user's nodes, in any order. On a square or cube they must be the products of one set of points.
  LagrangeElement(CellShape shape, int degree, Matrix nodes);

  CellShape shape() const;
  int dimension() const { return nodes().columns; }
  int degree() const;
  int size() const { return nodes().rows; }
  const Matrix& nodes() const;
  /// Those that lie on a facet, in increasing order.
  std::vector<int> facet_nodes(int facet) const;

  /// Entry (q, i) is polynomial i at point q.
  Matrix values(const Matrix& points) const;
  /// Entry (axis * points.rows + q, i) is its slope along an axis.
  Matrix gradients(const Matrix& points) const;

  // The factors of a product, on a square or cube. Mirror symmetry holds bit for bit, as in a Basis.

  bool is_product() const { return !line_nodes().empty(); }
  /// In increasing order.
  const std::vector<double>& line_nodes() const;
  /// The node at each place of the product, x fastest.
  const std::vector<int>& product_order() const;
  Matrix line_values(std::span<const double> points) const;
  Matrix line_slopes(std::span<const double> points) const;

  bool operator==(const LagrangeElement& other) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

struct CellFacet {
  std::int32_t cell = 0;
  std::int32_t facet = 0;

  bool operator==(const CellFacet&) const = default;
};

struct InteriorFacet {
  std::array<CellFacet, 2> sides;  ///< the first has the lower cell, and is UFL's '+'
  /// A point of the reference facet is at one place if the first side embeds it in orientation 0, and the
  /// second in this one.
  std::int32_t orientation = 0;
};

/// Marks parts of a mesh. A facet may bear several labels, and be given from either side.
struct MeshLabels {
  std::vector<int> of_cells;  ///< one for each cell, or none
  std::vector<CellFacet> facets;
  std::vector<int> of_facets;  ///< one for each of `facets`
  std::map<int, std::string> facet_names;
};

/// Cells of one shape, each mapped from the reference cell by a Lagrange element. They may be mirrored.
/// Copies share all.
class LagrangeMesh {
 public:
  /// Throws if the mesh has several shapes.
  LagrangeMesh(const MixedMesh& mesh);
  /// Copies a user's arrays, from any device. `coordinates` is [V,d], or [V,3] with z = 0 for d = 2. `cells`
  /// is [E,n] integers, with the rows of `coordinates` at each cell's nodes.
  LagrangeMesh(const LagrangeElement& element, const View& coordinates, const View& cells);

  const LagrangeElement& element() const;
  CellShape shape() const { return element().shape(); }
  int dimension() const { return element().dimension(); }
  std::int64_t size() const { return cells().shape()[0]; }
  /// f64[V,d] on the host.
  const Array& coordinates() const;
  /// i32[E,n] on the host.
  const Array& cells() const;
  /// Whether every cell's map is affine, to within the rounding of its coordinates.
  bool is_affine() const;

  const MeshLabels& labels() const { return *labels_; }
  /// The same cells with other labels.
  LagrangeMesh with_labels(MeshLabels labels) const;
  /// The same mesh with its cells in the order of recursive bisection, and its points in the order in which
  /// they reach them. Neighbours then lie close in memory, as those of a mesher's file seldom do.
  LagrangeMesh sorted_for_locality() const;
  /// The facets whose vertices are these rows of coordinates(), in any order: integers [F,k].
  std::vector<CellFacet> find_facets(const View& vertices) const;

  // These lists are in the order of the cells. With labels, they hold what bears any of them, once.

  std::vector<std::int32_t> cells_with(std::span<const int> labels) const;
  const std::vector<CellFacet>& exterior_facets() const;
  std::vector<CellFacet> exterior_facets(std::span<const int> labels) const;
  const std::vector<InteriorFacet>& interior_facets() const;
  std::vector<InteriorFacet> interior_facets(std::span<const int> labels) const;

  /// Whether the two share their cells, whatever their labels.
  bool has_cells_of(const LagrangeMesh& other) const { return cells_ == other.cells_; }

  struct Cells;
  const Cells& topology() const { return *cells_; }

 private:
  std::shared_ptr<const Cells> cells_;
  std::shared_ptr<const MeshLabels> labels_;
};

enum class Continuity : std::uint8_t { Continuous, Discontinuous };

/// The nodes of an element on each cell of a mesh, with a number for each: its *dof*. A function is f64[N],
/// or f64[N,C] if it has several components. Copies share all.
class LagrangeSpace {
 public:
  /// Dofs are numbered in the order in which the cells reach them, but those inside cells come last, cell by
  /// cell. Those of a discontinuous space are cell * n + node.
  LagrangeSpace(LagrangeMesh mesh, LagrangeElement element, Continuity continuity = Continuity::Continuous);
  LagrangeSpace(const LagrangeMesh& mesh, int degree, Continuity continuity = Continuity::Continuous)
      : LagrangeSpace(mesh, LagrangeElement(mesh.shape(), degree), continuity) {}
  /// Copies a user's [E,n] integers. By default the size is one more than the largest. Throws if neighbours
  /// put one dof in two places, which shows a wrong order of the nodes.
  LagrangeSpace(LagrangeMesh mesh, LagrangeElement element, const View& dofs,
                std::optional<std::int64_t> size = {});

  const LagrangeMesh& mesh() const { return mesh_; }
  const LagrangeElement& element() const { return element_; }
  /// N.
  std::int64_t size() const { return size_; }
  /// i32[E,n] on the host.
  const Array& dofs() const { return dofs_; }

  /// f64[N,d] on the host. A dof that no cell has is at NaN.
  Array coordinates() const;
  /// f64[N] on the host. `f` runs on the calling thread.
  Array interpolate(const std::function<double(const Point&)>& f) const;
  /// f64[N,components] on the host.
  Array interpolate(int components, const std::function<void(const Point&, std::span<double>)>& f) const;

  /// Those on the exterior facets, in increasing order.
  std::vector<std::int32_t> boundary_dofs() const;
  /// Those on the facets, exterior or not, that bear any of these labels. Throws if none bears one of them.
  std::vector<std::int32_t> boundary_dofs(std::span<const int> labels) const;

 private:
  LagrangeMesh mesh_;
  LagrangeElement element_;
  Array dofs_;
  std::int64_t size_ = 0;
};

struct NamedFunction {
  std::string name;
  LagrangeSpace space;
  View values;  ///< [N] or [N,C], f64 or f32, on any device
};

/// Writes each cell as a Lagrange cell of the highest degree among the mesh and the functions. A vector of
/// two components gets a third, which ParaView needs to warp by it. The file appears whole or not at all.
void write_vtu(const std::filesystem::path& file, const LagrangeMesh& mesh,
               const std::vector<NamedFunction>& functions = {});

}  // namespace ricci::fem
