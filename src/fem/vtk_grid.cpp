#include "fem/vtk_grid.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "support/fail.hpp"
#include "support/pending_file.hpp"

namespace ricci::fem {
namespace {

std::string escaped(std::string_view name) {
  std::string text;
  for (const char c : name)
    text += std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                         : fmt::format("&#{};", int{c});
  return text;
}

/// Describes the arrays first, and then writes them a stretch of elements at a time.
class Appendix {
 public:
  explicit Appendix(std::int64_t elements) : elements_(elements) {}

  /// `fill(e, entries)` gives one element's entries. Returns the array's tag.
  template <class T>
  std::string add(std::string_view type, std::string_view name, std::int64_t entries, auto fill,
                  std::int64_t components = 1) {
    const std::uint64_t bytes = elements_ * entries * sizeof(T);
    writers_.emplace_back([=, elements = elements_](PendingFile& file) {
      file.append({reinterpret_cast<const char*>(&bytes), sizeof bytes});
      const std::int64_t stretch = 1 + (1 << 19) / entries;
      std::vector<T> buffer(std::min(stretch, elements) * entries);
      for (std::int64_t first = 0; first < elements; first += stretch) {
        const std::int64_t count = std::min(stretch, elements - first);
#pragma omp parallel for
        for (std::int64_t e = 0; e < count; ++e) fill(first + e, &buffer[e * entries]);
        file.append({reinterpret_cast<const char*>(buffer.data()), count * entries * sizeof(T)});
      }
    });
    return fmt::format(
        "<DataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\" format=\"appended\" offset=\"{}\"/>\n",
        type, escaped(name), components, std::exchange(offset_, offset_ + sizeof bytes + bytes));
  }

  void write(PendingFile& file) const {
    for (const auto& writer : writers_) writer(file);
  }

 private:
  std::int64_t elements_;
  std::uint64_t offset_ = 0;
  std::vector<std::function<void(PendingFile&)>> writers_;
};

}  // namespace

std::vector<std::int64_t> product_in_vtk_order(int n, int depth) {
  // Each part is at the low end of an axis (0), at its high end (1), or runs along it (x). From version 2.1
  // of the format the upright edges go round like the corners; before it the last two were swapped.
  constexpr std::string_view parts =
      "000 100 110 010 001 101 111 011 x00 1x0 x10 0x0 x01 1x1 x11 0x1 00x 10x 11x 01x 0xx 1xx x0x x1x xx0 "
      "xx1 xxx";
  std::vector<std::int64_t> nodes;
  for (std::size_t at = 0; at < parts.size(); at += 4) {
    const auto first = [&](int axis) {
      return parts[at + axis] == 'x' ? 1 : parts[at + axis] == '0' ? 0 : n - 1;
    };
    const auto last = [&](int axis) { return parts[at + axis] == 'x' ? n - 2 : first(axis); };
    for (int k = first(2); k <= std::min(last(2), depth - 1); ++k)
      for (int j = first(1); j <= last(1); ++j)
        for (int i = first(0); i <= last(0); ++i) nodes.push_back((k * n + j) * n + i);
  }
  return nodes;
}

void write_grid(const std::filesystem::path& file, const LagrangeCells& cells, const PointArray& coordinates,
                const std::vector<PointArray>& fields) {
  std::set<std::string_view> names;
  for (const auto& [name, components, fill] : fields) {
    if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
      fail("a field's name must not be empty, or hold a control character");
    if (!names.insert(name).second) fail("two fields are named '{}'", name);
  }
  const std::int64_t elements = cells.count, nodes = std::ssize(cells.order);
  Appendix appendix(elements);
  const auto add_points = [&](const PointArray& array) {
    return appendix.add<double>("Float64", array.name, array.components * nodes, array.fill,
                                array.components);
  };

  std::string xml = fmt::format(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"UnstructuredGrid\" version=\"2.2\" byte_order=\"LittleEndian\" "
      "header_type=\"UInt64\">\n"
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
      elements * nodes, elements);
  xml += add_points(coordinates) + "</Points>\n<Cells>\n";
  xml +=
      appendix.add<std::int64_t>("Int64", "connectivity", nodes, [&](std::int64_t e, std::int64_t* entries) {
        for (const std::int64_t node : cells.order) *entries++ = e * nodes + node;
      });
  xml += appendix.add<std::int64_t>("Int64", "offsets", 1,
                                    [&](std::int64_t e, std::int64_t* end) { *end = (e + 1) * nodes; });
  xml += appendix.add<std::uint8_t>("UInt8", "types", 1, [&](std::int64_t /*e*/, std::uint8_t* type) {
    *type = static_cast<std::uint8_t>(cells.type);
  });
  // ParaView colours by the field that is named here.
  const bool leads_with_scalar = !fields.empty() && fields[0].components == 1;
  xml += fmt::format("</Cells>\n<PointData{}>\n",
                     leads_with_scalar ? fmt::format(" Scalars=\"{}\"", escaped(fields[0].name)) : "");
  for (const PointArray& field : fields) xml += add_points(field);
  xml += "</PointData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_";

  PendingFile pending(file, {xml}, PendingFile::Access::Ordinary);
  appendix.write(pending);
  pending.append("\n</AppendedData>\n</VTKFile>\n");
  pending.publish();
}

}  // namespace ricci::fem
