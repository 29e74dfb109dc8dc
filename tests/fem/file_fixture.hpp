#pragma once

#include <unistd.h>

#include <set>

#include "fem/common.hpp"
#include "fem/mesh_files.hpp"

namespace ricci::fem {

class MeshFileTest : public testing::Test {
 protected:
  explicit MeshFileTest(const char* extension)
      : file(testing::TempDir() + "ricci-" + std::to_string(getpid()) + extension) {}
  ~MeshFileTest() override { std::filesystem::remove(file); }

  Mesh read(const std::string& contents) const {
    std::filesystem::remove(file);  // To truncate it would wait for the disk.
    test::write_file(file, contents);
    return read_mesh(file);
  }
  void expect_refusal(const std::string& contents, const std::string& words) const {
    EXPECT_REFUSED(read(contents), words);
  }

  const std::filesystem::path file;
};

inline double volume_of(const Mesh& mesh, int order) {
  return Geometry(node_coordinates(mesh, order)).volume;
}

inline Values nodes_of(const Mesh& mesh, int order) {
  const Array nodes = node_coordinates(mesh, order);
  return {nodes.data<double>(), nodes.data<double>() + nodes.size()};
}

/// The vertices at all corners, numbered as they first appear.
inline std::vector<std::int64_t> connectivity_of(const Mesh& mesh) {
  std::map<std::int64_t, std::int64_t> numbers;
  std::vector<std::int64_t> corners;
  for (const Hexahedron& element : mesh.elements)
    for (const std::int64_t vertex : element.vertices)
      corners.push_back(numbers.try_emplace(vertex, numbers.size()).first->second);
  return corners;
}

/// For each periodic facet: its element, its number, the partner's element and the corners there.
inline std::set<std::tuple<int, int, int, std::array<int, 4>>> joints_of(const Mesh& mesh) {
  std::set<std::tuple<int, int, int, std::array<int, 4>>> joints;
  for (const ZoneFacet& zone : mesh.zones)
    if (zone.kind == ZoneFacet::Kind::Periodic)
      joints.emplace(zone.element, zone.facet, zone.partner_element, zone.partner_corners);
  return joints;
}

}  // namespace ricci::fem
