#include "fem/patches.hpp"

#include <algorithm>
#include <numeric>

#include "fem/point.hpp"

namespace ricci::fem {
namespace {

constexpr std::int32_t none = -1;
using Neighbours = std::vector<std::array<std::int32_t, 3>>;

/// The element that continues each one along r, s and t, with the same axes.
Neighbours successors_in(const Mesh& mesh) {
  // Lists of the elements that start at each vertex. Few are looked at, so that the time stays linear.
  constexpr int most_tried = 8;
  std::vector<std::int32_t> first(mesh.vertex_count(), none), next(mesh.size());
  for (std::int32_t e = 0; e < mesh.size(); ++e)
    next[e] = std::exchange(first[mesh.elements[e].vertices[0]], e);
  Neighbours successors(mesh.size(), {none, none, none});
  for (std::int32_t e = 0; e < mesh.size(); ++e)
    for (int axis = 0; axis < mesh.dimension; ++axis) {
      const auto& own = mesh.elements[e].vertices;
      std::int32_t other = first[own[1 << axis]];
      for (int tried = 0; other != none && tried < most_tried; other = next[other], ++tried)
        if (std::ranges::all_of(facet_corners[std::size_t{2} * axis], [&](int corner) {
              return mesh.elements[other].vertices[corner] == own[corner + (1 << axis)];
            }))
          successors[e][axis] = other;
    }
  return successors;
}

/// Each element after those that it continues, so that bricks start in the corners of a mesh's blocks. A ring
/// is cut anywhere.
std::vector<std::int32_t> from_the_corners(const Neighbours& successors) {
  std::vector<int> waiting(successors.size());
  for (const auto& three : successors)
    for (const std::int32_t e : three)
      if (e != none) ++waiting[e];
  std::vector<std::int32_t> order;
  for (std::int32_t e = 0; e < std::ssize(waiting); ++e)
    if (waiting[e] == 0) order.push_back(e);
  for (std::int32_t done = 0, uncut = 0; done < std::ssize(waiting); ++done) {
    for (; done == std::ssize(order); ++uncut)
      if (waiting[uncut] > 0) waiting[order.emplace_back(uncut)] = 0;
    for (const std::int32_t e : successors[order[done]])
      if (e != none && --waiting[e] == 0) order.push_back(e);
  }
  return order;
}

/// The brick that starts at an element; empty if the mesh has none there.
std::vector<std::int32_t> brick_from(std::int32_t corner, PatchShape shape, const Neighbours& successors) {
  const std::array steps{1, shape[0], shape[0] * shape[1]};
  std::vector<std::int32_t> members(static_cast<std::size_t>(steps[2]) * shape[2], none);
  members[0] = corner;
  for (int member = 0; member < std::ssize(members); ++member)
    for (int axis = 0; axis < 3; ++axis) {
      if (member / steps[axis] % shape[axis] + 1 == shape[axis]) continue;
      const std::int32_t found = successors[members[member]][axis],
                         known = std::exchange(members[member + steps[axis]], found);
      if (found == none || (known != none && known != found)) return {};
    }
  std::vector<std::int32_t> sorted = members;
  std::sort(sorted.begin(), sorted.end());
  return std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end() ? members
                                                                          : std::vector<std::int32_t>{};
}

/// Halves the patches again and again, across the longest side of their centres' box. Unlike a curve through
/// a fixed grid, that suits graded meshes too.
void bisect(std::span<std::int32_t> patches, const std::vector<Point>& centres) {
  constexpr std::size_t few = 8;
  if (patches.size() <= few) return std::sort(patches.begin(), patches.end());
  Point low = centres[patches[0]], high = low;
  for (const std::int32_t patch : patches)
    for (int d = 0; d < 3; ++d)
      low[d] = std::min(low[d], centres[patch][d]), high[d] = std::max(high[d], centres[patch][d]);
  const Point sides = high - low;
  const auto axis = std::max_element(sides.begin(), sides.end()) - sides.begin();
  const std::size_t half = patches.size() / 2;
  std::nth_element(patches.begin(), patches.begin() + static_cast<std::ptrdiff_t>(half), patches.end(),
                   [&](std::int32_t a, std::int32_t b) {
                     return std::tie(centres[a][axis], a) < std::tie(centres[b][axis], b);
                   });
  bisect(patches.first(half), centres);
  bisect(patches.subspan(half), centres);
}

void put_in_local_order(Patches& patches, const Mesh& mesh) {
  const std::vector<std::int32_t> elements = std::exchange(patches.elements, {});
  std::vector<Point> centres;
  for (std::size_t first = 0; first < elements.size(); first += patches.members())
    centres.push_back(mesh.elements[elements[first]].corners[0] + mesh.elements[elements[first]].corners[7]);
  std::vector<std::int32_t> order(centres.size());
  std::iota(order.begin(), order.end(), 0);
  bisect(order, centres);
  for (const std::int64_t patch : order)
    std::copy_n(elements.begin() + patch * patches.members(), patches.members(),
                std::back_inserter(patches.elements));
}

}  // namespace

std::vector<Patches> find_patches(const Mesh& mesh, std::span<const ElementKind> kinds, PatchShape shape) {
  constexpr PatchShape alone{1, 1, 1};
  const Neighbours successors = shape == alone ? Neighbours{} : successors_in(mesh);
  const std::vector<std::int32_t> corners = from_the_corners(successors);
  std::vector<Patches> all;
  std::vector<bool> is_free(mesh.size());
  for (const ElementKind kind : element_kinds) {
    std::vector<std::int32_t> elements;
    for (std::int32_t e = 0; e < mesh.size(); ++e)
      if (kinds[e] == kind) is_free[elements.emplace_back(e)] = true;
    Patches bricks{kind, shape}, singles{kind, alone};
    for (const std::int32_t corner :
         std::ssize(elements) < mesh.size() / 16 ? std::span<const std::int32_t>() : corners) {
      if (!is_free[corner]) continue;
      const std::vector<std::int32_t> members = brick_from(corner, shape, successors);
      if (std::ranges::all_of(members, [&](std::int32_t e) { return is_free[e]; }))
        for (const std::int32_t e : members) is_free[bricks.elements.emplace_back(e)] = false;
    }
    for (const std::int32_t e : elements)
      if (is_free[e]) is_free[singles.elements.emplace_back(e)] = false;
    for (Patches* patches : {&bricks, &singles})
      if (patches->size() > 0) put_in_local_order(all.emplace_back(std::move(*patches)), mesh);
  }
  return all;
}

}  // namespace ricci::fem
