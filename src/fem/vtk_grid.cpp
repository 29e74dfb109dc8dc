#include "fem/vtk_grid.hpp"

#include <algorithm>

#include "fem/point.hpp"
#include "support/vtk_pieces.hpp"
#include "support/vtk_xml.hpp"

namespace ricci::fem {
namespace {

std::string colouring(const std::vector<PointArray>& fields) {
  return fields.empty() ? "" : vtk::colouring(fields[0].name, fields[0].components);
}

/// Up to its list of pieces.
std::string index_of(const PointArray& coordinates, const std::vector<PointArray>& fields) {
  const auto tag = [](const PointArray& array) {
    return vtk::declaration("Float64", array.name, array.components);
  };
  std::string xml = fmt::format("{}<PUnstructuredGrid>\n<PPoints>\n{}</PPoints>\n<PPointData{}>\n",
                                vtk::opening("PUnstructuredGrid"), tag(coordinates), colouring(fields));
  for (const PointArray& field : fields) xml += tag(field);
  return xml + "</PPointData>\n";
}

PendingFile pending_grid(const std::filesystem::path& file, const LagrangeCells& cells,
                         const PointArray& coordinates, const std::vector<PointArray>& fields) {
  vtk::require_field_names(fields, &PointArray::name);
  const std::int64_t elements = cells.count, nodes = std::ssize(cells.order);
  vtk::Appendix appendix(elements);
  const auto add_points = [&](const PointArray& array) {
    return appendix.add<double>("Float64", array.name, array.components * nodes, array.fill,
                                array.components);
  };

  std::string xml =
      vtk::opening("UnstructuredGrid") +
      fmt::format("<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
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
  xml += fmt::format("</Cells>\n<PointData{}>\n", colouring(fields));
  for (const PointArray& field : fields) xml += add_points(field);
  return appendix.write(file, xml + "</PointData>\n</Piece>\n</UnstructuredGrid>\n");
}

/// What lies inside a face, or inside the whole, is a smaller simplex.
void append_simplex(const std::vector<Point>& corners, int degree, std::vector<Point>& nodes) {
  if (degree < 0) return;
  if (degree == 0) return nodes.push_back(corners[0]);
  for (const Point& corner : corners) nodes.push_back(corner);
  const auto step = [&](int from, int to) { return 1.0 / degree * (corners[to] - corners[from]); };
  constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {1, 2}, {2, 0}, {0, 3}, {1, 3}, {2, 3}}};
  for (const auto [from, to] : std::span(edges).first(corners.size() == 3 ? 3 : 6))
    for (int i = 1; i < degree; ++i) nodes.push_back(corners[from] + i * step(from, to));
  const std::vector<std::vector<int>> of_triangle{{0, 1, 2}},
      of_tetrahedron{{0, 1, 3}, {2, 3, 1}, {0, 3, 2}, {0, 2, 1}, {0, 1, 2, 3}};
  for (const std::vector<int>& part : corners.size() == 3 ? of_triangle : of_tetrahedron) {
    std::vector<Point> inner;
    for (const int from : part) {
      Point& corner = inner.emplace_back(corners[from]);
      for (const int to : part) corner = corner + step(from, to);
    }
    append_simplex(inner, degree - static_cast<int>(part.size()), nodes);
  }
}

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

std::vector<Point> simplex_in_vtk_order(const std::vector<Point>& corners, int degree) {
  std::vector<Point> nodes;
  append_simplex(corners, degree, nodes);
  return nodes;
}

void write_grid(const std::filesystem::path& file, const LagrangeCells& cells, const PointArray& coordinates,
                const std::vector<PointArray>& fields) {
  pending_grid(file, cells, coordinates, fields).publish();
}

std::filesystem::path write_grid(const Communicator& communicator, const std::filesystem::path& file,
                                 const LagrangeCells& cells, const PointArray& coordinates,
                                 const std::vector<PointArray>& fields) {
  if (communicator.size() == 1 && file.extension() != ".pvtu")
    return write_grid(file, cells, coordinates, fields), file;
  std::filesystem::path index = std::filesystem::path(file).replace_extension(".pvtu");
  const std::string head = index_of(coordinates, fields);
  const auto write = [&](const std::filesystem::path& piece, std::size_t /*number*/) {
    return pending_grid(piece, cells, coordinates, fields);
  };
  const auto list = [&](const std::vector<std::string>& names) {
    std::string xml = head;
    for (const std::string& name : names) xml += fmt::format("<Piece Source=\"{}\"/>\n", vtk::escaped(name));
    return xml + "</PUnstructuredGrid>\n</VTKFile>\n";
  };
  vtk::write_pieces(communicator, index, {".vtu", head, cells.count > 0 ? 1U : 0U, write, list});
  return index;
}

}  // namespace ricci::fem
