#include "fem/hanging_nodes.hpp"

#include <fmt/format.h>

#include "fem/point.hpp"
#include "fem/topology.hpp"

namespace ricci::fem {
namespace {

/// A facet as the biquadratic surface through nine points. An edge of a plane mesh is swept along z to a
/// square.
struct Sheet {
  Sheet(const Mesh& mesh, Facet facet, std::span<const Point> of_element, bool is_labelled)
      : element(facet.element),
        has_label(is_labelled),
        width(shortest_edge(mesh.elements[element], mesh.dimension)) {
    for_each_facet_node(mesh.dimension, 2, facet.facet, [&](const Place& at, int u, int v) {
      nodes[u + 3 * v] = of_element[at[0] + 3 * at[1] + 9 * at[2]];
    });
    const double chord = length(nodes[2] - nodes[0]);
    for (int node = 9; mesh.dimension == 2 && node-- > 0;)
      nodes[node] = nodes[node % 3] + Point{0, 0, (node < 3 ? -0.5 : node < 6 ? 0 : 0.5) * chord};
    // Seen from outside, u and v then turn anticlockwise.
    if (facet.facet == 0 || facet.facet == 3 || facet.facet == 4)
      std::swap_ranges(&nodes[0], &nodes[3], &nodes[6]);
    for (const auto& [middle, step] : {std::pair{1, 1}, {4, 1}, {7, 1}, {3, 3}, {4, 3}, {5, 3}})
      bulge = std::max(bulge, length(nodes[middle] - 0.5 * (nodes[middle - step] + nodes[middle + step])));
  }

  const Point& centre() const { return nodes[4]; }
  Point normal() const { return cross(nodes[5] - nodes[3], nodes[7] - nodes[1]); }

  /// The place, and its derivatives along u and v.
  std::array<Point, 3> at(double u, double v) const {
    const auto values = [](double x) { return Point{x * (x - 1) / 2, 1 - x * x, x * (x + 1) / 2}; };
    const auto slopes = [](double x) { return Point{x - 0.5, -2 * x, x + 0.5}; };
    const auto blend = [&](const Point& along_u, const Point& along_v) {
      Point sum{};
      for (int node = 0; node < 9; ++node) sum = sum + along_u[node % 3] * along_v[node / 3] * nodes[node];
      return sum;
    };
    return {blend(values(u), values(v)), blend(slopes(u), values(v)), blend(values(u), slopes(v))};
  }

  double distance_to(const Point& point) const {
    constexpr int newton_steps = 6;
    double u = 0, v = 0;
    for (int step = 0; step < newton_steps; ++step) {
      const auto [place, du, dv] = at(u, v);
      const Point gap = point - place, area = cross(du, dv);
      u = std::clamp(u + dot(cross(gap, dv), area) / dot(area, area), -1.0, 1.0);
      v = std::clamp(v + dot(cross(du, gap), area) / dot(area, area), -1.0, 1.0);
    }
    return length(point - at(u, v)[0]);
  }

  /// Whether this one's centre lies on the other, from the far side, and their corners differ.
  bool hangs_on(const Sheet& other) const {
    if ((has_label && other.has_label) || element == other.element || dot(normal(), other.normal()) >= 0)
      return false;
    // Two meshes of one curved surface part by some of its bulge.
    const double least = std::min(width, other.width),
                 slack = std::max(closeness * least,
                                  std::min(std::max(bulge, other.bulge) / 2, most_slack * least));
    constexpr std::array corners{0, 2, 6, 8};
    // A slit that opens is up to four times as wide at a corner as at the centre.
    const auto has_twin = [&](int own) {
      return std::ranges::any_of(
          corners, [&](int theirs) { return length(nodes[own] - other.nodes[theirs]) <= 4 * slack; });
    };
    return !std::ranges::all_of(corners, has_twin) && other.distance_to(centre()) <= slack;
  }

  static constexpr double most_slack = 0.1;

  std::array<Point, 9> nodes{};
  std::int32_t element;
  bool has_label;
  double width, bulge = 0;
};

/// A box along a sheet's own axes, with all that may hang on it. One along x, y and z would hold very many
/// others if the sheet is long and oblique.
class Reach {
 public:
  explicit Reach(const Sheet& sheet) : normal_(sheet.normal()) {
    const auto& x = sheet.nodes;
    const Point up = (1 / length(normal_)) * normal_;
    axes_ = {up, cross(up, (1 / length(x[5] - x[3])) * (x[5] - x[3])),
             cross(up, (1 / length(x[7] - x[1])) * (x[7] - x[1]))};
    for (const Point& node : x) box_.add({dot(axes_[0], node), dot(axes_[1], node), dot(axes_[2], node)});
    const double margin = sheet.bulge + Sheet::most_slack * sheet.width;
    box_ = {box_.low - Point{margin, margin, margin}, box_.high + Point{margin, margin, margin}};
  }

  /// Whether one of the sheets with such centres and normals might face this one.
  bool meets(const Box& centres, const Box& normals) const {
    const auto least_along = [](const Point& axis, const Box& box) {
      double sum = 0;
      for (int d = 0; d < 3; ++d) sum += std::min(axis[d] * box.low[d], axis[d] * box.high[d]);
      return sum;
    };
    if (!(least_along(normal_, normals) < 0)) return false;
    for (int a = 0; a < 3; ++a)
      if (least_along(axes_[a], centres) > box_.high[a] || -least_along(-1 * axes_[a], centres) < box_.low[a])
        return false;
    return true;
  }

