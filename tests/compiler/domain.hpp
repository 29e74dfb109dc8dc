// The text of indices and subscripts.
#pragma once

#include <fmt/ranges.h>

#include "draft.hpp"

namespace ricci::test {

using Texts = std::vector<std::string>;

/// Indices with their extents.
struct Domain {
  explicit Domain(const Extents& all = {}, std::string_view prefix = "i") {
    for (const Extent& extent : all) add(fmt::format("{}{}", prefix, names.size()), extent);
  }

  std::string add(const std::string& name, const Extent& extent) {
    extents.push_back(extent);
    return names.emplace_back(name);
  }
  void remove(i64 axis) {
    names.erase(names.begin() + axis);
    extents.erase(extents.begin() + axis);
  }
  i64 rank() const { return std::ssize(names); }
  i64 points() const { return count_of(values_of(extents)); }
  Texts bounds() const {
    Texts texts;
    for (i64 axis = 0; axis < rank(); ++axis) texts.push_back(names[axis] + " < " + extents[axis].text);
    return texts;
  }

  Texts names;
  Extents extents;
};

inline std::string at(const std::string& array, const Texts& subscripts) {
  return subscripts.empty() ? array : fmt::format("{}[{}]", array, fmt::join(subscripts, ", "));
}

/// The subscripts with one replaced.
inline Texts with(Texts subscripts, i64 axis, std::string subscript) {
  subscripts[axis] = std::move(subscript);
  return subscripts;
}

}  // namespace ricci::test
