#include "fem/facet_table.hpp"

#include <algorithm>
#include <numeric>

namespace ricci::fem {
namespace {

constexpr auto by_vertices = [](const auto& a, const auto& b) { return a.others < b.others; };

void for_each_facet(const Mesh& mesh, const auto& visit) {
  for (std::int32_t element = 0; element < mesh.size(); ++element)
    for (int facet = 0; facet < 2 * mesh.dimension; ++facet) visit(Facet{element, facet});
}

}  // namespace

FacetTable::Cycle cycle_of(const Mesh& mesh, Facet facet) {
  const auto& vertices = mesh.elements[facet.element].vertices;
  const auto [a, b, c, d] = facet_cycles[facet.facet];
  return {vertices[a], vertices[b], vertices[c], vertices[d]};
}

std::pair<std::int64_t, FacetTable::Entry> FacetTable::entry_of(const Cycle& vertices) const {
  const auto at = [&](std::ptrdiff_t place) { return static_cast<std::uint32_t>(vertices[place % 4]); };
  if (dimension_ == 2) return {std::min(at(0), at(1)), {{std::max(at(0), at(1))}, 0, at(1) < at(0)}};
  const auto least = std::min_element(vertices.begin(), vertices.end()) - vertices.begin();
  const std::uint32_t after = at(least + 1), before = at(least + 3);
  return {at(least), {{at(least + 2), std::min(after, before), std::max(after, before)}, 0, before < after}};
}

FacetTable::FacetTable(const Mesh& mesh)
    : dimension_(mesh.dimension),
      first_(mesh.vertex_count() + 1),
      entries_(mesh.size() * 2 * mesh.dimension),
      is_exterior_(6 * mesh.size()) {
  for_each_facet(mesh, [&](Facet facet) { ++first_[entry_of(cycle_of(mesh, facet)).first]; });
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  for_each_facet(mesh, [&](Facet facet) {
    auto [least, entry] = entry_of(cycle_of(mesh, facet));
    entry.index = facet.index();
    entries_[--first_[least]] = entry;
  });
  for (std::size_t vertex = 0; vertex + 1 < first_.size(); ++vertex)
    pair_up({entries_.data() + first_[vertex], entries_.data() + first_[vertex + 1]});
  for_each_facet(mesh, [&](Facet facet) {
    if (is_exterior(facet)) exterior_.push_back(facet);
  });
}

void FacetTable::pair_up(std::span<Entry> entries) {
  std::sort(entries.begin(), entries.end(), by_vertices);
  for (std::size_t at = 0; at < entries.size();) {
    // Neighbours go round their common facet in opposite ways.
    std::array<const Entry*, 2> sides{};
    const Entry& first = entries[at];
    for (; at < entries.size() && entries[at].others == first.others; ++at) {
      const Entry*& side = sides[entries[at].is_reversed];
      if (side != nullptr && !overlap_) overlap_ = {side->facet().element, entries[at].facet().element};
      side = &entries[at];
    }
    if (sides[0] == nullptr || sides[1] == nullptr) is_exterior_[first.index] = true;
  }
}

std::optional<Facet> FacetTable::find(const Cycle& vertices) const {
  if (std::ranges::min(vertices) < 0) return std::nullopt;
  const auto [least, wanted] = entry_of(vertices);
  if (least + 1 >= std::ssize(first_)) return std::nullopt;
  const auto end = entries_.begin() + first_[least + 1];
  const auto found = std::lower_bound(entries_.begin() + first_[least], end, wanted, by_vertices);
  if (found == end || found->others != wanted.others) return std::nullopt;
  return found->facet();
}

}  // namespace ricci::fem
