// Makes a mixed mesh of what a Gmsh file says. Messages call elements by their tags.
#include "fem/draft.hpp"
#include "fem/mesh_formats.hpp"
#include "fem/msh_file.hpp"
#include "shapes/cell_map.hpp"
#include "shapes/middle_nodes.hpp"

namespace ricci::fem {
namespace {

using Cell = MshFile::Cell;

/// Gmsh's nodes of second order, in its order and by its numbers of the vertices around them.
constexpr std::array<std::string_view, cell_shapes.size()> gmsh_middles{
    "01 ",
    "01 12 23 03 0123 ",
    "01 12 02 ",
    "01 03 04 12 15 23 26 37 45 47 56 67 0123 0145 0347 1256 2367 4567 01234567 ",
    "01 12 02 03 23 13 ",
    "01 02 03 12 14 25 34 35 45 0134 0235 1245 ",
    "01 03 04 12 14 23 24 34 0123 "};

/// How one of Gmsh's types of element becomes a cell.
struct CellType {
  CellType(int dimension, int node_count) {
    for (const CellShape candidate : cell_shapes) {
      const ReferenceCell& cell = reference_cell(candidate);
      const auto vertices = std::ssize(cell.vertices);
      if (cell.dimension == dimension &&
          (node_count == vertices || node_count == vertices + std::ssize(cell.edges) ||
           node_count == std::ssize(cell.node_vertices(2)))) {
        shape = candidate;
        order = node_count == vertices ? 1 : 2;
      }
    }
    around = reference_cell(shape).node_vertices(order);
    const bool goes_round =
        shape == CellShape::Quadrilateral || shape == CellShape::Hexahedron || shape == CellShape::Pyramid;
    const std::string_view middles = gmsh_middles[static_cast<int>(shape)];
    for (const std::vector<int>& vertices : around) {
      std::string name;
      for (const int vertex : vertices)
        name += static_cast<char>('0' + (goes_round ? tensor_corner[vertex] : vertex));
      std::ranges::sort(name);
      const std::string_view before = middles.substr(0, (" " + std::string(middles)).find(" " + name + " "));
      places.push_back(name.size() == 1 ? name[0] - '0'
                                        : static_cast<int>(reference_cell(shape).vertices.size() +
                                                           std::ranges::count(before, ' ')));
    }
  }

  CellShape shape{};
  int order = 0;
  std::vector<std::vector<int>> around;  ///< the vertices of each node
  std::vector<int> places;               ///< of each node among Gmsh's, which may have too few
};

class MixedMesher {
 public:
  MixedMesher(MshFile file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  MixedMesh build() {
    while (mesh_.dimension > 0 && file_.cells[mesh_.dimension].empty()) --mesh_.dimension;
    if (mesh_.dimension == 0) refuse("it has no cells; Gmsh saves only physical groups, if there are any");
    const std::vector<Cell>& cells = file_.cells[mesh_.dimension];
    if (std::ssize(cells) > most_elements) refuse("it has more than {} elements", most_elements);
    point_of_node_.assign(file_.nodes.size(), -1);
    for (const Cell* previous = nullptr; const Cell& cell : cells) {
      if (previous == nullptr || !file_.repeats(*previous, cell)) add_cell(cell);
      previous = &cell;
    }
    if (mesh_.dimension < 3) lay_flat();
    for (std::size_t group = 0; group < sources_.size(); ++group)
      if (const std::int64_t cell = first_inverted(mesh_, mesh_.groups[group]); cell >= 0)
        refuse("element {} is inverted or flat", sources_[group][cell]->tag);
    add_labelled_facets();
    for (const auto& [key, name] : file_.group_names) {
      if (key.first == mesh_.dimension) mesh_.cell_names[key.second] = name;
      if (key.first == mesh_.dimension - 1) mesh_.facet_names[key.second] = name;
    }
    return std::move(mesh_);
  }

 private:
  /// Sorted, and filled up with -1.
  using Corners = std::array<std::int32_t, 4>;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail("{}: {}", name_, fmt::format(format, std::forward<Args>(args)...));
  }

