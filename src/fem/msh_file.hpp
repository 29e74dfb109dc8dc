// What a Gmsh file says, whatever its version.
#pragma once

#include "ricci/error.hpp"
#include "ricci/fem/mesh.hpp"

namespace ricci::fem {

/// Gmsh places the middle of a straight edge by iteration. A bulge below this part of the width is its error.
inline constexpr double negligible_bulge = 1e-9;

struct MshFile {
  using Key = std::pair<int, int>;  ///< a dimension and a tag

  struct Cell {
    std::int64_t tag;
    std::int64_t first_node;  ///< in `cell_nodes`
    int node_count;
    int entity;
    int physical;  ///< in version 2, where a cell is repeated for each group; otherwise 0
  };
  /// A point, curve, surface or volume of the model. Version 2 describes none.
  struct Entity {
    std::vector<int> groups;
    std::vector<Key> parts;           ///< its boundary, and the pieces that partitions cut it into
    std::vector<std::int32_t> nodes;  ///< that lie inside it, unless it is a volume
  };
  /// Makes an entity periodic with its master.
  struct Link {
    int dimension, entity, master;
    std::vector<double> transformation;              ///< from the master: 4 x 4 by rows, if it is given
    std::vector<std::array<std::int32_t, 2>> pairs;  ///< of nodes: the entity's, and the master's
  };

  std::span<const std::int32_t> nodes_of(const Cell& cell) const {
    return std::span(cell_nodes).subspan(cell.first_node, cell.node_count);
  }

  /// Whether version 2 lists the cell again, for another group.
  bool repeats(const Cell& previous, const Cell& cell) const;
  std::vector<int> groups_of(int dimension, const Cell& cell) const;

  std::vector<Point> nodes;  ///< in the order of their tags; everything here refers to them by place
  std::array<std::vector<Cell>, 4> cells;  ///< by dimension
  std::vector<std::int32_t> cell_nodes;
  std::map<Key, Entity> entities;
  std::map<Key, std::string> group_names;
  std::vector<Link> links;
};

enum class MshShapes : std::uint8_t { Boxes, Any };

/// For a file that is refused only because its shapes are not all boxes.
class OtherShapesError : public Error {
 public:
  using Error::Error;
};

MshFile parse_msh_file(std::string_view bytes, const std::string& name, MshShapes shapes = MshShapes::Boxes);

}  // namespace ricci::fem
