#include "lagrange/entities.hpp"

#include <numeric>

#include "fem/point.hpp"
#include "support/fail.hpp"

namespace ricci::fem {
namespace {

int orientation_of(const LagrangeMesh::Cells& cells, const ReferenceFacets& facets, CellFacet a,
                   CellFacet b) {
  const std::vector<int>&ours = facets.vertices[a.facet], &theirs = facets.vertices[b.facet];
  for (int orientation = 0; orientation < std::ssize(facets.orientations); ++orientation)
    if (std::ranges::equal(ours, facets.orientations[orientation], [&](int corner, int k) {
          return cells.vertex(a.cell, corner) == cells.vertex(b.cell, theirs[k]);
        }))
      return orientation;
  fail("cells {} and {} share four vertices, but not the edges between them", a.cell, b.cell);
}

Facets find_facets(const LagrangeMesh::Cells& cells) {
  const ReferenceFacets reference(cells.element.shape());
  Facets facets{cells.first_copies(reference.vertices)};
  const auto facet_at = [count = static_cast<Slot>(reference.size())](Slot slot) {
    return CellFacet{static_cast<std::int32_t>(slot / count), static_cast<std::int32_t>(slot % count)};
  };
  std::vector<Slot> second(facets.first_copies.size());
  for (Slot slot = 0; slot < second.size(); ++slot) {
    const Slot first = facets.first_copies[slot];
    if (first == slot) continue;
    if (second[first] != 0)
      fail("cells {}, {} and {} all share one facet", facet_at(first).cell, facet_at(second[first]).cell,
           facet_at(slot).cell);
    second[first] = slot;
  }
  facets.interior.reserve(second.size() / 2);
  for (Slot slot = 0; slot < second.size(); ++slot) {
    const CellFacet a = facet_at(slot), b = facet_at(second[slot]);
    if (second[slot] != 0)
      facets.interior.push_back({{a, b}, orientation_of(cells, reference, a, b)});
    else if (facets.first_copies[slot] == slot)
      facets.exterior.push_back(a);
  }
  return facets;
}

template <class Index>
Array narrowed(const View& indices, std::string_view name, std::int64_t limit) {
  const std::vector<Index> given = indices.to_vector<Index>();
  const Array narrow(Device::host(), Type::I32, indices.shape());
  std::int32_t* const entries = narrow.data<std::int32_t>();
  const auto stray = first_where(std::ssize(given), [&, base = indices.index_base()](std::int64_t i) {
    const std::uint64_t index = static_cast<std::uint64_t>(given[i]) - base;
    entries[i] = static_cast<std::int32_t>(index);
    return index >= static_cast<std::uint64_t>(limit);
  });
  if (const std::int64_t columns = indices.shape()[1]; stray)
    fail("{}[{},{}] is {}, but must be from {} to {}", name, *stray / columns, *stray % columns,
         given[*stray], indices.index_base(), limit - 1 + indices.index_base());
  return narrow;
}

}  // namespace

LagrangeMesh::Cells::Cells(LagrangeElement element, Array coordinates, Array nodes)
    : element(std::move(element)),
      coordinates(std::move(coordinates)),
      nodes(std::move(nodes)),
      dimension(this->element.dimension()),
      node_count(this->element.size()) {
  if (size() > max_cells) fail("a mesh may have at most 2^28 cells, not {}", size());
  for (const Point& corner : reference_cell(this->element.shape()).vertices) {
    int& i = corner_nodes.emplace_back(0);
    while (i < node_count && length(point_at(this->element.nodes(), i) - corner) > reference_tolerance) ++i;
    if (i == node_count) fail("a mesh's element needs a node at each vertex");
  }
}

Point LagrangeMesh::Cells::map(std::int64_t cell, const Matrix& values, int row) const {
  const double* const weights = &values.entries[static_cast<std::size_t>(row) * node_count];
  const Point nearest =
      place(cell, static_cast<int>(std::max_element(weights, weights + node_count) - weights));
  Point offset{};
  for (int i = 0; i < node_count; ++i) offset = offset + weights[i] * (place(cell, i) - nearest);
  return nearest + offset;
}

const Incidence& LagrangeMesh::Cells::incidence() const {
  return incidence_.get([&] {
    const int count = static_cast<int>(corner_nodes.size());
    Incidence made{std::vector<Slot>(coordinates.shape()[0] + 1), std::vector<Slot>(size() * count)};
    for (std::int64_t cell = 0; cell < size(); ++cell)
      for (int corner = 0; corner < count; ++corner) ++made.first[vertex(cell, corner)];
    std::partial_sum(made.first.begin(), made.first.end(), made.first.begin());
    for (std::int64_t cell = size(); cell-- > 0;)
      for (int corner = count; corner-- > 0;)
        made.corners[--made.first[vertex(cell, corner)]] = static_cast<Slot>(cell * count + corner);
    return made;
  });
}

const Facets& LagrangeMesh::Cells::facets() const {
  return facets_.get([&] { return fem::find_facets(*this); });
}

std::vector<Slot> LagrangeMesh::Cells::first_copies(const Entities& entities) const {
  const Incidence& around = incidence();
  const Slot corners = corner_nodes.size(), count = entities.size();
  std::vector<std::vector<int>> entities_at(corners);
  for (Slot entity = 0; entity < count; ++entity)
    for (const int corner : entities[entity]) entities_at[corner].push_back(static_cast<int>(entity));

  std::vector<Slot> first(size() * count);
  // Each vertex sorts the entities of which it is the least. Its two highest others tell them apart, since
  // two faces that fit together cannot share three vertices.
  std::vector<std::pair<std::uint64_t, Slot>> found;
#pragma omp parallel for schedule(dynamic, 1024) firstprivate(found) if (size() > worth_threads)
  for (std::int64_t least = 0; least < coordinates.shape()[0]; ++least) {
    found.clear();
    for (const Slot corner : around.at(least))
      for (const int entity : entities_at[corner % corners]) {
        std::int64_t lowest = least, highest = 0, next = 0;
        for (const int other : entities[entity]) {
          const std::int64_t number = vertex(corner / corners, other);
          lowest = std::min(lowest, number);
          next = std::max(next, std::min(highest, number));
          highest = std::max(highest, number);
        }
        if (lowest == least) found.emplace_back(highest << 32 | next, corner / corners * count + entity);
      }
    if (!std::is_sorted(found.begin(), found.end())) std::sort(found.begin(), found.end());
    for (std::size_t at = 0, start = 0; at < found.size(); ++at) {
      if (found[at].first != found[start].first) start = at;
      first[found[at].second] = found[start].second;
    }
  }
  return first;
}

Array checked_indices(const View& indices, std::string_view name, std::int64_t columns, std::int64_t limit) {
  if (indices.rank() == 2 && indices.shape()[1] == columns) switch (indices.type()) {
      case Type::I32: return narrowed<std::int32_t>(indices, name, limit);
      case Type::I64: return narrowed<std::int64_t>(indices, name, limit);
      case Type::U32: return narrowed<std::uint32_t>(indices, name, limit);
      case Type::U64: return narrowed<std::uint64_t>(indices, name, limit);
      default: break;
    }
  fail("{} must be rows of {} integers, not {}{}", name, columns, name_of(indices.type()),
       to_string(indices.shape()));
}

}  // namespace ricci::fem
