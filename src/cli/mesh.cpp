#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/mesh_source.hpp"
#include "ricci/fem/geometry.hpp"
#include "ricci/fem/vtu.hpp"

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

nlohmann::ordered_json boundaries_of(const fem::Mesh& mesh) {
  auto boundaries = nlohmann::ordered_json::array();
  for (const auto& [label, facets] : fem::boundary_sizes(mesh)) {
    const auto name = mesh.boundary_names.find(label);
    boundaries.push_back({{"label", label},
                          {"name", name == mesh.boundary_names.end() ? "" : name->second},
                          {"facets", facets}});
  }
  return boundaries;
}

void print_with_boundaries(nlohmann::ordered_json facts, const fem::Mesh& mesh) {
  facts["periodic_facets"] = periodic_facets(mesh);
  facts["boundaries"] = boundaries_of(mesh);
  // A file's names need not be UTF-8.
  fmt::print("{}\n", facts.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void list_boundaries(const fem::Mesh& mesh) {
  if (periodic_facets(mesh) > 0) fmt::print("{:<12} {} facets\n", "periodic", periodic_facets(mesh));
  for (const auto& boundary : boundaries_of(mesh)) {
    const std::string name = boundary["name"];
    fmt::print("boundary {:<3} {} facets{}\n", boundary["label"].dump(), boundary["facets"].dump(),
               name.empty() ? "" : ", " + name);
  }
}

void describe(const MeshSettings& settings) {
  const fem::Mesh mesh = load_mesh(settings.mesh);
  const fem::Geometry geometry(mesh, settings.order);
  const Shape field = geometry.field_shape();
  nlohmann::ordered_json kinds;
  for (const fem::ElementKind kind : fem::element_kinds)
    kinds[name_of(kind)] = geometry.elements_of(kind).size();
  const nlohmann::ordered_json facts{{"elements", geometry.size()},
                                     {"dimension", mesh.dimension},
                                     {"order", settings.order},
                                     {"points", field[0] * field[1] * field[2] * field[3]},
                                     {"volume", geometry.volume},
                                     {"classes",
                                      {{"affine", geometry.affine.size()},
                                       {"trilinear", geometry.trilinear.size()},
                                       {"curved", geometry.curved.size()}}},
                                     {"kinds", kinds},
                                     {"zone_facets", mesh.zones.size()}};
  if (!settings.out.empty()) fem::write_vtu(settings.out, fem::node_coordinates(mesh, settings.order));
  if (settings.json) return print_with_boundaries(facts, mesh);
  const auto flat = facts.flatten();
  for (const auto& [path, value] : flat.items())
    fmt::print("{:<12} {}\n", (path.starts_with("/kinds/") ? "as " : "") + path.substr(path.rfind('/') + 1),
               value.dump());
  list_boundaries(mesh);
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