  const CellType& type_of(int dimension, const Cell& cell) {
    return types_.try_emplace({dimension, cell.node_count}, dimension, cell.node_count).first->second;
  }

  void add_cell(const Cell& cell) {
    const CellType& type = type_of(mesh_.dimension, cell);
    const auto [entry, is_new] = group_of_.try_emplace({type.shape, type.order}, mesh_.groups.size());
    if (is_new) {
      mesh_.groups.push_back({type.shape, type.order});
      sources_.emplace_back();
    }
    std::vector<std::int32_t> nodes;
    for (std::size_t node = 0; node < type.places.size(); ++node)
      nodes.push_back(type.places[node] < cell.node_count
                          ? point_for(file_.nodes_of(cell)[type.places[node]], type.around[node], nodes)
                          : blend(type, type.around[node], nodes));
    CellGroup& group = mesh_.groups[entry->second];
    const std::vector<int> labels = file_.groups_of(mesh_.dimension, cell);
    group.nodes.insert(group.nodes.end(), nodes.begin(), nodes.end());
    group.labels.push_back(labels.empty() ? 0 : labels[0]);
    sources_[entry->second].push_back(&cell);
  }

  /// Straightens what is only meant to be straight, so that the cell may count as regular.
  std::int32_t point_for(std::int32_t node, const std::vector<int>& around,
                         const std::vector<std::int32_t>& nodes) {
    if (point_of_node_[node] >= 0) return point_of_node_[node];
    Point point = file_.nodes[node];
    if (around.size() > 1) {
      Point mean{};
      for (const int vertex : around)
        mean = mean + 1.0 / static_cast<double>(around.size()) * mesh_.points[nodes[vertex]];
      if (length(point - mean) <= negligible_bulge * 2 * length(mesh_.points[nodes[around[0]]] - mean))
        point = mean;
    }
    mesh_.points.push_back(point);
    return point_of_node_[node] = static_cast<std::int32_t>(mesh_.points.size() - 1);
  }

  /// The middle of a face or a hexahedron that the file gives by its edges alone.
  std::int32_t blend(const CellType& type, const std::vector<int>& around,
                     const std::vector<std::int32_t>& nodes) {
    Point middle{};
    std::vector<std::int32_t> vertices;
    for (std::size_t node = 0; node < nodes.size() && type.around[node].size() <= 2; ++node) {
      if (!std::ranges::includes(around, type.around[node])) continue;
      const bool is_vertex = type.around[node].size() == 1;
      middle =
          middle + (is_vertex ? -0.25 : 2.0 / static_cast<double>(around.size())) * mesh_.points[nodes[node]];
      if (is_vertex) vertices.push_back(nodes[node]);
    }
    return middles_.find_or_add(vertices, middle);
  }

  /// A surface or a curve runs backwards as often as not. One that does is turned over whole, so that an
  /// element which disagrees with the rest is still found to be inverted.
  void lay_flat() {
    const Point origin = mesh_.points[0];
    std::map<int, std::int64_t> votes;
    for (std::size_t number = 0; number < sources_.size(); ++number) {
      const CellGroup& group = mesh_.groups[number];
      const auto functions = node_functions(group.shape, 1, {0.25, 0.25, 0});
      for (std::int64_t cell = 0; cell < group.size(); ++cell) {
        const CellMap map(mesh_, group.nodes_of(cell), functions);
        for (const std::int32_t node : group.nodes_of(cell))
          for (int axis = mesh_.dimension; axis < 3; ++axis)
            if (std::abs(mesh_.points[node][axis] - origin[axis]) > 1e-6 * length(map.tangents[0]))
              refuse(
                  "no cell has more than {} dimensions, but element {} leaves {} = {}; has the {} no "
                  "physical group?",
                  mesh_.dimension, sources_[number][cell]->tag, "xyz"[axis], origin[axis],
                  mesh_.dimension == 2 ? "volume" : "surface");
        votes[sources_[number][cell]->entity] += map.jacobian() < 0 ? -1 : 1;
      }
    }
    for (Point& point : mesh_.points) std::fill(point.begin() + mesh_.dimension, point.end(), 0);
    for (std::size_t number = 0; number < sources_.size(); ++number) {
      CellGroup& group = mesh_.groups[number];
      const std::vector<Point> places = reference_cell(group.shape).nodes(group.order);
      for (std::size_t node = 0; node < places.size(); ++node) {
        const auto [x, y, z] = places[node];
        const std::size_t mirror =
            std::ranges::find(places, mesh_.dimension == 1 ? Point{1 - x} : Point{y, x}) - places.begin();
        for (std::int64_t cell = 0; node < mirror && cell < group.size(); ++cell)
          if (votes[sources_[number][cell]->entity] < 0)
            std::swap(group.nodes[cell * places.size() + node], group.nodes[cell * places.size() + mirror]);
      }
    }
  }

