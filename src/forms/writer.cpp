#include "forms/writer.hpp"

#include <fmt/ranges.h>

#include <cstring>

namespace ricci::forms {

Axes operator+(Axes first, const Axes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Axes axis_unless_single(std::string index, std::int64_t extent) {
  return extent == 1 ? Axes{} : Axes{{std::move(index), extent}};
}

Words indices_of(const Axes& axes) {
  Words indices;
  for (const Axis& axis : axes) indices.push_back(axis.index);
  return indices;
}

Shape shape_of(const Axes& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.push_back(axis.extent);
  return shape;
}

std::string entry(std::string_view name, const Words& subscripts) {
  return subscripts.empty() ? std::string(name) : fmt::format("{}[{}]", name, fmt::join(subscripts, ","));
}

std::string entry(std::string_view name, const Axes& axes) { return entry(name, indices_of(axes)); }

std::string bounded(std::string_view name, const Axes& axes) {
  Words bounds;
  for (const Axis& axis : axes)
    bounds.push_back(fmt::format("{}{} < {}", bounds.empty() ? "" : " ", axis.index, axis.extent));
  return entry(name, bounds);
}

std::string nested(const Shape& shape, std::span<const std::string> entries) {
  if (shape.empty()) return entries.front();
  const Shape inner(std::span(shape.begin() + 1, shape.end()));
  const std::size_t each = entries.size() / shape[0];
  Words parts;
  for (std::size_t first = 0; first < entries.size(); first += each)
    parts.push_back(nested(inner, entries.subspan(first, each)));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

std::string Writer::parameter(std::string_view role, const std::string& name, std::string_view type,
                              Supply supply) {
  if (supplies.emplace(name, std::move(supply)).second)
    parameters_.push_back(fmt::format("{} {}: {}", role, name, type));
  return name;
}

std::string Writer::indices(const std::string& name, const Array& values, std::string_view count) {
  for (const auto& [known, array] : fixed)
    if (array.data() == values.data() && array.shape() == values.shape()) return known;
  Words extents{std::string(count)};
  for (int axis = 1; axis < values.rank(); ++axis) extents.push_back(std::to_string(values.shape()[axis]));
  parameters_.push_back(fmt::format("fixed {}: {}", name, entry(name_of(values.type()), extents)));
  fixed.emplace(name, values);
  return name;
}

std::string Writer::table(std::string_view stem, const View& values) {
  constexpr std::int64_t most_const_entries = 1 << 20;
  for (const auto& [name, known] : tables)
    if (known.type() == values.type() && known.shape() == values.shape() &&
        std::memcmp(known.data(), values.data(), values.bytes()) == 0)
      return name;
  std::string name = fresh(stem);
  parameters_.push_back(fmt::format("{} {}: {}{}", values.size() > most_const_entries ? "fixed" : "const",
                                    name, name_of(values.type()), to_string(values.shape())));
  tables.emplace(name, Array(Device::host(), values));
  return name;
}

std::string Writer::table(std::string_view stem, const fem::Matrix& values, const Axes& axes) {
  return entry(table(stem, View(values.entries, shape_of(axes))), axes);
}

void Writer::line(std::string_view text) { body_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text); }

void Writer::open(std::string_view head) {
  line(fmt::format("{} {{", head));
  ++depth_;
}

void Writer::close() {
  --depth_;
  line("}");
}

std::string Writer::define(std::string_view stem, const Axes& axes, const std::string& formula) {
  const auto [place, is_new] = defined_.try_emplace(bounded("", axes) + formula);
  if (is_new) {
    place->second = fresh(stem);
    line(fmt::format("{} = {}", bounded(place->second, axes), formula));
  }
  return place->second;
}

std::string Writer::fresh(std::string_view stem) {
  return fmt::format("{}{}", stem, counts_[std::string(stem)]++);
}

std::string Writer::text(std::string_view suffix) const {
  return fmt::format("kernel {}{}(\n    {}) {{\n{}}}\n", name_, suffix, fmt::join(parameters_, ",\n    "),
                     body_);
}

}  // namespace ricci::forms
