#include "fem/vtk_grid.hpp"

#include <algorithm>

#include "support/vtk_xml.hpp"

namespace ricci::fem {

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
  // ParaView colours by the field that is named here.
  const bool leads_with_scalar = !fields.empty() && fields[0].components == 1;
  xml += fmt::format("</Cells>\n<PointData{}>\n",
                     leads_with_scalar ? fmt::format(" Scalars=\"{}\"", vtk::escaped(fields[0].name)) : "");
  for (const PointArray& field : fields) xml += add_points(field);
  appendix.write(file, xml + "</PointData>\n</Piece>\n</UnstructuredGrid>\n");
}

}  // namespace ricci::fem
