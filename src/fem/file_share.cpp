#include "fem/file_share.hpp"

#include "fem/collective.hpp"
#include "fem/point.hpp"
#include "ricci/bisection.hpp"

namespace ricci::fem {
namespace {

using Link = Filed<std::int64_t, std::int64_t>;

/// With a margin for rounding, and for the corners that hang on a curved facet.
Box box_around(const Hexahedron& element) {
  Box box;
  for (const Point& corner : element.corners) box.add(corner);
  const Point sides = box.high - box.low;
  const double margin = std::max(sides[0], sides[1]) / 8;
  const Point margins{margin, margin, std::max(margin, sides[2] / 8)};
  return {box.low - margins, box.high + margins};
}

}  // namespace

std::vector<std::int64_t> own_elements(const Communicator& communicator, std::int64_t count,
                                       const ElementReader& read) {
  const Stretch slice = share_of(count, communicator.rank(), communicator.size());
  std::vector<Point> centres(slice.size());
  for (std::int64_t e = slice.first; e < slice.end; ++e)
    for (const Hexahedron element = read(e); const Point& corner : element.corners)
      centres[e - slice.first] = centres[e - slice.first] + 0.125 * corner;
  return bisection(communicator, std::move(centres));
}

FileShare::FileShare(Draft& draft, const File& file) : ranks_(draft.communicator) {
  std::vector<Hexahedron>& elements = draft.mesh.elements;
  if (ranks_.size() == 1) {
    elements.reserve(file.elements);
    while (std::ssize(elements) < file.elements) elements.push_back(file.element(std::ssize(elements)));
    return;
  }
  const auto read = [&](const std::vector<std::int64_t>& numbers) {
    elements.reserve(elements.size() + numbers.size());
    for (const std::int64_t element : numbers) {
      elements.push_back(file.element(element));
      draft.tags.push_back(element + 1);
    }
  };
  read(own_ = own_elements(ranks_, file.elements, file.element));
  draft.own = draft.mesh.size();
  add_near_elements(draft.mesh);
  add_linked_elements(draft.mesh, file);
  std::erase_if(others_, [&](std::int64_t element) { return place_in(own_, element) >= 0; });
  read(others_ = distinct(std::move(others_)));
}

void FileShare::add_near_elements(const Mesh& own) {
  Box whole;
  for (const Hexahedron& element : own.elements) {
    const Box box = box_around(element);
    whole.add(box.low), whole.add(box.high);
  }
  ByRank<std::int64_t> near;
  for (int rank = -1; const Box& theirs : all_gather(ranks_, std::vector{whole}))
    if (++rank != ranks_.rank() && whole.meets(theirs))
      for (std::int64_t e = 0; e < own.size(); ++e)
        if (box_around(own.elements[e]).meets(theirs)) near[rank].push_back(own_[e]);
  for (const auto& [rank, elements] : deliver(ranks_, std::move(near)))
    others_.insert(others_.end(), elements.begin(), elements.end());
}

void FileShare::add_linked_elements(const Mesh& own, const File& file) {
  const auto add = [&](const Findings<std::int64_t, std::int64_t>& links) {
    for (const Link& link : links.all()) others_.push_back(link.value);
  };
  std::vector<Link> links;
  for (auto [record, end] = slice_of(file.zones); record < end; ++record)
    if (const ZoneFacet zone = file.zone(record); zone.kind == ZoneFacet::Kind::Periodic)
      links.insert(links.end(), {{zone.element, zone.partner_element}, {zone.partner_element, zone.element}});
  add(look_up(ranks_, std::exchange(links, {}), own_));

  // A sound file has none of these that is not near.
  if (!file.numbers_vertices) return;
  for (std::int64_t e = 0; e < own.size(); ++e)
    for (const std::int64_t vertex : own.elements[e].vertices) links.push_back({vertex, own_[e]});
  std::ranges::stable_sort(links, {}, &Link::key);
  links.erase(
      std::unique(links.begin(), links.end(), [](const Link& a, const Link& b) { return a.key == b.key; }),
      links.end());
  add(look_up(ranks_, std::move(links)));
}

void FileShare::for_each_record(std::int64_t count,
                                const std::function<std::int64_t(std::int64_t)>& element_of,
                                const std::function<void(std::int64_t)>& visit) const {
  if (ranks_.size() == 1) {
    for (std::int64_t record = 0; record < count; ++record) visit(record);
    return;
  }
  std::vector<Link> filed;
  for (auto [record, end] = slice_of(count); record < end; ++record)
    filed.push_back({element_of(record), record});
  std::vector<std::int64_t> elements = own_, records;
  elements.insert(elements.end(), others_.begin(), others_.end());
  for (const auto found = look_up(ranks_, std::move(filed), std::move(elements));
       const Link& link : found.all())
    records.push_back(link.value);
  std::ranges::for_each(distinct(std::move(records)), visit);
}

std::int32_t FileShare::place_of(std::int64_t element) const {
  if (ranks_.size() == 1) return static_cast<std::int32_t>(element);
  const std::int32_t other = place_in(others_, element);
  return other < 0 ? place_in(own_, element) : static_cast<std::int32_t>(own_.size() + other);
}

bool FileShare::renumber(ZoneFacet& zone) const {
  zone.element = place_of(zone.element);
  return zone.kind != ZoneFacet::Kind::Periodic ||
         (zone.partner_element = place_of(zone.partner_element)) >= 0;
}

}  // namespace ricci::fem
