// Before version 5, Gmsh lists no pairs of nodes for a transfinite or extruded surface, which is what meshes
// of hexahedra mostly have. So the pairs that a link lacks are found from its transformation.
#include "fem/msh_links.hpp"

#include <set>

#include "fem/point.hpp"

namespace ricci::fem {
namespace {

using Nodes = std::set<std::int32_t>;

/// Adds the nodes that lie on an entity or on its boundary.
void add_closure(const MshFile& file, MshFile::Key key, Nodes& nodes) {
  std::set seen{key};
  for (std::vector waiting{key}; !waiting.empty();) {
    const auto found = file.entities.find(waiting.back());
    waiting.pop_back();
    if (found == file.entities.end()) continue;
    nodes.insert(found->second.nodes.begin(), found->second.nodes.end());
    for (const MshFile::Key& part : found->second.parts)
      if (seen.insert(part).second) waiting.push_back(part);
  }
}

/// Finds which of some nodes a link takes to a given point.
class Images {
 public:
  Images(const MshFile& file, const MshFile::Link& link, const Nodes& masters) {
    const auto& m = link.transformation;
    if (m.size() != 16) return;
    for (const std::int32_t node : masters) {
      const auto row = [&](int r) { return dot({m[r], m[r + 1], m[r + 2]}, file.nodes[node]) + m[r + 3]; };
      const Point image{row(0), row(4), row(8)};
      if (!std::isfinite(dot(image, image))) continue;
      images_.emplace_back(dot(image, slant), image, node);
      tolerance_ = std::max(tolerance_, 1e-6 * length(image - std::get<Point>(images_[0])));
    }
    std::sort(images_.begin(), images_.end());
  }

  /// -1 if there is none.
  std::int32_t nearest(const Point& point) const {
    const double key = dot(point, slant);
    std::pair best{tolerance_, -1};
    for (auto at = std::lower_bound(images_.begin(), images_.end(), Image{key - tolerance_, {}, 0});
         at != images_.end() && std::get<double>(*at) <= key + tolerance_; ++at)
      best = std::min(best, {length(std::get<Point>(*at) - point), std::get<std::int32_t>(*at)});
    return best.second;
  }

 private:
  /// No plane of a real mesh is square to this, so few nodes lie equally far along it.
  static constexpr Point slant{0.4142, 0.5772, 0.6931};
  using Image = std::tuple<double, Point, std::int32_t>;

  std::vector<Image> images_;
  double tolerance_ = 0;
};

}  // namespace

std::unordered_map<std::int64_t, Masters> masters_of_vertices(const MshFile& file, const Draft& draft,
                                                              std::span<const std::int32_t> vertex_of_node) {
  if (file.links.empty()) return {};
  const int dimension = draft.mesh.dimension - 1;
  // Version 2 knows entities only by their cells, and later ones may not save those.
  std::map<int, Nodes> nodes_of_cells;
  for (const MshFile::Cell& cell : file.cells[dimension])
    for (const std::int32_t node : file.nodes_of(cell)) nodes_of_cells[cell.entity].insert(node);
  const auto corners_on = [&](int entity) {
    Nodes nodes = nodes_of_cells[entity];
    add_closure(file, {dimension, entity}, nodes);
    std::erase_if(nodes, [&](std::int32_t node) { return vertex_of_node[node] < 0; });
    return nodes;
  };

  std::unordered_map<std::int64_t, Masters> masters;
  for (std::size_t number = 0; number < file.links.size(); ++number) {
    const MshFile::Link& link = file.links[number];
    if (link.dimension != dimension) continue;
    for (const auto& [own, master] : link.pairs)
      masters[vertex_of_node[own]][number] = vertex_of_node[master];
    const Nodes candidates = corners_on(link.master);
    if (candidates.empty()) continue;  // The master is not part of this mesh.
    const Images images(file, link, candidates);
    for (const std::int32_t node : corners_on(link.entity)) {
      Masters& known = masters[vertex_of_node[node]];
      if (known.contains(number)) continue;
      const auto [x, y, z] = file.nodes[node];
      const std::int32_t master = images.nearest({x, y, z});
      if (master < 0)
        draft.refuse("$Periodic joins entity {} to {}, where the node at ({}, {}, {}) has no partner",
                     link.entity, link.master, x, y, z);
      known[number] = vertex_of_node[master];
    }
  }
  return masters;
}

}  // namespace ricci::fem
