#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/mesh_source.hpp"
#include "ricci/fem/geometry.hpp"

namespace ricci::cli {
namespace {

struct MeshSettings {
  std::string mesh;
  int order = 7;
  bool json = false;
};

void describe(const MeshSettings& settings) {
  const fem::Mesh mesh = load_mesh(settings.mesh);
  const fem::Geometry geometry(mesh, settings.order);
  const Shape field = geometry.field_shape();
  nlohmann::ordered_json kinds;
  for (const fem::ElementKind kind : fem::element_kinds)
    kinds[name_of(kind)] = geometry.elements_of(kind).size();
  const nlohmann::ordered_json facts{{"elements", geometry.size()},
                                     {"order", settings.order},
                                     {"points", field[0] * field[1] * field[2] * field[3]},
                                     {"volume", geometry.volume},
                                     {"classes",
                                      {{"affine", geometry.affine.size()},
                                       {"trilinear", geometry.trilinear.size()},
                                       {"curved", geometry.curved.size()}}},
                                     {"kinds", kinds},
                                     {"zone_facets", mesh.zones.size()}};
  if (settings.json) return fmt::print("{}\n", facts.dump(2));
  const auto flat = facts.flatten();
  for (const auto& [path, value] : flat.items())
    fmt::print("{:<12} {}\n", (path.starts_with("/kinds/") ? "as " : "") + path.substr(path.rfind('/') + 1),
               value.dump());
}

}  // namespace

Command mesh_command() {
  const auto settings = std::make_shared<MeshSettings>();
  return {"mesh",
          "Count a mesh's elements by class, and find its volume",
          {{"MESH", mesh_help, &settings->mesh, true},
           {"--order", "The polynomial order; 7 unless given", &settings->order},
           {"--json", "Print JSON", &settings->json}},
          [=] { describe(*settings); }};
}

}  // namespace ricci::cli
