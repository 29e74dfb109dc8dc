// A level as VTK's image data, with a piece for each block.
#include <cstring>

#include "grid/tiling.hpp"
#include "ricci/grid/schedule.hpp"
#include "ricci/records.hpp"
#include "support/vtk_pieces.hpp"
#include "support/vtk_xml.hpp"

namespace ricci::grid {
namespace {

namespace fs = std::filesystem;

std::string vtk_type(Type type) {
  if (is_complex(type)) fail("VTK has no complex numbers, such as those of {}", name_of(type));
  const char* const kind = is_float(type)                            ? "Float"
                           : type == Type::Bool || is_unsigned(type) ? "UInt"
                                                                     : "Int";
  return fmt::format("{}{}", kind, 8 * size_of(type));
}

std::int64_t components_of(const Variable& variable) {
  return View(nullptr, Type::F64, variable.options().components).size();
}

std::string extent_of(const Box& box) {
  return fmt::format("{} {} {} {} {} {}", box.first[2], box.end[2], box.first[1], box.end[1], box.first[0],
                     box.end[0]);
}

std::string image_attributes(const Level& level, const Box& box) {
  const auto x_first = [](const std::array<double, 3>& v) {
    return fmt::format("{} {} {}", v[2], v[1], v[0]);
  };
  return fmt::format(R"(WholeExtent="{}" Origin="{}" Spacing="{}")", extent_of(box),
                     x_first(level.options().lower), x_first(level.spacing()));
}

std::string colouring(const std::vector<Variable>& variables) {
  return vtk::colouring(variables[0].name(), components_of(variables[0]));
}

PendingFile pending_piece(const fs::path& file, const Schedule& schedule,
                          const std::vector<Variable>& variables, const Box& block) {
  const std::int64_t rows = block.shape()[0] * block.shape()[1];
  vtk::Appendix appendix(rows);
  std::string xml =
      vtk::opening("ImageData") + fmt::format("<ImageData {}>\n<Piece Extent=\"{}\">\n<CellData{}>\n",
                                              image_attributes(variables[0].level(), block), extent_of(block),
                                              colouring(variables));
  for (const Variable& variable : variables) {
    const View values = schedule.values(variable, block);
    Shape cells_first;
    for (int axis = 0; axis < values.rank(); ++axis)
      cells_first.push_back((axis + values.rank() - 3) % values.rank());
    const Array copy(Device::host(), values.permute(cells_first));
    const std::int64_t bytes = copy.bytes() / rows;
    const auto fill = [=](std::int64_t row, char* entries) {
      std::memcpy(entries, static_cast<const char*>(copy.data()) + row * bytes, bytes);
    };
    xml += appendix.add<char>(vtk_type(copy.type()), variable.name(), bytes, fill, components_of(variable));
  }
  return appendix.write(file, xml + "</CellData>\n</Piece>\n</ImageData>\n");
}

std::string declarations_of(const std::vector<Variable>& variables) {
  std::string xml;
  for (const Variable& variable : variables)
    xml += vtk::declaration(vtk_type(variable.options().type), variable.name(), components_of(variable));
  return xml;
}

std::string index_of(const fs::path& file, const std::vector<Variable>& variables, const ByRank<Box>& blocks,
                     const std::vector<std::string>& names) {
  const bool is_one_image = file.extension() == ".pvti";
  std::string pieces;
  for (std::size_t count = 0; const auto& [rank, boxes] : blocks)
    for (const Box& box : boxes) {
      const std::string name = vtk::escaped(names[count]);
      pieces += is_one_image ? fmt::format("<Piece Extent=\"{}\" Source=\"{}\"/>\n", extent_of(box), name)
                             : fmt::format("<DataSet index=\"{}\" file=\"{}\"/>\n", count, name);
      ++count;
    }
  if (!is_one_image)
    return vtk::opening("vtkMultiBlockDataSet", "1.0") +
           fmt::format("<vtkMultiBlockDataSet>\n{}</vtkMultiBlockDataSet>\n</VTKFile>\n", pieces);
  const Level& level = variables[0].level();
  return vtk::opening("PImageData") +
         fmt::format("<PImageData {}>\n<PCellData{}>\n{}</PCellData>\n{}</PImageData>\n</VTKFile>\n",
                     image_attributes(level, level.domain()), colouring(variables),
                     declarations_of(variables), pieces);
}

}  // namespace

void write_vtk(const fs::path& file, const Schedule& schedule, const std::vector<Variable>& variables) {
  if (variables.empty()) fail("there are no variables to write to {}", file.string());
  const Level& level = variables[0].level();
  const Communicator& communicator = level.communicator();
  communicator.together([&] {
    vtk::require_field_names(variables, &Variable::name);
    for (const Variable& variable : variables)
      if (variable.level() != level)
        fail("'{}' and '{}' are on different levels, and so need a file each", variables[0].name(),
             variable.name());
    if (file.extension() != ".vtm" && (file.extension() != ".pvti" || !level.tiling().covers(level.domain())))
      fail("{} must end in .vtm, or in .pvti if the level has no gaps", file.string());
    const std::vector<Box>& blocks = level.tiling().blocks;
    const ByRank<Box> all = deliver<Box>(communicator, {{0, blocks}});
    const auto write = [&](const fs::path& piece, std::size_t k) {
      return pending_piece(piece, schedule, variables, blocks[k]);
    };
    const auto list = [&](const std::vector<std::string>& names) {
      return index_of(file, variables, all, names);
    };
    vtk::write_pieces(communicator, file, {".vti", declarations_of(variables), blocks.size(), write, list});
  });
}

}  // namespace ricci::grid
