// Neko's mesh format: packed, little-endian, and counting from 1, as the messages here do.
#include <bit>
#include <cstring>
#include <fstream>
#include <limits>

#include "fem/element_map.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int element_bytes = 4 + 8 * (4 + 3 * 8);
constexpr int zone_bytes = 9 * 4;
constexpr int curve_bytes = 4 + 12 * 5 * 8 + 12 * 4;
constexpr int straight_edge = 0, arc_edge = 3, midpoint_edge = 4;

/// The file's corners go round the bottom face, and then round the top.
constexpr std::array<int, 8> tensor_corner{0, 1, 3, 2, 4, 5, 7, 6};

/// Reads numbers in order, and says at which byte a bad one lies.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : name_(file.string()), stream_(file, std::ios::binary) {
    std::error_code error;
    size_ = static_cast<std::int64_t>(std::filesystem::file_size(file, error));
    if (error || !stream_)
      fail("cannot read the mesh {}: {}", name_, error ? error.message() : std::strerror(errno));
  }

  template <class T>
  T next(std::string_view what) {
    T value;
    start_ = end_;
    end_ += sizeof value;
    if (!stream_.read(reinterpret_cast<char*>(&value), sizeof value)) refuse("the file ends before {}", what);
    return value;
  }

  std::int32_t in_range(std::string_view what, std::int64_t least, std::int64_t most) {
    const auto value = next<std::int32_t>(what);
    if (value < least || value > most) refuse("{} is {}, but must be {} to {}", what, value, least, most);
    return value;
  }

  /// Reads a number from 1 to `count`, and gives it counted from 0.
  std::int32_t ordinal(std::string_view what, std::int64_t count) { return in_range(what, 1, count) - 1; }

  /// Comes before anything is allocated for the records, so a false count costs nothing.
  void require_records(std::string_view what, std::int64_t count, int bytes_each) const {
    if (count < 0) refuse("the count of {} is {}", what, count);
    if (count * bytes_each > size_ - end_)
      fail("{}: from byte {}, {} {} need {} bytes, but the file ends at byte {}", name_, end_, count, what,
           count * bytes_each, size_);
  }

  std::int32_t count(std::string_view what, int bytes_each) {
    const auto records = next<std::int32_t>(fmt::format("the count of {}", what));
    require_records(what, records, bytes_each);
    return records;
  }

  /// Blames the value that was read last.
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail("{}: at byte {}, {}", name_, start_, fmt::format(format, std::forward<Args>(args)...));
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::ifstream stream_;
  std::int64_t size_ = 0;
  std::int64_t start_ = 0;
  std::int64_t end_ = 0;
};

bool is_finite(const Point& point) {
  return std::ranges::all_of(point, [](double coordinate) { return std::isfinite(coordinate); });
}

std::int32_t read_header(Reader& reader) {
  const auto elements = reader.next<std::int32_t>("the count of elements");
  const auto dimension = reader.next<std::int32_t>("the dimension");
  if (dimension == 2) reader.refuse("the mesh is two-dimensional; only hexahedra can be read");
  if (dimension == 2 << 24 || dimension == 3 << 24)
    reader.refuse("the dimension is big-endian; a .nmsh file is little-endian");
  if (dimension != 3) reader.refuse("the dimension is {}, so this is no .nmsh file", dimension);
  if (elements < 1) fail("{}: at byte 0, the count of elements is {}", reader.name(), elements);
  reader.require_records("elements", elements, element_bytes);
  return elements;
}

Hexahedron read_element(Reader& reader, std::int64_t number) {
  Hexahedron element{};
  reader.next<std::int32_t>("an element's id");
  for (const int corner : tensor_corner) {
    element.vertices[corner] = reader.ordinal("a vertex id", std::numeric_limits<std::int32_t>::max());
    element.corners[corner] = reader.next<Point>("a corner");
    if (!is_finite(element.corners[corner])) reader.refuse("a corner of element {} is not finite", number);
  }
  const TrilinearMap map(element.corners);
  // The centre is all that can be judged yet: a curved edge may still open a corner that is flat.
  if (!(jacobian(map.tangents({0, 0, 0})) > 0))
    fail("{}: element {} is inverted or flat", reader.name(), number);
  return element;
}

/// Slots that a kind of zone does not use hold garbage in real files.
ZoneFacet read_zone(Reader& reader, std::int64_t elements) {
  using Kind = ZoneFacet::Kind;
  ZoneFacet zone;
  zone.element = reader.ordinal("a zone's element", elements);
  zone.facet = reader.ordinal("a zone's facet", 6);
  const auto partner = reader.next<std::int32_t>("a zone's partner");
  const auto detail = reader.next<std::int32_t>("a zone's label");
  reader.next<std::array<std::int32_t, 4>>("a zone's vertices");
  zone.kind = static_cast<Kind>(reader.in_range("a zone's type", 1, static_cast<int>(Kind::Labelled)));
  if (zone.kind == Kind::Labelled) zone.label = detail;
  if (zone.kind == Kind::Periodic) {
    if (partner < 1 || partner > elements || detail < 1 || detail > 6)
      reader.refuse("element {} is periodic with facet {} of element {}, which does not exist",
                    zone.element + 1, detail, partner);
    zone.partner_element = partner - 1;
    zone.partner_facet = detail - 1;
  }
  return zone;
}

void read_curves(Reader& reader, Mesh& mesh) {
  const auto element = reader.ordinal("a curved element", mesh.size());
  const auto parameters = reader.next<std::array<std::array<double, 5>, 12>>("the shapes of edges");
  for (int edge = 0; edge < 12; ++edge) {
    const auto kind = reader.next<std::int32_t>("the kind of an edge");
    if (kind == straight_edge) continue;
    const auto& p = parameters[edge];
    if (kind == arc_edge && std::isfinite(p[0]))
      mesh.curved_edges.push_back({element, edge, CurvedEdge::Arc{p[0]}});
    else if (kind == midpoint_edge && is_finite({p[0], p[1], p[2]}))
      mesh.curved_edges.push_back({element, edge, CurvedEdge::Midpoint{{p[0], p[1], p[2]}}});
    else
      reader.refuse(
          "edge {} of element {} has kind {}, but must be straight ({}), a finite arc ({}) or through a "
          "finite midpoint ({})",
          edge + 1, element + 1, kind, straight_edge, arc_edge, midpoint_edge);
  }
}

}  // namespace

Mesh read_nmsh(const std::filesystem::path& file) {
  Reader reader(file);
  Mesh mesh;
  mesh.elements.resize(read_header(reader));
  for (std::int64_t e = 0; e < mesh.size(); ++e) mesh.elements[e] = read_element(reader, e + 1);
  mesh.zones.resize(reader.count("zone facets", zone_bytes));
  for (auto& zone : mesh.zones) zone = read_zone(reader, mesh.size());
  for (auto left = reader.count("curved elements", curve_bytes); left > 0; --left) read_curves(reader, mesh);
  return mesh;
}

}  // namespace ricci::fem
