// What VTK's XML formats have in common.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "support/fail.hpp"
#include "support/pending_file.hpp"

namespace ricci::vtk {

inline std::string escaped(std::string_view name) {
  std::string text;
  for (const char c : name)
    text += std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                         : fmt::format("&#{};", int{c});
  return text;
}

/// The first lines of a file.
inline std::string opening(std::string_view type, std::string_view version = "2.2") {
  return fmt::format(
      "<?xml version=\"1.0\"?>\n"
      "<VTKFile type=\"{}\" version=\"{}\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n",
      type, version);
}

/// The attribute by which ParaView colours by a field, if that is a scalar.
inline std::string colouring(std::string_view name, std::int64_t components) {
  return components == 1 ? fmt::format(" Scalars=\"{}\"", escaped(name)) : "";
}

/// Tells an index of an array that its pieces have.
inline std::string declaration(std::string_view type, std::string_view name, std::int64_t components) {
  return fmt::format("<PDataArray type=\"{}\" Name=\"{}\" NumberOfComponents=\"{}\"/>\n", type, escaped(name),
                     components);
}

void require_field_names(const auto& fields, auto name_of) {
  std::set<std::string_view> names;
  for (const auto& field : fields) {
    const std::string& name = std::invoke(name_of, field);
    if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
      fail("a field's name must not be empty, or hold a control character");
    if (!names.insert(name).second) fail("two fields are named '{}'", name);
  }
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

  /// `xml` runs from the opening to the end of the data set.
  [[nodiscard]] PendingFile write(const std::filesystem::path& file, std::string_view xml) const {
    PendingFile pending(file, {xml, "<AppendedData encoding=\"raw\">\n_"}, PendingFile::Access::Ordinary);
    for (const auto& writer : writers_) writer(pending);
    pending.append("\n</AppendedData>\n</VTKFile>\n");
    return pending;
  }

 private:
  std::int64_t elements_;
  std::uint64_t offset_ = 0;
  std::vector<std::function<void(PendingFile&)>> writers_;
};

}  // namespace ricci::vtk
