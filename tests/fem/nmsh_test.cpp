#include <unistd.h>

#include <cstring>

#include "fem/common.hpp"

namespace ricci::fem {
namespace {

using Kind = ZoneFacet::Kind;

constexpr std::size_t header_bytes = 8, element_bytes = 228, zone_bytes = 36;

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
std::string with(std::string bytes, std::size_t position, T value) {
  std::memcpy(&bytes.at(position), &value, sizeof value);
  return bytes;
}

/// The mesh as a file, with a record for each curved edge and garbage in the slots that mean nothing.
std::string encode(const Mesh& mesh) {
  constexpr int garbage = -77;
  std::string bytes;
  append(bytes, std::array{static_cast<int>(mesh.size()), 3});
  for (int id = 1; const auto& element : mesh.elements) {
    append(bytes, id++);
    for (const int corner : {0, 1, 3, 2, 4, 5, 7, 6}) {
      append(bytes, static_cast<int>(element.vertices[corner] + 1));
      append(bytes, element.corners[corner]);
    }
  }
  append(bytes, static_cast<int>(mesh.zones.size()));
  for (const auto& zone : mesh.zones) {
    const bool periodic = zone.kind == Kind::Periodic;
    append(bytes, std::array{zone.element + 1, zone.facet + 1, periodic ? zone.partner_element + 1 : garbage,
                             periodic ? zone.partner_facet + 1 : zone.label, garbage, garbage, garbage,
                             garbage, static_cast<int>(zone.kind)});
  }
  append(bytes, static_cast<int>(mesh.curved_edges.size()));
  for (const auto& edge : mesh.curved_edges) {
    const auto* arc = std::get_if<CurvedEdge::Arc>(&edge.shape);
    std::array<std::array<double, 5>, 12> parameters{};
    std::ranges::copy(arc != nullptr ? Point{arc->radius} : std::get<CurvedEdge::Midpoint>(edge.shape).point,
                      parameters[edge.edge].begin());
    std::array<int, 12> kinds{};
    kinds[edge.edge] = arc != nullptr ? 3 : 4;
    append(bytes, edge.element + 1);
    append(bytes, parameters);
    append(bytes, kinds);
  }
  return bytes;
}

class Nmsh : public testing::Test {
 protected:
  Nmsh() {
    const auto is_periodic = [](const ZoneFacet& zone) { return zone.kind == Kind::Periodic; };
    std::stable_partition(sample.zones.begin(), sample.zones.end(), is_periodic);
    sample.curved_edges = {{0, 0, CurvedEdge::Arc{2}}, {1, 9, CurvedEdge::Midpoint{{1.1, 0, 0.5}}}};
    bytes = encode(sample);
  }
  ~Nmsh() override { std::filesystem::remove(file); }

  Mesh read(const std::string& contents) const {
    test::write_file(file, contents);
    return read_nmsh(file);
  }
  void expect_refusal(const std::string& contents, const std::string& words) const {
    EXPECT_REFUSED(read(contents), words);
  }

  static constexpr std::size_t zones_at = header_bytes + 2 * element_bytes,
                               curves_at = zones_at + 4 + 10 * zone_bytes;
  const std::filesystem::path file = testing::TempDir() + "ricci-" + std::to_string(getpid()) + ".nmsh";
  Mesh sample = box({2, 1, 1}, {true, false, false});
  std::string bytes;
};

TEST_F(Nmsh, KeepsCornersZonesAndCurves) {
  for (const Mesh& mesh :
       {sample, replicate(sample, 2), box({1, 1, 1}), distorted_box({3, 3, 11}), demo_mesh()})
    EXPECT_EQ(encode(read(encode(mesh))), encode(mesh));
  EXPECT_EQ(replicate(read(bytes), 2).zones[10].partner_element, 3);
}

TEST_F(Nmsh, IgnoresTrailingBytes) { EXPECT_EQ(encode(read(bytes + std::string(999, 'x'))), bytes); }

TEST_F(Nmsh, NamesAByteWhereverItIsCutShort) {
  for (std::size_t length = 0; length < bytes.size(); length += 3)
    expect_refusal(bytes.substr(0, length), "byte");
}

TEST_F(Nmsh, RefusesCountsThatLie) {
  expect_refusal(with(bytes, 0, 2'000'000'000), "from byte 8, 2000000000 elements need 456000000000 bytes");
  expect_refusal(with(bytes, 0, -1), "count of elements is -1");
  expect_refusal(with(bytes, zones_at, 2'000'000'000), "2000000000 zone facets need");
  expect_refusal(with(bytes, curves_at, -5), "count of curved elements is -5");
}

TEST_F(Nmsh, SaysWhatElseAFileIs) {
  expect_refusal(with(bytes, 4, 3 << 24), "big-endian");
  expect_refusal("$MeshFormat\n", "no .nmsh file");
  EXPECT_REFUSED(read_nmsh("absent.nmsh"), "absent.nmsh");
  EXPECT_REFUSED(read_nmsh(testing::TempDir()), "cannot read");
}

TEST_F(Nmsh, NamesABadRecord) {
  expect_refusal(with(bytes, header_bytes + element_bytes + 8, std::nan("")),
                 "corner of element 2 is not finite");
  expect_refusal(with(bytes, zones_at + 4, 3), "at byte 468, a zone's element is 3");
  expect_refusal(with(bytes, zones_at + 4 + 8, 3), "periodic with facet 2 of element 3");
  expect_refusal(with(bytes, zones_at + 4 + 32, 8), "a zone's type is 8");
  expect_refusal(with(bytes, curves_at + 4, 0), "a curved element is 0");
  expect_refusal(with(bytes, bytes.size() - 4, 1), "edge 12 of element 2 has kind 1");
  for (Point& corner : sample.elements[1].corners) corner[2] = -corner[2];
  expect_refusal(encode(sample), "element 2 is inverted");
}

TEST(RealMeshes, HaveTheClassesAndVolumesThatAnIndependentReaderFinds) {
  const std::filesystem::path folder = RICCI_REAL_MESHES;
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "Neko's example meshes are not in " << folder;
  struct Expected {
    const char* file;
    int elements, curved, affine;
    double volume;
  };
  for (const auto& expected : {Expected{"small_test_cyl.nmsh", 336, 48, 240, 7195.2878434407},
                               {"cylinder.nmsh", 1824, 96, 1344, 7195.2878434407},
                               {"cyl_boundary_layer.nmsh", 6939, 252, 5679, 29.992146059793},
                               {"tgv_512.nmsh", 512, 0, 512, 512},
                               {"ethier.re2", 32, 24, 0, 4.1252937010545},
                               {"rbc.re2", 3520, 3520, 0, 0.78539736099276},
                               {"poisson_128.nmsh", 128, 0, 128, 512}}) {
    SCOPED_TRACE(expected.file);
    const Geometry geometry(node_coordinates(read_mesh(folder / expected.file), 7));
    EXPECT_EQ(geometry.size(), expected.elements);
    EXPECT_EQ(geometry.curved.size(), expected.curved);
    EXPECT_EQ(geometry.affine.size(), expected.affine);
    EXPECT_NEAR(geometry.volume / expected.volume, 1, 1e-9);
  }
  EXPECT_EQ(read_nmsh(folder / "2d_cylinder.nmsh").dimension, 2);
}

}  // namespace
}  // namespace ricci::fem
