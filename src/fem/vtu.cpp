// VTK's XML format for unstructured grids, with its arrays appended as raw bytes.
#include "ricci/fem/vtu.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "fem/precision.hpp"
#include "ricci/fem/basis.hpp"
#include "support/fail.hpp"
#include "support/pending_file.hpp"

namespace ricci::fem {
namespace {

constexpr std::uint8_t lagrange_quadrilateral = 70, lagrange_hexahedron = 72;

/// Our number of each of a cell's nodes, in VTK's order: corners, edges, faces and then the interior.
std::vector<std::int64_t> nodes_in_vtk_order(int n, int depth) {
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

/// VTK takes a Lagrange cell's nodes to be evenly spaced.
Matrix to_even_spacing(int n) {
  std::vector<double> targets(n);
  for (int i = 0; i < n; ++i) targets[i] = (2.0 * i - (n - 1)) / (n - 1);
  return Basis::gauss_lobatto(n).interpolation_to(targets);
}

/// Applies the matrix along each axis of one element's values.
void resample(const Matrix& matrix, std::vector<double>& values) {
  const std::size_t n = matrix.rows;
  std::array<double, max_order + 1> line{};
  for (std::size_t stride = 1; stride < values.size(); stride *= n)
    for (std::size_t slab = 0; slab < values.size(); slab += n * stride)
      for (std::size_t start = slab; start < slab + stride; ++start) {
        for (std::size_t l = 0; l < n; ++l) line[l] = values[start + l * stride];
        for (std::size_t i = 1; i + 1 < n; ++i)
          values[start + i * stride] =
              std::inner_product(line.begin(), line.begin() + n, &matrix.entries[i * n], 0.0);
      }
}

std::string escaped(std::string_view name) {
  std::string text;
  for (const char c : name)
    text += std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                         : fmt::format("&#{};", int{c});
  return text;
}

/// The shape of a scalar field.
Shape checked_shape(const View& coordinates, const std::vector<NamedField>& fields) {
  const Shape& all = coordinates.shape();
  if (!is_float(coordinates.type()) || all.size() != 5 || all[0] != 3 || all[3] != all[4] ||
      (all[2] != all[4] && all[2] != 1) || all[4] < 2 || all[4] > max_order + 1)
    fail(
        "coordinates to write must be f64[3,E,n,n,n] or f64[3,E,1,n,n], or f32, with n from 2 to {}, not "
        "{}{}",
        max_order + 1, name_of(coordinates.type()), to_string(all));
  const Shape scalar{all[1], all[2], all[3], all[4]};
  std::set<std::string_view> names;
  for (const auto& [name, values] : fields) {
    if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
      fail("a field's name must not be empty, or hold a control character");
    if (!names.insert(name).second) fail("two fields are named '{}'", name);
    const bool is_vector = values.rank() == 5 && values.shape()[0] > 0;
    if (!is_float(values.type()) || (is_vector ? values[0] : values).shape() != scalar)
      fail("the field '{}' must be f64{}, or f32, or a stack of those, not {}{}", name, to_string(scalar),
           name_of(values.type()), to_string(values.shape()));
  }
  return scalar;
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

  std::string add_field(std::string_view name, const View& values, std::int64_t nodes) {
    const std::int64_t components = values.rank() == 5 ? values.shape()[0] : 1;
    const bool in_place = values.device().is_host() && values.is_packed() && values.type() == Type::F64;
    const double* const data =
        (in_place ? values : copies_.emplace_back(in_precision(values, Type::F64))).data<const double>();
    const Matrix matrix = to_even_spacing(static_cast<int>(values.shape()[3]));
    const auto fill = [=, elements = elements_](std::int64_t e, double* entries) {
      for (std::int64_t c = 0; c < components; ++c) {
        const double* const start = data + (c * elements + e) * nodes;
        std::vector<double> element(start, start + nodes);
        resample(matrix, element);
        for (std::int64_t node = 0; node < nodes; ++node) entries[node * components + c] = element[node];
      }
    };
    return add<double>("Float64", name, components * nodes, fill, components);
  }

  void write(PendingFile& file) const {
    for (const auto& writer : writers_) writer(file);
  }

 private:
  std::int64_t elements_;
  std::uint64_t offset_ = 0;
  std::vector<Array> copies_;
  std::vector<std::function<void(PendingFile&)>> writers_;
};

}  // namespace

void write_vtu(const std::filesystem::path& file, const View& coordinates,
               const std::vector<NamedField>& fields) {
  const Shape shape = checked_shape(coordinates, fields);
  const std::int64_t elements = shape[0], nodes = shape[1] * shape[2] * shape[3];
  const auto order = nodes_in_vtk_order(static_cast<int>(shape[3]), static_cast<int>(shape[1]));
  Appendix appendix(elements);

  std::string xml = fmt::format(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"UnstructuredGrid\" version=\"2.2\" byte_order=\"LittleEndian\" "
      "header_type=\"UInt64\">\n"
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n",
      elements * nodes, elements);
  xml += appendix.add_field("coordinates", coordinates, nodes) + "</Points>\n<Cells>\n";
  xml +=
      appendix.add<std::int64_t>("Int64", "connectivity", nodes, [&](std::int64_t e, std::int64_t* entries) {
        for (const std::int64_t node : order) *entries++ = e * nodes + node;
      });
  xml += appendix.add<std::int64_t>("Int64", "offsets", 1,
                                    [&](std::int64_t e, std::int64_t* end) { *end = (e + 1) * nodes; });
  xml += appendix.add<std::uint8_t>("UInt8", "types", 1, [&](std::int64_t /*e*/, std::uint8_t* type) {
    *type = shape[1] == 1 ? lagrange_quadrilateral : lagrange_hexahedron;
  });
  // ParaView colours by the field that is named here.
  const bool leads_with_scalar = !fields.empty() && fields[0].values.rank() == 4;
  xml += fmt::format("</Cells>\n<PointData{}>\n",
                     leads_with_scalar ? fmt::format(" Scalars=\"{}\"", escaped(fields[0].name)) : "");
  for (const auto& [name, values] : fields) xml += appendix.add_field(name, values, nodes);
  xml += "</PointData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_";

  PendingFile pending(file, {xml}, PendingFile::Access::Ordinary);
  appendix.write(pending);
  pending.append("\n</AppendedData>\n</VTKFile>\n");
  pending.publish();
}

}  // namespace ricci::fem