  static Corners sorted(Corners corners) {
    std::ranges::sort(corners);
    return corners;
  }

  /// Refuses a facet of three cells.
  std::vector<std::pair<Corners, LabelledFacet>> sorted_facets() const {
    std::vector<std::pair<Corners, LabelledFacet>> all;
    for (int number = 0; const CellGroup& group : mesh_.groups) {
      for (std::int32_t cell = 0; cell < group.size(); ++cell)
        for (int facet = 0; const std::vector<int>& vertices : reference_cell(group.shape).facets) {
          Corners corners{-1, -1, -1, -1};
          for (std::size_t c = 0; c < vertices.size(); ++c) corners[c] = group.nodes_of(cell)[vertices[c]];
          all.emplace_back(sorted(corners), LabelledFacet{number, cell, facet++});
        }
      ++number;
    }
    std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    const auto tag = [&](std::size_t place) {
      return sources_[all[place].second.group][all[place].second.cell]->tag;
    };
    for (std::size_t place = 2; place < all.size(); ++place)
      if (all[place].first == all[place - 2].first)
        refuse("elements {}, {} and {} share a facet, so two of them overlap", tag(place - 2), tag(place - 1),
               tag(place));
    return all;
  }

  void add_labelled_facets() {
    const auto facets = sorted_facets();
    const int dimension = mesh_.dimension - 1;
    for (const Cell& cell : file_.cells[dimension])
      for (const int label : file_.groups_of(dimension, cell)) {
        const std::size_t count =
            dimension == 0 ? 1 : reference_cell(type_of(dimension, cell).shape).vertices.size();
        Corners corners{-1, -1, -1, -1};
        for (std::size_t c = 0; c < count; ++c) corners[c] = point_of_node_[file_.nodes_of(cell)[c]];
        const bool has_strays = std::count(corners.begin(), corners.begin() + count, -1) > 0;
        corners = sorted(corners);
        const auto found = std::partition_point(facets.begin(), facets.end(),
                                                [&](const auto& facet) { return facet.first < corners; });
        if (has_strays || found == facets.end() || found->first != corners)
          refuse("element {}, of physical group {}, is no facet of the mesh", cell.tag, label);
        mesh_.facets.push_back(found->second);
        mesh_.facets.back().label = label;
      }
  }

  MshFile file_;
  std::string name_;
  MixedMesh mesh_;
  MiddleNodes middles_{mesh_};
  std::vector<std::int32_t> point_of_node_;
  std::map<std::pair<int, int>, CellType> types_;  ///< by dimension and count of nodes
  std::map<std::pair<CellShape, int>, std::size_t> group_of_;
  std::vector<std::vector<const Cell*>> sources_;  ///< of each group's cells
};

}  // namespace

MixedMesh read_mixed_mesh(const std::filesystem::path& file) {
  if (extension_of(file) != ".msh") return to_mixed(read_mesh(file));
  const MeshBytes bytes(file);
  return MixedMesher(parse_msh_file(bytes.text(), file.string(), MshShapes::Any), file.string()).build();
}

}  // namespace ricci::fem