 private:
  Point normal_;
  std::array<Point, 3> axes_{};
  Box box_;
};

/// Sheets, halved again and again by their centres.
class Tree {
 public:
  explicit Tree(std::vector<const Sheet*> sheets)
      : sheets_(std::move(sheets)), branches_(2 + 4 * sheets_.size() / few) {
    split(1, sheets_);
  }

  const Sheet* find_one_on(const Sheet& base) const { return search(1, sheets_, base, Reach(base)); }

 private:
  static constexpr std::size_t few = 8;
  struct Branch {
    Box centres, normals;
  };

  void split(std::size_t place, std::span<const Sheet*> sheets) {
    Branch& branch = branches_[place];
    for (const Sheet* sheet : sheets)
      branch.centres.add(sheet->centre()), branch.normals.add(sheet->normal());
    if (sheets.size() <= few) return;
    const Point sides = branch.centres.high - branch.centres.low;
    const auto axis = std::max_element(sides.begin(), sides.end()) - sides.begin();
    std::nth_element(sheets.begin(), sheets.begin() + std::ssize(sheets) / 2, sheets.end(),
                     [&](const Sheet* a, const Sheet* b) { return a->centre()[axis] < b->centre()[axis]; });
    split(2 * place, sheets.first(sheets.size() / 2));
    split(2 * place + 1, sheets.subspan(sheets.size() / 2));
  }

  const Sheet* search(std::size_t place, std::span<const Sheet* const> sheets, const Sheet& base,
                      const Reach& reach) const {
    if (!reach.meets(branches_[place].centres, branches_[place].normals)) return nullptr;
    if (sheets.size() <= few) {
      const auto found =
          std::ranges::find_if(sheets, [&](const Sheet* sheet) { return sheet->hangs_on(base); });
      return found == sheets.end() ? nullptr : *found;
    }
    const Sheet* const found = search(2 * place, sheets.first(sheets.size() / 2), base, reach);
    return found != nullptr ? found : search(2 * place + 1, sheets.subspan(sheets.size() / 2), base, reach);
  }

  std::vector<const Sheet*> sheets_;
  std::vector<Branch> branches_;  ///< from 1, each with its halves at twice its place and the next
};

/// None if all have labels. Periodic facets are no boundary.
std::vector<Sheet> sheets_of(const Mesh& mesh, std::span<const Facet> exterior) {
  std::vector<bool> is_declared(6 * mesh.size()), is_periodic(6 * mesh.size());
  for (const ZoneFacet& zone : mesh.zones) {
    const std::int64_t index = Facet{zone.element, zone.facet}.index();
    if (zone.kind != ZoneFacet::Kind::Labelled || zone.label != 0) is_declared.at(index) = true;
    if (zone.kind == ZoneFacet::Kind::Periodic) is_periodic.at(index) = true;
  }
  std::vector<Sheet> sheets;
  if (std::ranges::all_of(exterior, [&](Facet facet) { return is_declared[facet.index()]; })) return sheets;
  const NodePlacer placer(mesh, 2);
  std::array<Point, 27> nodes{};
  sheets.reserve(exterior.size());
  for (const Facet facet : exterior) {
    if (is_periodic[facet.index()]) continue;
    placer.place(facet.element, nodes);
    if (std::ranges::all_of(nodes, is_finite))
      sheets.emplace_back(mesh, facet, nodes, is_declared[facet.index()]);
  }
  return sheets;
}

/// Of the copies that a replicated mesh has in one place, only one.
std::vector<const Sheet*> distinct(const std::vector<Sheet>& sheets) {
  std::vector<const Sheet*> kept;
  kept.reserve(sheets.size());
  for (const Sheet& sheet : sheets) kept.push_back(&sheet);
  const auto key = [](const Sheet* sheet) { return std::tie(sheet->nodes, sheet->has_label); };
  std::stable_sort(kept.begin(), kept.end(), [&](const Sheet* a, const Sheet* b) { return key(a) < key(b); });
  kept.erase(
      std::unique(kept.begin(), kept.end(), [&](const Sheet* a, const Sheet* b) { return key(a) == key(b); }),
      kept.end());
  return kept;
}

}  // namespace

std::string fault_of_hanging_nodes(const Mesh& mesh, std::span<const Facet> exterior,
                                   const std::function<std::int64_t(std::int32_t)>& number) {
  const std::vector<Sheet> sheets = sheets_of(mesh, exterior);
  const std::vector<const Sheet*> bases = distinct(sheets);
  const Tree tree(bases);
  for (const Sheet* base : bases)
    if (const Sheet* other = tree.find_one_on(*base))
      return fmt::format(
          "elements {} and {} touch at x = {:g}, y = {:g}, z = {:g} without sharing a whole facet: hanging "
          "nodes are "
          "not supported, and a thin wall needs a label on both sides",
          number(std::min(base->element, other->element)), number(std::max(base->element, other->element)),
          other->centre()[0], other->centre()[1], other->centre()[2]);
  return "";
}

}  // namespace ricci::fem
