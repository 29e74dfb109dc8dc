// Reads any bytes as the mesh file that they start like. Only an Error or a sound mesh may come of it.
#include <algorithm>
#include <set>

#include "fem/mesh_formats.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

void ensure_sound(const Mesh& mesh) {
  const NodePlacer placer(mesh, 2);
  std::vector<Point> nodes(placer.nodes_per_element());
  std::set<std::int64_t> vertices;
  for (std::int64_t e = 0; e < mesh.size(); ++e) {
    placer.place(e, nodes);
    vertices.insert(mesh.elements[e].vertices.begin(), mesh.elements[e].vertices.end());
  }
  ensure(*vertices.begin() == 0 && std::ssize(vertices) == mesh.vertex_count(), "vertices have gaps");
  for (const ZoneFacet& zone : mesh.zones) {
    ensure(zone.element >= 0 && zone.element < mesh.size() && zone.facet < 2 * mesh.dimension,
           "a zone strays");
    if (zone.kind == ZoneFacet::Kind::Periodic)
      ensure(std::ranges::is_permutation(zone.partner_corners, facet_corners.at(zone.partner_facet)),
             "a periodic facet misses its partner");
  }
}

}  // namespace
}  // namespace ricci::fem

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace ricci::fem;
  const std::string_view bytes(data, size);
  Mesh mesh;
  try {
    mesh = bytes.starts_with('#')   ? parse_re2(bytes, "input")
           : bytes.starts_with('$') ? parse_msh(bytes, "input")
                                    : parse_nmsh(bytes, "input");
  } catch (const ricci::Error&) {
    return 0;
  }
  ensure_sound(mesh);
  return 0;
}
