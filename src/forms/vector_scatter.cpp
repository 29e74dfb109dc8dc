#include "forms/vector_scatter.hpp"

#include <fmt/core.h>

namespace ricci::forms {

std::string type_with(std::string count, const Axes& axes) {
  Words extents{std::move(count)};
  for (const Axis& axis : axes) extents.push_back(std::to_string(axis.extent));
  return entry("f64", extents);
}

std::string result_entry(Writer& out, std::int64_t size, const std::string& dof, const Axes& components) {
  const Supply supply{.kind = Supply::Kind::Result, .shape = shape_of(Axes{{"", size}} + components)};
  return entry(out.parameter("inout", "w", type_with("N", components), supply), Axes{{dof}} + components);
}

Outgoing::Outgoing(Writer& out, const std::string& local, const LocalAxes& axes)
    : sides(axes.sides),
      nodes(axes.nodes),
      components(axes.components),
      own(nodes + components),
      value(entry(local, axes.rows() + nodes)) {
  if (nodes.size() > 1 || components.empty()) return;
  own = {{"j", count_of(own)}};
  nodes[0].index = fmt::format("j / {}", components[0].extent);
  components[0].index = fmt::format("j % {}", components[0].extent);
  value = entry(out.define("flat", sides + own, entry(local, sides + components + nodes)), sides + own);
}

Part::Text Part::spelt(Writer& out, const Outgoing& cell) const {
  const auto first = std::ranges::find(places, 0) - places.begin();
  bool is_run = first + size <= std::ssize(places) && (cell.nodes.size() == 1 || size == std::ssize(places));
  for (std::int32_t place = 0; place < size && is_run; ++place) is_run = places[first + place] == place;
  if (!is_run) {
    const std::string place = entry(out.table("place", View(places, shape_of(cell.nodes))), cell.nodes);
    return {Axes{{place, size}} + cell.components,
            size < std::ssize(places) ? fmt::format(" if {} >= 0", place) : ""};
  }
  if (size == std::ssize(places)) return {cell.own, "", true};
  const std::int64_t each = count_of(cell.components);
  const std::string& index = cell.own[0].index;
  return {{{first == 0 ? index : fmt::format("{} - {}", index, first * each), size * each}},
          fmt::format(" if {} <= {} < {}", first * each, index, (first + size) * each),
          first == 0};
}

VectorScatter::VectorScatter(const Array& dofs, std::int64_t size, LocalAxes axes)
    : dofs_(dofs), axes_(std::move(axes)), head_(size) {
  const std::int64_t nodes = count_of(axes_.nodes);
  std::vector<std::uint8_t> copies(size);
  for (const std::int32_t dof : all_dofs()) copies[dof] = copies[dof] == 0 ? 1 : 2;
  covers_ = std::ranges::count(copies, 0) == 0;
  // A node counts as shared if it is on any cell.
  for (std::int64_t node = 0; node < nodes; ++node) {
    bool is_shared = false;
    for (std::int64_t place = node, end = dofs.size(); place < end && !is_shared; place += nodes)
      is_shared = copies[all_dofs()[place]] > 1;
    shared_.places.push_back(is_shared ? shared_.size++ : -1);
    inner_.places.push_back(is_shared ? -1 : inner_.size++);
  }
  find_tail(size);
}

std::string VectorScatter::result_of(Writer& out, const Outgoing& cell) const {
  return result_entry(out, head_,
                      entry(out.indices("w_dofs", dofs_, "E"), Axes{{"e"}} + cell.sides + cell.nodes),
                      cell.components);
}

void VectorScatter::store(Writer& out, const Outgoing& cell, const Part& part, const std::string& name,
                          Supply supply, bool overwrites) const {
  const Part::Text text = part.spelt(out, cell);
  const Axes own = cell.sides + text.place, all = Axes{{"e", dofs_.shape()[0]}} + own;
  supply.shape = shape_of(all);
  out.parameter(overwrites && text.is_box ? "out" : "inout", name, type_with("E", own), supply);
  const std::string_view sign = overwrites ? "=" : "+=";
  out.line(text.is_box
               ? fmt::format("{}[e, {} {} {}", name, bounded("", own).substr(1), sign, cell.value)
               : fmt::format("unique {} {} {}{}", entry(name, all), sign, cell.value, text.condition));
}

void VectorScatter::write_inner(Writer& out, const Outgoing& cell, bool overwrites) const {
  if (has_tail_)
    store(out, cell, inner_, "inner",
          {.kind = Supply::Kind::Result, .first = head_ * count_of(axes_.components)}, overwrites);
  else if (inner_.size > 0)
    out.line(fmt::format("unique {} {} {}{}", result_of(out, cell), overwrites ? "=" : "+=", cell.value,
                         inner_.spelt(out, cell).condition));
}

void VectorScatter::find_tail(std::int64_t size) {
  const std::span<const std::int32_t> dofs = all_dofs();
  const std::int64_t nodes = std::ssize(inner_.places), cells = std::ssize(dofs) / nodes,
                     head = size - cells * inner_.size;
  Part tail = inner_;
  for (std::int64_t node = 0; node < nodes; ++node) {
    if (tail.places[node] < 0) continue;
    const std::int64_t place = dofs[node] - head;
    if (place < 0 || place >= tail.size) return;
    tail.places[node] = static_cast<std::int32_t>(place);
  }
  for (std::int64_t cell = 0; cell < cells && tail.size > 0; ++cell)
    for (std::int64_t node = 0; node < nodes; ++node)
      if (tail.places[node] >= 0 && dofs[cell * nodes + node] != head + cell * tail.size + tail.places[node])
        return;
  has_tail_ = tail.size > 0;
  head_ = head;
  inner_ = tail;
}

}  // namespace ricci::forms
