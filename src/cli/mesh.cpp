#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/command.hpp"
#include "cli/mesh_source.hpp"
#include "fem/msh_file.hpp"
#include "ricci/fem/expansion.hpp"
#include "ricci/fem/geometry.hpp"
#include "ricci/fem/vtu.hpp"
#include "support/fail.hpp"

namespace ricci::cli {
namespace {

struct MeshSettings {
  std::string mesh;
  int order = 7;
  bool json = false;
  std::string out;
};

std::int64_t periodic_facets(const fem::Mesh& mesh) {
  return std::ranges::count(mesh.zones, fem::ZoneFacet::Kind::Periodic, &fem::ZoneFacet::kind);
}

nlohmann::ordered_json labels_of(const std::map<int, std::int64_t>& sizes,
                                 const std::map<int, std::string>& names, const char* counted) {
  auto labels = nlohmann::ordered_json::array();
  for (const auto& [label, size] : sizes) {
    const auto name = names.find(label);
    labels.push_back({{"label", label}, {"name", name == names.end() ? "" : name->second}, {counted, size}});
  }
  return labels;
}

void print(const nlohmann::ordered_json& facts, bool json) {
  // A file's names need not be UTF-8.
  if (json) return fmt::print("{}\n", facts.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  const auto list = [](const nlohmann::ordered_json& labels, std::string_view noun, const char* counted) {
    for (const auto& label : labels) {
      const std::string name = label["name"];
      fmt::print("{:<8} {:<3} {} {}{}\n", noun, label["label"].dump(), label[counted].dump(), counted,
                 name.empty() ? "" : ", " + name);
    }
  };
  for (const auto& [key, value] : facts.items()) {
    if (key == "boundaries") {
      list(value, "boundary", "facets");
    } else if (key == "regions") {
      list(value, "region", "elements");
    } else if (key == "periodic_facets") {
      if (value > 0) fmt::print("{:<12} {} facets\n", "periodic", value.dump());
    } else if (value.is_object()) {
      for (const auto& [name, count] : value.items())
        fmt::print("{:<12} {}\n", (key == "kinds" ? "as " : "") + name, count.dump());
    } else {
      fmt::print("{:<12} {}\n", key, value.dump());
    }
  }
}

nlohmann::ordered_json mixed_facts(const MeshSettings& settings) {
  if (!settings.out.empty()) fail("--out takes only a mesh of hexahedra or of quadrilaterals");
  if (settings.order < 1 || settings.order >= fem::max_modes)
    fail("the order must be 1 to {} on a mesh of these shapes, not {}", fem::max_modes - 1, settings.order);
  // Three modes' points integrate the Jacobian of any cell of order 2.
  const fem::Expansion expansion(fem::separate_regular(fem::read_mixed_mesh(settings.mesh)), 3, 5);
  const fem::MixedMesh& mesh = expansion.mesh();
  std::map<std::string, std::int64_t> shapes, classes{{"affine", 0}, {"trilinear", 0}, {"curved", 0}};
  std::map<int, std::int64_t> regions, boundaries;
  std::int64_t modes = 0, points = 0;
  for (std::size_t number = 0; const fem::CellGroup& group : mesh.groups) {
    const fem::ModalBasis basis(group.shape, settings.order + 1);
    modes += group.size() * basis.size();
    points += group.size() * basis.point_count();
    shapes[name_of(group.shape)] += group.size();
    classes[!expansion.groups()[number++].is_deformed ? "affine"
            : group.order == 1                        ? "trilinear"
                                                      : "curved"] += group.size();
    for (const int label : group.labels) ++regions[label];
  }
  for (const fem::LabelledFacet& facet : mesh.facets) ++boundaries[facet.label];
  const std::vector<double> weights = expansion.weights().to_vector<double>();
  return {{"elements", mesh.size()},
          {"dimension", mesh.dimension},
          {"order", settings.order},
          {"modes", modes},
          {"points", points},
          {"volume", static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L))},
          {"classes", classes},
          {"shapes", shapes},
          {"regions", labels_of(regions, mesh.cell_names, "elements")},
          {"boundaries", labels_of(boundaries, mesh.facet_names, "facets")}};
}

nlohmann::ordered_json hexahedral_facts(const MeshSettings& settings) {
  const fem::Mesh mesh = load_mesh(settings.mesh);
  const fem::Geometry geometry(mesh, settings.order);
  const Shape field = geometry.field_shape();
  nlohmann::ordered_json kinds;
  for (const fem::ElementKind kind : fem::element_kinds)
    kinds[name_of(kind)] = geometry.elements_of(kind).size();
  nlohmann::ordered_json facts{
      {"elements", geometry.size()},
      {"dimension", mesh.dimension},
      {"order", settings.order},
      {"points", field[0] * field[1] * field[2] * field[3]},
      {"volume", geometry.volume},
      {"classes",
       {{"affine", geometry.affine.size()},
        {"trilinear", geometry.trilinear.size()},
        {"curved", geometry.curved.size()}}},
      {"kinds", kinds},
      {"zone_facets", mesh.zones.size()},
      {"periodic_facets", periodic_facets(mesh)},
      {"boundaries", labels_of(fem::boundary_sizes(mesh), mesh.boundary_names, "facets")}};
  if (!settings.out.empty()) fem::write_vtu(settings.out, fem::node_coordinates(mesh, settings.order));
  return facts;
}

void describe(const MeshSettings& settings) try {
  print(hexahedral_facts(settings), settings.json);
} catch (const fem::OtherShapesError&) {
  print(mixed_facts(settings), settings.json);
}

}  // namespace

Command mesh_command() {
  const auto settings = std::make_shared<MeshSettings>();
  return {"mesh",
          "Count a mesh's elements by class, and find its volume and boundaries",
          {{"MESH", mesh_help, &settings->mesh, true},
           {"--order", "The polynomial order; 7 unless given", &settings->order},
           {"--out", "Also write the mesh to this .vtu file", &settings->out},
           {"--json", "Print JSON", &settings->json}},
          [=] { describe(*settings); }};
}

}  // namespace ricci::cli
