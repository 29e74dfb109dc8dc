#include "grid/tiling.hpp"

#include <cmath>

#include "ricci/bisection.hpp"
#include "ricci/records.hpp"
#include "support/fail.hpp"

namespace ricci::grid {
namespace {

using std::int64_t;

void require_valid(const Level::Options& options) {
  for (int d = 0; d < 3; ++d) {
    if (std::min(options.cells[d], options.patch[d]) < 1 ||
        std::max(options.cells[d], options.patch[d]) > most_cells)
      fail("a level and its patches have 1 to {} cells along each axis, not {} and {}", most_cells,
           options.cells[d], options.patch[d]);
    if (const double side = options.upper[d] - options.lower[d]; !std::isfinite(side) || side <= 0)
      fail("a level cannot reach from {} to {}", options.lower[d], options.upper[d]);
  }
  for (const Box domain{0, options.cells}; const Box& box : options.boxes)
    if (!domain.contains(box) || intersection(box, domain).size() == 0)
      fail("the box {} is empty, or not within the level's {}", to_string(box), to_string(domain));
}

void require_agreement(const Communicator& communicator, const Level::Options& options) {
  std::string bytes(ranks::bytes_of<Box>(options.boxes));
  bytes += ranks::bytes_of<Triple>(std::array{options.cells, options.patch});
  bytes += ranks::bytes_of<bool>(options.periodic);
  if (communicator.broadcast(bytes) != bytes)
    fail("a level's cells, patches, periodic axes and boxes must be those of rank 0");
}

/// The places of the tiles of this size that meet a box, where tile 0 starts at `origin`.
Box tiles_meeting(const Box& box, const Triple& origin, const Triple& size) {
  const auto floored = [](int64_t a, int64_t b) { return a / b - static_cast<int64_t>(a % b < 0); };
  Box places;
  for (int d = 0; d < 3; ++d) {
    places.first[d] = floored(box.first[d] - origin[d], size[d]);
    places.end[d] = floored(box.end[d] - 1 - origin[d], size[d]) + 1;
  }
  return places;
}

}  // namespace

Tiling::Tiling(Communicator its_communicator, Level::Options its_options)
    : communicator(std::move(its_communicator)), options(std::move(its_options)) {
  require_valid(options);
  require_agreement(communicator, options);
  int64_t count = 0;
  for (const Box& box : options.boxes.empty() ? std::vector{Box{0, options.cells}} : options.boxes) {
    boxes_.push_back({box, tiles_meeting(box, box.first, options.patch), count});
    count += boxes_.back().places.size();
  }

  // A short patch counts as a whole one, so that the cuts follow the layers of patches.
  std::vector<std::array<double, 3>> corners;
  const Stretch share = share_of(count, communicator.rank(), communicator.size());
  for (int64_t number = share.first; number < share.end; ++number)
    std::ranges::copy(patch_numbered(number).first, corners.emplace_back().begin());
  numbers = bisection(communicator, std::move(corners));

  for (const int64_t number : numbers) {
    patches.push_back(patch_numbered(number));
    for (const Overlap& overlap : overlaps(patches.back()))
      if (overlap.patch != number)
        fail("two of a level's boxes share the cells {}", to_string(overlap.cells));
  }
  blocks = joined(patches);
}

Box Tiling::patch_at(const TiledBox& box, const Triple& place) const {
  Triple first = box.cells.first;
  for (int d = 0; d < 3; ++d) first[d] += place[d] * options.patch[d];
  return intersection(shifted({0, options.patch}, first), box.cells);
}

Box Tiling::patch_numbered(int64_t number) const {
  const TiledBox& box = *std::prev(std::ranges::upper_bound(boxes_, number, {}, &TiledBox::first_patch));
  const Triple& counts = box.places.end;
  const int64_t k = number - box.first_patch;
  return patch_at(box, {k / counts[2] / counts[1], k / counts[2] % counts[1], k % counts[2]});
}

Box Tiling::within_closed_sides(Box region) const {
  const Box inside = intersection(region, {0, options.cells});
  for (int d = 0; d < 3; ++d)
    if (!options.periodic[d]) region.first[d] = inside.first[d], region.end[d] = inside.end[d];
  return region;
}

std::vector<Tiling::Overlap> Tiling::overlaps(const Box& region) const {
  std::vector<Overlap> found;
  for_each_cell(tiles_meeting(within_closed_sides(region), 0, options.cells), [&](const Triple& periods) {
    Triple shift, back;
    for (int d = 0; d < 3; ++d) shift[d] = periods[d] * options.cells[d], back[d] = -shift[d];
    for (const TiledBox& box : boxes_) {
      const Box part = intersection(shifted(region, back), box.cells);
      if (part.size() == 0) continue;
      for_each_cell(tiles_meeting(part, box.cells.first, options.patch), [&](const Triple& place) {
        found.push_back(
            {box.first_patch + place_in(box.places, place), intersection(patch_at(box, place), part), shift});
      });
    }
  });
  return found;
}

bool Tiling::covers(const Box& region) const {
  if (options.boxes.empty()) return true;
  int64_t cells = 0;
  for (const Overlap& overlap : overlaps(region)) cells += overlap.cells.size();
  return cells == within_closed_sides(region).size();
}

}  // namespace ricci::grid
